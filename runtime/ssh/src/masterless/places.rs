//! The folders on the host, and which of them may be replaced.

use std::path::Path;

use anyhow::{Result, ensure};

use super::Request;

/// Nothing in these is a place for a tree.
const SYSTEM: &str = "/bin /boot /lib /lib32 /lib64 /proc /sbin /sys /usr/bin /usr/sbin \
    /usr/local/bin /usr/local/sbin /etc/ssh /etc/systemd /etc/salt/pki /etc/salt/minion.d /srv/spm";
/// These hold what belongs to others. Their parents are refused with them.
const SHARED: &str = "/media /mnt /opt /root /srv /tmp /dev/shm /var/tmp /etc/salt/minion \
    /var/cache/salt /var/lib/salt /var/log/salt /run/salt";
/// Each folder in these is some program's or user's, unless its name says that it is for Salt.
const DIVIDED: &str = "/dev /etc /home /run /usr /usr/lib /usr/lib64 /usr/local /usr/share \
    /var /var/cache /var/lib /var/log /var/spool";

pub(super) struct Places {
    pub states: String,
    pub pillar: String,
    pub temp: String,
    pub bin: Option<String>,
}

impl Places {
    pub fn new(request: &Request) -> Result<Self> {
        let read =
            |name, given: &Option<String>, usual| tidy(name, given.as_deref().unwrap_or(usual));
        let bin = request.salt_bin_dir.as_deref().map(|path| tidy("salt_bin_dir", path));
        let places = Self {
            states: read("remote_state_tree", &request.remote_state_tree, "/srv/salt")?,
            pillar: read("remote_pillar_roots", &request.remote_pillar_roots, "/srv/pillar")?,
            temp: read("temp_config_dir", &request.temp_config_dir, "/tmp/salt")?,
            bin: bin.transpose()?,
        };
        places.check_resolved("/", [&places.states, &places.pillar, &places.temp])?;
        Ok(places)
    }

    /// With the paths that the host's links lead to, and the home of the user who logs in.
    pub fn check_resolved(&self, home: &str, [states, pillar, temp]: [&str; 3]) -> Result<()> {
        let (states, pillar) = (("remote_state_tree", states), ("remote_pillar_roots", pillar));
        let temp = ("temp_config_dir", temp);
        for (name, path) in [states, pillar, temp] {
            ensure!(
                !is_precious(Path::new(path)) && !Path::new(home).starts_with(path),
                "{name} cannot be {path}, which the system or a user needs\n\
                 hint: name a folder that is only for this"
            );
        }
        // The pillar may be in the state tree, which is put in place before it.
        let mut pairs = vec![(states, pillar), (temp, states), (temp, pillar)];
        if let Some(bin) = self.bin.as_deref() {
            pairs.extend([states, pillar].map(|tree| (("salt_bin_dir", bin), tree)));
        }
        for ((inner, path), (outer, tree)) in pairs {
            ensure!(
                !Path::new(path).starts_with(tree),
                "{inner} ({path}) cannot be in {outer} ({tree}), which is replaced"
            );
        }
        Ok(())
    }
}

/// Without `.`, doubled slashes or a last one.
fn tidy(name: &str, path: &str) -> Result<String> {
    let parts = Vec::from_iter(path.split('/').filter(|part| !matches!(*part, "" | ".")));
    ensure!(
        path.starts_with('/') && !parts.contains(&"..") && !path.contains(char::is_control),
        "{name} must be an absolute path with no `..` or control character, not {path:?}"
    );
    Ok(format!("/{}", parts.join("/")))
}

fn is_precious(path: &Path) -> bool {
    let each = |list: &'static str| list.split_whitespace().map(Path::new);
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_for_salt = !path.starts_with("/home")
        && ["salt", "pillar", "states"].iter().any(|word| name.contains(word));
    each(SYSTEM).any(|folder| path.starts_with(folder))
        || each(SHARED).chain(each(DIVIDED)).any(|folder| folder.starts_with(path))
        || each(DIVIDED).any(|folder| path.parent() == Some(folder) && !is_for_salt)
        || path.iter().any(|part| part == ".ssh")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_folder_of_its_own_may_be_replaced() {
        let refused = "/ // /. /etc /etc/ /etc/salt /etc/nginx /etc/salt/pki/minion /usr/local \
            /usr/bin/x /var/lib/dpkg /var/lib/salt /home /home/salt /home/ann/.ssh /root /srv /tmp \
            /srv/../etc srv/salt ~/salt /srv/spm /dev/null";
        let allowed = "/srv/salt /srv/salt/ /salt /opt/site /etc/salt/states /var/lib/salt/states \
            /usr/local/salt /home/ann/site /root/site /tmp/x /var/tmp/x /dev/shm/x /srv/spmx";
        let is_allowed = |path| tidy("", path).is_ok_and(|path| !is_precious(Path::new(&path)));
        refused.split_whitespace().for_each(|path| assert!(!is_allowed(path), "{path}"));
        allowed.split_whitespace().for_each(|path| assert!(is_allowed(path), "{path}"));
    }
}
