//! What a machine is given and told before its minion is installed.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use saltern_core::Cancellation;
use saltern_ssh::{Host, Run};

use crate::Machine;

pub(crate) struct Preflight {
    /// Each local path with its place on the machine.
    files: Vec<(String, String)>,
    commands: Vec<String>,
}

impl Preflight {
    pub fn new(machine: &Machine) -> Result<Self> {
        let mut files = Vec::new();
        for (local, remote) in &machine.mapping("file_map")? {
            let local = local.to_string();
            ensure!(Path::new(&local).is_file(), "the setting 'file_map': {local} is not a file");
            let remote = remote.as_str().filter(|path| !path.is_empty() && !path.ends_with('/'));
            let remote = remote
                .with_context(|| format!("the setting 'file_map': {local} needs a file's path"))?;
            files.push((local, remote.into()));
        }
        let commands = machine.settings["preflight_cmds"].one_or_many().iter();
        let commands: Option<_> = commands.map(|line| line.as_str().map(String::from)).collect();
        let commands = commands
            .context("each of the setting 'preflight_cmds' must be text\nhint: put it in quotes")?;
        Ok(Self { files, commands })
    }

    pub fn run(&self, host: &Host, cancellation: &Cancellation) -> Result<()> {
        let sudo = host.settings().sudo;
        for (local, remote) in &self.files {
            let read = fs::read(local).and_then(|bytes| Ok((bytes, fs::metadata(local)?.mode())));
            let (content, mode) = read.with_context(|| format!("cannot read {local}"))?;
            host.put_file(&content, remote, mode & 0o755, sudo)?;
        }
        for (command, number) in self.commands.iter().zip(1..) {
            let run = Run { sudo, cancellation: cancellation.clone(), ..Run::new(command) };
            // By its number, as it may hold a secret.
            host.run(run)?.or_fail(&format!("command {number} of 'preflight_cmds' failed"))?;
        }
        Ok(())
    }
}
