//! The key pair of `salt-ssh`'s own, and how it gets to a host.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use saltern_core::Config;
use saltern_core::disk::create_private_in_shared;

use crate::{Error, Host, Run, quote};

/// For hosts that name none.
pub(super) fn usual(config: &Config) -> String {
    let in_home = std::env::home_dir().map(|home| home.join(".ssh/id_rsa"));
    let in_home = in_home.filter(|key| config.flag("ssh_use_home_key") && key.is_file());
    let own = || config.path("pki_dir").unwrap_or_default().join("ssh/salt-ssh.rsa");
    in_home.unwrap_or_else(own).to_string_lossy().into()
}

fn public(key: &Path) -> PathBuf {
    key.with_added_extension("pub")
}

pub(super) fn make_if_missing(key: &Path) -> Result<()> {
    let make = || {
        let folder = key.parent().unwrap_or(key);
        create_private_in_shared(folder)?;
        // Two first runs must end with one pair.
        let turn = fs::File::open(folder)?;
        turn.lock()?;
        if key.exists() {
            return Ok(());
        }
        let drafts = saltern_core::disk::Scratch::in_folder(folder)?;
        let draft = drafts.path().join("key");
        let mut keygen = Command::new("ssh-keygen");
        keygen
            .args(["-q", "-t", "rsa", "-b", "3072", "-N", "", "-C", "salt-ssh", "-f"])
            .arg(&draft);
        let output = keygen.stdin(Stdio::null()).output().context("cannot run ssh-keygen")?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
        for half in [&draft, &public(&draft)] {
            fs::File::open(half)?.sync_all()?;
        }
        fs::rename(public(&draft), public(key))?;
        Ok(fs::rename(draft, key)?)
    };
    if key.exists() {
        return Ok(());
    }
    make().with_context(|| format!("cannot make the key {}", key.display()))
}

/// Adds the public half of the host's key to the user's `authorized_keys`, unless it is there.
pub(super) fn deploy(host: &Host) -> Result<(), Error> {
    let key = host.settings().key.as_deref().map(public);
    let key = key.ok_or_else(|| Error::local("there is no key to deploy: `priv` names none"))?;
    let text = fs::read_to_string(&key)
        .map_err(|error| Error::local(format!("cannot read {}: {error}", key.display())))?;
    let line = text.lines().next().unwrap_or_default().trim();
    let body = line.split_whitespace().nth(1);
    let body = body.ok_or_else(|| Error::local(format!("{} holds no key", key.display())))?;
    let script = format!(
        "set -e; umask 077; cd; mkdir -p .ssh; file=.ssh/authorized_keys\n\
         if grep -v '^ *#' $file 2>/dev/null | grep -qF -e {}; then exit; fi\n\
         [ -z \"$(tail -c 1 $file 2>/dev/null)\" ] || echo >>$file\n\
         printf '%s\\n' {} >>$file\n\
         restorecon .ssh $file 2>/dev/null || :",
        quote(body),
        quote(line),
    );
    let output = host.run(Run { timeout: Some(host.settings().timeout), ..Run::new(&script) })?;
    output.or_fail("cannot deploy the key").map(drop)
}
