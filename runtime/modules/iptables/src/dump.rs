//! Reads what `iptables-save` writes.

use salt::prelude::*;

use crate::rule;

/// The key for each option that is not simply its long name.
const KEYS: [(&str, &str); 15] = [
    ("-c", "set-counters"),
    ("-d", "destination"),
    ("-f", "fragment"),
    ("-g", "goto"),
    ("-i", "in-interface"),
    ("-j", "jump"),
    ("-m", "match"),
    ("-o", "out-interface"),
    ("-p", "protocol"),
    ("-s", "source"),
    ("--dport", "destination_port"),
    ("--dports", "destination-ports"),
    ("--sport", "source_port"),
    ("--sports", "source-ports"),
    ("--src-cc", "source-country"),
];

/// Options whose value is free text, which may look like an option.
const TEXT_OPTIONS: [&str; 4] = ["--comment", "--log-prefix", "--nflog-prefix", "--string"];

/// The lines that say something, without the counters of chains, which change by themselves.
pub fn substance(dump: &str) -> impl Iterator<Item = &str> {
    lines(dump).map(|line| match line.rsplit_once(" [") {
        Some((chain, _)) if line.starts_with(':') => chain,
        _ => line,
    })
}

fn lines(dump: &str) -> impl Iterator<Item = &str> {
    let lines = dump.trim_start_matches('\u{feff}').lines().map(str::trim);
    lines.filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// Each table's chains, with their policies, counters and rules.
pub fn parse(dump: &str) -> Result<Map> {
    let (mut tables, mut table) = (Map::new(), "");
    for line in lines(dump) {
        if let Some(name) = line.strip_prefix('*') {
            table = name;
        } else if let Some(declaration) = line.strip_prefix(':') {
            let mut fields = declaration.split([' ', '\t', '[', ']']).filter(|it| !it.is_empty());
            let chain = child(child(&mut tables, table), fields.next().unwrap_or_default());
            let policy = fields.next();
            let (packets, bytes) =
                fields.next().and_then(|it| it.split_once(':')).unwrap_or(("0", "0"));
            *chain = map! {
                "policy" => policy,
                "packet count" => packets,
                "byte count" => bytes,
                "rules" => Value::List(Vec::new()),
                "rules_comment" => Map::new(),
            };
        } else if let Some(rule) = line.strip_prefix("-A ") {
            let words = rule::words(rule)?;
            let (chain, words) = words.split_first().context("a rule has no chain")?;
            let (chain, options) = (child(child(&mut tables, table), chain), options(words));
            if let Some([comment, ..]) = options["comment"].as_list() {
                child(chain, "rules_comment").insert(comment.clone(), options.clone());
            }
            push(chain, "rules", options.into());
        }
    }
    Ok(tables)
}

/// Each option with the list of its values. A negated value starts with `!`.
fn options(words: &[String]) -> Map {
    let (mut options, mut words) = (Map::new(), words.iter().map(String::as_str).peekable());
    loop {
        let mut value = Vec::from_iter(words.next_if_eq(&"!"));
        let Some(flag) = words.next() else { return options };
        value.extend(words.next_if(|_| TEXT_OPTIONS.contains(&flag)));
        while let Some(word) = words.next_if(|word| *word != "!" && !word.starts_with('-')) {
            value.push(word);
        }
        let key = KEYS.iter().find(|(short, _)| *short == flag);
        push(
            &mut options,
            key.map_or(flag.trim_start_matches('-'), |it| it.1),
            value.join(" ").into(),
        );
    }
}

fn child<'a>(parent: &'a mut Map, key: &str) -> &'a mut Map {
    let value = parent.entry(key.into()).or_insert_with(|| Map::new().into());
    value.as_map_mut().expect("only mappings are put under these keys")
}

fn push(parent: &mut Map, key: &str, item: Value) {
    if let Value::List(items) = parent.entry(key.into()).or_insert(Value::List(Vec::new())) {
        items.push(item);
    }
}
