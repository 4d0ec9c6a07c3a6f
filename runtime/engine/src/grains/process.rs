//! This minion and the process that it runs in.

use nix::unistd::{Group, User, getegid, geteuid};
use saltern_core::digest::Algorithm;
use saltern_value::{Map, Value, map};

use super::{Grains, SALT_VERSION};

pub(super) fn identity(grains: &Grains) -> Map {
    let id = &grains.settings["id"];
    let digest = Algorithm::Sha256.hex(id.to_string().as_bytes());
    let low_bits = u32::from_str_radix(&digest[digest.len() - 8..], 16).unwrap_or_default();
    let mut identity = map! {
        "id" => id,
        "master" => &grains.settings["master"],
        "server_id" => low_bits & (u32::MAX >> 1),
    };
    if grains.settings["append_domain"].is_truthy() {
        identity.insert("append_domain", &grains.settings["append_domain"]);
    }
    identity
}

/// Formulas test these to choose their syntax, so they name the releases that Saltern behaves as.
pub(super) fn versions(_: &Grains) -> Map {
    let numbers = SALT_VERSION.split('.').filter_map(Value::parse_integer);
    map! {
        "saltversion" => SALT_VERSION,
        "saltversioninfo" => Value::from_iter(numbers),
        "pythonversion" => [Value::from(3), 11.into(), 0.into(), "final".into(), 0.into()],
    }
}

pub(super) fn environment(_: &Grains) -> Map {
    let path = std::env::var("PATH").unwrap_or_default();
    map! {
        "cwd" => std::env::current_dir().unwrap_or_default().to_string_lossy(),
        "path" => path.trim(),
        "systempath" => Value::from_iter(path.trim().split(':')),
        "shell" => std::env::var("SHELL").unwrap_or_else(|_| "/bin/sh".into()),
        "pid" => std::process::id(),
        "uid" => geteuid().as_raw(),
        "gid" => getegid().as_raw(),
    }
}

pub(super) fn account(_: &Grains) -> Map {
    let user = User::from_uid(geteuid()).ok().flatten();
    let group = user.as_ref().and_then(|user| Group::from_gid(user.gid).ok().flatten());
    map! {
        "username" => user.map(|user| user.name).unwrap_or_default(),
        "groupname" => group.map(|group| group.name).unwrap_or_default(),
    }
}

pub(super) fn locale(_: &Grains) -> Map {
    let variables = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().flat_map(std::env::var);
    let locale = { variables }.find(|value| !value.is_empty()).unwrap_or_default();
    let (language, encoding) = locale.split_once('.').unwrap_or((&locale, "UTF-8"));
    let language = if ["", "C", "POSIX"].contains(&language) { "en_US" } else { language };
    let encoding = if encoding.eq_ignore_ascii_case("utf8") { "UTF-8" } else { encoding };
    map! { "locale_info" => map! {
        "defaultlanguage" => language,
        "defaultencoding" => encoding,
        "detectedencoding" => encoding.to_lowercase(),
        "timezone" => saltern_core::clock::local_now().strftime("%Z").to_string(),
    } }
}
