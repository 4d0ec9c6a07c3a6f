//! Which tags a minion may send an event under.

const LONGEST_TAG: usize = 4096;

/// Under `salt/`, these speak for the master.
const MASTERS_OWN: [&str; 17] = [
    "auth",
    "batch",
    "cloud",
    "cluster",
    "engines",
    "event",
    "fileserver",
    "key",
    "master",
    "netapi",
    "presence",
    "queue",
    "reactors",
    "run",
    "stats",
    "syndic",
    "wheel",
];

/// A tag may not pass for one of the master's, or name another minion where Salt names the sender.
pub fn is_open_to(id: &str, tag: &str) -> bool {
    if tag.is_empty() || tag.len() > LONGEST_TAG {
        return false;
    }
    match *tag.split('/').collect::<Vec<_>>() {
        // Nothing may follow, or the glob `salt/job/*/ret/*` could be made to match.
        ["salt", "job", _, "start", sender] => sender == id,
        ["salt", "job", _, "prog", sender, step] => sender == id && step.parse::<u64>().is_ok(),
        ["salt", "job", ..] | ["minion" | "resource", "refresh", ..] | ["syndic", _, ..] => false,
        ["salt", "minion" | "beacon", sender, ..] | ["salt", "state_result", _, sender, ..] => {
            sender == id
        }
        ["salt", area, ..] => !MASTERS_OWN.contains(&area),
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_minion_speaks_only_for_itself() {
        let open = "deploy/done minion_start salt/myapp/x salt/minion/me/start salt/beacon/me/load/ \
            salt/job/1/prog/me/0 salt/job/1/start/me salt/state_result/1/me//etc/motd";
        let closed = "salt/auth salt/key salt/run/1/ret salt/presence/change salt/job/1/new \
            salt/job/1/ret/me salt/job/1/prog/you/0 salt/job/1/prog/me/ret/you salt/job/1/prog/me/new \
            salt/minion/you/start salt/beacon/you/load/ salt/state_result/1/you/x minion/refresh/me \
            syndic/you/x resource/refresh/me";
        for (tags, expected) in [(open, true), (closed, false)] {
            for tag in tags.split(' ') {
                assert_eq!(super::is_open_to("me", tag), expected, "{tag}");
            }
        }
    }
}
