//! How every part of Saltern starts the `git` program.

use std::process::{Command, Stdio};

use crate::logins;

/// Git's others, such as `ext::`, run a program that the URL names.
const PROTOCOLS: &str = "file:git:http:https:ssh";
const SETTINGS: [&str; 3] =
    ["core.hooksPath=/dev/null", "http.lowSpeedLimit=1024", "http.lowSpeedTime=30"];
/// A git hook that runs one of our commands has these set, for its own repository.
const FOREIGN_VARIABLES: [&str; 8] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_QUARANTINE_PATH",
    "GIT_WORK_TREE",
];

/// It runs no hook, reads no input, and has these `settings` besides.
pub fn command(settings: &[&str]) -> Command {
    let mut git = Command::new("git");
    git.stdin(Stdio::null()).env("GIT_ALLOW_PROTOCOL", PROTOCOLS).env("LC_ALL", "C");
    for variable in FOREIGN_VARIABLES {
        git.env_remove(variable);
    }
    git.args(SETTINGS.iter().chain(settings).flat_map(|setting| ["-c", setting]));
    git
}

/// Whether git would not take `url` for an option, or for several lines.
pub fn may_be_url(url: &str) -> bool {
    !url.is_empty() && !url.starts_with('-') && !url.contains(char::is_control)
}

/// What a failed command wrote, without logins or anything that steers a terminal.
pub fn complaint(stderr: &[u8]) -> String {
    let said = String::from_utf8_lossy(stderr).replace(|c: char| c.is_control() && c != '\n', "");
    format!("git says: {}", logins::hide(said.trim()))
}
