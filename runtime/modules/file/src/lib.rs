//! Manages files, directories and links, and edits text in files.
//!
//! `states` and `functions` hold what users call. The other files are what those share.

mod access;
mod backup;
mod content;
mod diff;
mod edit;
mod encoding;
mod functions;
mod origin;
mod path;
mod states;
mod template;
mod tree;

use functions::{change, find, inspect, names, text};

salt::execution_module!(
    names::basename,
    names::dirname,
    names::join,
    names::normpath,
    inspect::access,
    inspect::check_hash,
    inspect::directory_exists,
    inspect::diskusage,
    inspect::file_exists,
    inspect::get_gid,
    inspect::get_group,
    inspect::get_hash,
    inspect::get_mode,
    inspect::get_sum,
    inspect::get_uid,
    inspect::get_user,
    inspect::gid_to_group,
    inspect::group_to_gid,
    inspect::is_blkdev,
    inspect::is_chrdev,
    inspect::is_fifo,
    inspect::is_hardlink,
    inspect::is_link,
    inspect::read,
    inspect::readdir,
    inspect::readlink,
    inspect::stats,
    inspect::uid_to_user,
    inspect::user_to_uid,
    change::chgrp,
    change::chown,
    change::copy,
    change::lchown,
    change::link,
    change::makedirs,
    change::mkdir,
    change::r#move,
    change::remove,
    change::rename,
    change::rmdir,
    change::set_mode,
    change::symlink,
    change::touch,
    find::find,
    find::path_exists_glob,
    text::append,
    text::blockreplace,
    text::comment,
    text::contains,
    text::contains_regex,
    text::line,
    text::prepend,
    text::replace,
    text::search,
    text::uncomment,
    text::write,
);

salt::state_module!(
    states::managed::managed,
    states::directory::directory,
    states::recurse::recurse,
    states::links::symlink,
    states::links::hardlink,
    states::presence::absent,
    states::presence::exists,
    states::presence::missing,
    states::accumulated::accumulated,
    states::moving::copy,
    states::moving::rename,
    states::moving::touch,
    states::serialize::serialize,
    states::adding::append,
    states::adding::prepend,
    states::editing::blockreplace,
    states::editing::comment,
    states::editing::keyvalue,
    states::editing::line,
    states::editing::replace,
    states::editing::uncomment,
);
