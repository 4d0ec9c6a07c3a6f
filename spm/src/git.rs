//! One commit's files, from a git repository.
//!
//! Nothing is checked out, so no hook, filter or submodule runs, and neither the repository's
//! attributes nor the user's git config change a byte.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use anyhow::{Context, Result, bail, ensure};
use saltern_core::disk::{Scratch, if_present};
use saltern_core::git::{complaint, may_be_url};

use crate::package::Budget;

const SETTINGS: [&str; 2] = ["core.warnAmbiguousRefs=true", "tar.umask=022"];
const AS_COMMITTED: &str =
    "* -export-ignore -export-subst -filter -ident -text !eol !working-tree-encoding\n";
const TIPS_ONLY: [&str; 2] = ["--depth=1", "--no-single-branch"];
const SUBMODULE_MODE: &str = "160000 ";

pub struct Export {
    scratch: Scratch,
    pub commit: String,
    /// Their folders are empty.
    pub submodules: Vec<String>,
}

/// `scheme://...`, or scp's `host:path`.
pub fn is_url(text: &str) -> bool {
    text.split_once(':').is_some_and(|(start, _)| !start.contains('/')) && !Path::new(text).exists()
}

impl Export {
    pub fn new(url: &str, revision: &str) -> Result<Self> {
        ensure!(may_be_url(url), "it is not the URL of a git repository");
        ensure!(
            revision.starts_with(char::is_alphanumeric)
                && revision.chars().all(|c| c.is_alphanumeric() || "+-./@_~^".contains(c)),
            "the revision {revision:?} is not a branch, a tag or a commit"
        );
        let mut export =
            Self { scratch: Scratch::new()?, commit: String::new(), submodules: Vec::new() };
        // Only the whole history can tell what a short hash means.
        let is_short_hash = revision.len() < 40 && revision.chars().all(|c| c.is_ascii_hexdigit());
        let is_shallow = !is_short_hash && export.clone_from(url, &TIPS_ONLY).is_ok();
        export.commit = match is_shallow.then(|| export.resolve(revision)) {
            Some(Ok(commit)) => commit,
            // An older commit, or a plain web server, which cannot leave out history.
            _ => export.clone_from(url, &[]).and_then(|()| export.resolve(revision))?,
        };
        export.unpack()?;
        let tree = run(export.git().args(["ls-tree", "-r", "-z", &export.commit]))?.stdout;
        export.submodules = (String::from_utf8_lossy(&tree).split('\0'))
            .filter_map(|line| Some(line.strip_prefix(SUBMODULE_MODE)?.split_once('\t')?.1.into()))
            .collect();
        Ok(export)
    }

    pub fn folder(&self) -> PathBuf {
        self.scratch.path().join("files")
    }

    fn repository(&self) -> PathBuf {
        self.scratch.path().join("git")
    }

    fn git(&self) -> Command {
        let mut git = git();
        git.arg("--git-dir").arg(self.repository());
        git
    }

    fn clone_from(&self, url: &str, options: &[&str]) -> Result<()> {
        if_present(fs::remove_dir_all(self.repository()))?;
        let clone = ["clone", "--quiet", "--bare", "--no-local", "--template="];
        run(git().args(clone).args(options).args(["--", url]).arg(self.repository())).map(drop)
    }

    fn resolve(&self, revision: &str) -> Result<String> {
        let wanted = format!("{revision}^{{commit}}");
        let found = run(self.git().args(["rev-parse", "--verify", "--end-of-options", &wanted]));
        let found = found.ok().with_context(|| format!("it has no revision {revision}"))?;
        // Otherwise a new tag could take the place of the branch or commit that was meant.
        ensure!(
            !String::from_utf8_lossy(&found.stderr).contains("is ambiguous"),
            "{revision} names more than one revision\n\
             hint: give a commit's whole hash, refs/tags/NAME or refs/heads/NAME"
        );
        Ok(String::from_utf8(found.stdout)?.trim().into())
    }

    fn unpack(&self) -> Result<()> {
        let (folder, info) = (self.folder(), self.repository().join("info"));
        fs::create_dir(&folder)?;
        fs::create_dir_all(&info)?;
        fs::write(info.join("attributes"), AS_COMMITTED)?;
        let mut archive = self.git();
        let mut child = archive
            .args(["archive", "--format=tar", &self.commit])
            .stdout(Stdio::piped())
            .spawn()?;
        let mut tar = tar::Archive::new(child.stdout.take().context("git has no output")?);
        let mut budget = Budget::default();
        let unpacked = tar.entries()?.try_for_each(|entry| {
            let mut entry = entry?;
            budget.spend(entry.size())?;
            ensure!(entry.unpack_in(&folder)?, "a path leads outside it");
            Ok(())
        });
        let unpacked =
            unpacked.and_then(|()| Ok(std::io::copy(&mut tar.into_inner(), &mut std::io::sink())?));
        let status = child.wait()?;
        unpacked?;
        ensure!(status.success(), "git cannot export {}", self.commit);
        Ok(())
    }
}

fn git() -> Command {
    saltern_core::git::command(&SETTINGS)
}

fn run(git: &mut Command) -> Result<Output> {
    let output = git.output().map_err(|error| {
        anyhow::anyhow!("cannot run git: {error}\nhint: install it, or build from a folder")
    })?;
    if !output.status.success() {
        bail!(complaint(&output.stderr));
    }
    Ok(output)
}
