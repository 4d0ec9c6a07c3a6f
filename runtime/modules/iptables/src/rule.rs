//! Turns keywords into the text of a rule, and that text into a program's arguments.

use salt::prelude::*;

/// Keywords that belong to the state system or to the command, not to the rule.
const NOT_OPTIONS: &str = "chain check_cmd cmd_opts_exclude creates failhard fire_event fun listen \
    listen_in name no_log onchanges onchanges_any onchanges_in onfail onfail_all onfail_any \
    onfail_in onfail_stop onlyif order parallel position prereq prereq_in prerequired \
    reload_grains reload_modules reload_pillar require require_any require_in retry runas \
    runas_password saltenv save state table umask unless use use_in watch watch_any watch_in";

/// The jump, then the options of targets, which iptables accepts only after it.
const TARGET_OPTIONS: &str = "j jump add-set and-mark and-tos checksum-fill clamp-mss-to-pmtu \
    clustermac ctevents ctmask del-set ecn-tcp-remove exist expevents gateway hash-init hashmode \
    helper label local-node log-ip-options log-level log-prefix log-tcp-options log-tcp-sequence \
    log-uid mask new nfmask nflog-group nflog-prefix nflog-range nflog-threshold nodst notrack \
    on-ip on-port or-mark or-tos persistent queue-balance queue-bypass queue-num random \
    rateest-ewmalog rateest-interval rateest-name reject-with restore restore-mark save-mark selctx \
    set-class set-dscp set-dscp-class set-mark set-mss set-tos set-xmark strip-options timeout to \
    to-destination to-ports to-source total-nodes tproxy-mark ttl-dec ttl-inc ttl-set type \
    ulog-cprange ulog-nlgroup ulog-prefix ulog-qthreshold xor-mark xor-tos zone dst-pfx hl-dec \
    hl-inc hl-set hmark-dport-mask hmark-dst-prefix hmark-mod hmark-offset hmark-proto-mask \
    hmark-rnd hmark-spi-mask hmark-sport-mask hmark-src-prefix hmark-tuple led-always-blink \
    led-delay led-trigger-id queue-cpu-fanout src-pfx to-port addr and-mask delude honeypot \
    or-mask prefix reset reuse set-mac shift static tarpit tname ttl random-fully nflog-size";

struct Builder {
    options: Map,
    parts: Vec<String>,
}

pub fn build(mut options: Map) -> Result<String> {
    options.retain(|key, _| {
        let key = key.to_string();
        !key.starts_with("__") && !NOT_OPTIONS.split(' ').any(|other| other == key)
    });
    // With the policy match, `proto` is that match's own option.
    let is_policy = options["match"] == "policy";
    for (alias, key) in [("target", "jump"), ("proto", "protocol")] {
        if !(is_policy && alias == "proto")
            && let Some(value) = options.remove(alias)
        {
            options.insert(key, value);
        }
    }
    let has_protocol = options.contains_key("protocol") || options.contains_key("p");
    let mut rule = Builder { options, parts: Vec::new() };
    for (key, flag) in [("if", "-i"), ("of", "-o"), ("protocol", "-p")] {
        rule.option(key, flag);
    }
    rule.matches()?;
    rule.option("proto", "--proto");
    for set in rule.list("match-set")? {
        let (bang, set) = negation(&set);
        rule.parts.push(format!("-m set {bang}--match-set {set}"));
    }
    rule.load_for("connstate", "state");
    for (key, flag) in [("connstate", "--state"), ("dport", "--dport"), ("sport", "--sport")] {
        rule.option(key, flag);
    }
    for key in ["dports", "sports"] {
        if rule.load_for(key, "multiport") {
            ensure!(has_protocol, "protocol must be specified with {key}");
        }
        rule.option(key, &format!("--{key}"));
    }
    rule.load_for("comment", "comment");
    if let Some(comment) = rule.options.remove("comment") {
        rule.parts.push(format!("--comment {}", quoted(&comment.to_string())));
    }
    if rule.options["set"].is_truthy() {
        rule.option("set", "--match-set");
    }
    let target = rule.take_target();
    for key in Vec::from_iter(rule.options.keys().map(Value::to_string)) {
        rule.option(&key, &format!("{}{key}", if key.len() == 1 { "-" } else { "--" }));
    }
    ensure!(rule.options.is_empty(), "the names of a rule's options must be text");
    Ok([rule.parts, target].concat().join(" "))
}

impl Builder {
    fn list(&mut self, key: &str) -> Result<Vec<String>> {
        let value = self.options.remove(key).unwrap_or_default();
        Vec::from_value(value).context(format_args!("the argument '{key}'"))
    }

    /// Moves an option into the rule, if it was given. A list is joined with commas.
    fn option(&mut self, key: &str, flag: &str) {
        let Some(value) = self.options.remove(key) else { return };
        let items = value.one_or_many().iter().filter(|item| !item.is_null());
        let items: Vec<String> = items.map(Value::to_string).collect();
        let (bangs, items): (Vec<_>, Vec<_>) = items.iter().map(|item| negation(item)).unzip();
        let bang = bangs.into_iter().max().unwrap_or_default();
        self.parts.push(format!("{bang}{flag} {}", items.join(",")).trim_end().into());
    }

    fn matches(&mut self) -> Result<()> {
        for name in self.list("match")?.iter().flat_map(|names| names.split(',')).map(str::trim) {
            self.parts.push(format!("-m {name}"));
            // `name` is the state's own, so these matches take theirs as `name_`.
            if matches!(name, "pknock" | "quota2" | "recent")
                && let Some(list) = self.options.remove("name_")
            {
                self.parts.push(format!("--name {list}"));
            }
        }
        Ok(())
    }

    /// Loads the match that a given option needs, and tells whether that was still to do.
    fn load_for(&mut self, key: &str, name: &str) -> bool {
        let part = format!("-m {name}");
        let is_needed = self.options.contains_key(key) && !self.parts.contains(&part);
        self.parts.extend(is_needed.then_some(part));
        is_needed
    }

    fn take_target(&mut self) -> Vec<String> {
        let given =
            TARGET_OPTIONS.split(' ').filter_map(|key| Some((key, self.options.remove(key)?)));
        let parts = given.map(|(key, value)| {
            let text = if value.is_null() { String::new() } else { value.to_string() };
            // These two take a set and its flags as separate words.
            let is_one_word = !matches!(key, "add-set" | "del-set");
            match text.contains(char::is_whitespace) && is_one_word {
                true => format!("--{key} {}", quoted(&text)),
                false => format!("--{key} {text}").trim_end().into(),
            }
        });
        parts.collect()
    }
}

/// Splits off a leading `!` or `not`. A word such as `notary0` is not negated.
fn negation(text: &str) -> (&'static str, &str) {
    let after_not = text.strip_prefix("not").filter(|rest| !rest.starts_with(char::is_alphabetic));
    text.strip_prefix('!').or(after_not).map_or(("", text), |rest| ("! ", rest.trim_start()))
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

pub fn words(rule: &str) -> Result<Vec<String>> {
    // To shlex a `#` starts a comment, which would drop the rest of the rule. No argument holds a NUL.
    let words = shlex::split(&rule.replace('#', "\0")).filter(|_| !rule.contains('\0'));
    let words = words.context(format_args!("the rule has unbalanced quotes or a NUL: {rule}"))?;
    Ok(words.iter().map(|word| word.replace('\0', "#")).collect())
}
