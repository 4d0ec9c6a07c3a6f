use salt::fs::{self, Attributes};
use salt::prelude::*;
use salt_repositories::yum::{File, folders};

use crate::{Plan, difference};

/// A repository has one of these.
const ADDRESSES: [&str; 3] = ["baseurl", "mirrorlist", "metalink"];

fn is_word(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:".contains(c))
}

fn written(value: &Value) -> String {
    let text = match value {
        Value::Bool(flag) => u8::from(*flag).to_string(),
        _ => value.one_or_many().iter().map(Value::to_string).collect::<Vec<_>>().join("\n"),
    };
    text.split(['\n', '\r'])
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .collect::<Vec<_>>()
        .join("\n")
}

pub fn configure(
    id: &str,
    mut wanted: Map,
    comments: Option<Vec<String>>,
    basedir: &[String],
) -> Result<Option<Plan<'static>>> {
    ensure!(is_word(id), "a repository's id has only letters, digits and `-_.:`");
    let addresses = ADDRESSES.iter().filter(|key| wanted[**key].is_truthy()).count();
    ensure!(addresses < 2, "One and only one of {} can be used", ADDRESSES.join(", "));
    for key in ADDRESSES.into_iter().filter(|_| addresses == 1) {
        wanted.entry(key.into()).or_default();
    }
    let folders = folders(basedir)?;
    let mut file = match File::holding(id, &folders)? {
        Some(file) => file,
        None => File::read(&fs::join(&folders[0], &format!("{id}.repo")))?,
    };
    let (old, is_new) = (file.settings(id), !file.ids().iter().any(|other| other == id));
    file.add_section(id);
    for (key, value) in wanted.iter().map(|(key, value)| (key.to_string(), value)) {
        ensure!(is_word(&key), "{key:?} is not the name of a setting");
        let was = match &old[key.as_str()] {
            Value::Null if key == "enabled" && !is_new => true.into(),
            was => was.clone(),
        };
        let is_same_switch = value
            .as_bool()
            .is_some_and(|flag| !was.is_null() && bool::from_value(was.clone()) == Ok(flag));
        if !is_same_switch && written(&was) != written(value) {
            file.set(id, &key, &written(value));
        }
    }
    if let Some(comments) = comments {
        let lines = comments.iter().flat_map(|comment| comment.split(['\n', '\r']));
        file.set_comments(
            id,
            &lines.map(|line| line.trim_start_matches('#').trim().into()).collect::<Vec<_>>(),
        );
    }
    let new = file.settings(id);
    let keys = wanted.keys().filter_map(Value::as_str).chain(["comments"]);
    let mut changes = if is_new {
        map! { "repo" => id }
    } else {
        difference(&old, &new, keys)
    };
    if changes.is_empty() {
        return Ok(None);
    }
    ensure!(
        ADDRESSES.iter().any(|key| new.contains_key(*key)),
        "it needs one of {}",
        ADDRESSES.join(", ")
    );
    let is_secret = |key: &Value| key.to_string().ends_with("password");
    changes
        .iter_mut()
        .filter(|(key, _)| is_secret(key))
        .for_each(|(_, change)| *change = "(hidden)".into());
    let is_private = new.keys().any(is_secret) && !old.keys().any(is_secret);
    let apply = move || {
        fs::create_directories(fs::parent(&file.path).unwrap_or("/"), Attributes::KEEP)?;
        file.save(if is_private { Attributes::mode(0o600) } else { Attributes::KEEP })
    };
    Ok(Some(Plan { changes, apply: Box::new(apply) }))
}

pub fn remove(id: &str, basedir: &[String]) -> Result<Option<Plan<'static>>> {
    let mut files = File::all(&folders(basedir)?)?;
    files.retain(|file| file.ids().iter().any(|other| other == id));
    files.iter_mut().for_each(|file| file.remove_section(id));
    Ok((!files.is_empty()).then(|| Plan {
        changes: map! { "repo" => id },
        apply: Box::new(move || files.iter().try_for_each(|file| file.save(Attributes::KEEP))),
    }))
}
