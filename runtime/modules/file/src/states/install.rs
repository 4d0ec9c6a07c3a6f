//! Brings one file to a content, an owner and a mode, for every state that writes whole files.

use salt::fs::{self, Attributes, FileKind, Metadata};
use salt::prelude::*;
use salt::{Verdict, job, system};

use super::ListOrOff;
use crate::access::{self, Access};
use crate::backup;
use crate::content::{Content, Secrecy};

#[derive(Arguments)]
pub struct Check {
    /// A command that must accept the new content, whose temporary path is its last argument.
    check_cmd: ListOrOff<String>,
    /// The directory of that temporary file.
    tmp_dir: Option<String>,
    /// The end of that temporary file's name.
    tmp_ext: Option<String>,
}

impl Check {
    /// What the command said, if it rejected the content.
    fn objection(&self, content: &Content, attributes: Attributes) -> Result<Option<String>> {
        for command in &self.check_cmd.0 {
            let random: String =
                system::random_bytes(8).iter().map(|byte| format!("{byte:02x}")).collect();
            let name =
                format!("__salt.tmp.{random}{}", self.tmp_ext.as_deref().unwrap_or_default());
            let draft = fs::join(
                self.tmp_dir.as_deref().filter(|folder| !folder.is_empty()).unwrap_or("/tmp"),
                &name,
            );
            let line = format!("{command} {}", shlex::try_quote(&draft)?);
            // The file may owe its privacy to the directory that it is meant for.
            let mode = Some(attributes.mode.unwrap_or(0o600) & 0o700);
            content.write(&draft, false, Attributes { mode, ..attributes })?;
            let ran =
                job::call_with("cmd.run_all", vec![line.into()], &map! { "python_shell" => false });
            fs::remove(&draft)?;
            let ran = ran.context("check_cmd execution failed")?.value;
            if ran["retcode"].as_int() != Some(0) {
                let said =
                    [&ran["stdout"], &ran["stderr"]].into_iter().filter(|said| said.is_truthy());
                return Ok(Some(said.map(|said| format!("\n{said}")).collect()));
            }
        }
        Ok(None)
    }
}

/// What a state knows of a file's content, which shapes what it reports about a new file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Given {
    Source,
    Contents,
    Nothing,
}

#[derive(Arguments)]
pub struct Install {
    /// Makes the missing directories above the file.
    pub makedirs: bool,
    /// The mode of those directories. The default follows from the file's mode.
    pub dir_mode: Option<Mode>,
    /// With `minion`, keeps the replaced file under `file_backup` in the minion's cache.
    pub backup: Option<Value>,
    /// Shows the diff. By default it does, unless only its owner may read the file.
    pub show_changes: Option<bool>,
    /// An older name for `show_changes`.
    pub show_diff: Option<bool>,
    /// Shows the diff of a new file too.
    pub new_file_diff: bool,
    /// If the name is a link, manages the file that it leads to. Otherwise replaces the link.
    #[default(true)]
    pub follow_symlinks: bool,
    pub check: Check,
}

/// A file as it should be.
pub struct Wanted<'a> {
    pub name: &'a str,
    pub content: Content,
    pub given: Given,
    pub access: Access,
    pub is_secret: bool,
}

impl Install {
    /// `found` is what the name leads to now.
    pub fn apply(&self, wanted: &Wanted<'_>, found: Option<&Metadata>) -> Result<Outcome> {
        let Wanted { name, content, access, .. } = wanted;
        let Some(found) = found else { return self.create(wanted) };
        ensure!(found.kind == FileKind::File, "Specified target {name} is not a regular file");
        let mut changes = Map::new();
        if !content.is_in(name, found)? {
            let secrecy = self.secrecy(wanted, Some(found));
            changes
                .insert("diff", content.difference_from(&Content::of_file(name, found), secrecy)?);
        } else if !self.follow_symlinks && is_link(name)? {
            changes.insert("diff", "Replace symbolic link with regular file");
        }
        let is_rewritten = !changes.is_empty();
        changes.extend(access.changes(found));
        if changes.is_empty() {
            let subject = if job::is_dry_run() { "The file" } else { "File" };
            return Ok(Outcome::unchanged(format!("{subject} {name} is in the correct state")));
        }
        let attributes = access.attributes_over(found);
        update(name, changes).apply_with(|outcome| {
            if !is_rewritten {
                return fs::set_attributes(name, attributes);
            }
            if self.passes_check(content, attributes, outcome)? {
                backup::keep(name, found, self.backup.as_ref().unwrap_or(&Value::Null))?;
                content.write(name, self.follow_symlinks, attributes)?;
            }
            Ok(())
        })
    }

    fn create(&self, wanted: &Wanted<'_>) -> Result<Outcome> {
        let Wanted { name, content, access, given, .. } = wanted;
        let diff =
            || content.difference_from(&Content::Bytes(Vec::new()), self.secrecy(wanted, None));
        let mut changes = match (given, job::is_dry_run()) {
            (Given::Source | Given::Contents, _) if self.new_file_diff => {
                map! { "diff" => diff()? }
            }
            (_, true) => map! { "newfile" => *name },
            (Given::Nothing, false) => map! { "new" => format!("file {name} created") },
            (_, false) => map! { "diff" => "New file" },
        };
        changes.extend(
            access.mode.filter(|_| job::is_dry_run()).map(|mode| ("mode".into(), mode.into())),
        );
        update(name, changes).apply_with(|outcome| {
            let has_parent = fs::is_directory(fs::parent(name).unwrap_or("/"))?;
            ensure!(has_parent || self.makedirs, "Parent directory not present");
            if !self.passes_check(content, access.attributes(), outcome)? {
                return Ok(());
            }
            if !has_parent {
                access
                    .with_mode(self.dir_mode.or(access.mode.map(access::directory_mode_for)))
                    .make_parents(name)?;
            }
            content.write(name, self.follow_symlinks, access.attributes())?;
            let mode = match (given, access.mode) {
                (Given::Source, None) => fs::metadata(name)?.map(|made| Mode(made.mode)),
                (_, mode) => mode,
            };
            outcome.changes.extend(access.with_mode(mode).changes_on_new_file());
            if *given == Given::Nothing {
                outcome.comment = "Empty file".into();
            }
            Ok(())
        })
    }

    /// If `check_cmd` objects, makes `outcome` the failure.
    fn passes_check(
        &self,
        content: &Content,
        attributes: Attributes,
        outcome: &mut Outcome,
    ) -> Result<bool> {
        if let Some(said) = self.check.objection(content, attributes)? {
            *outcome = Outcome::failed(format!("check_cmd execution failed{said}"));
            outcome.extra.insert("skip_watch", true);
        }
        Ok(outcome.verdict != Verdict::Failed)
    }

    pub fn secrecy(&self, wanted: &Wanted<'_>, found: Option<&Metadata>) -> Secrecy {
        let is_shown = self.show_changes.into_iter().chain(self.show_diff).min();
        let modes = [found.map(|found| found.mode), wanted.access.mode.map(|mode| mode.0)];
        match Secrecy::of(is_shown, modes.into_iter().flatten()) {
            Secrecy::Shown | Secrecy::Private if wanted.is_secret => Secrecy::Pillar,
            asked => asked,
        }
    }

    /// Sets the owner and the mode of a file whose content stays.
    pub fn apply_access(&self, name: &str, access: &Access) -> Result<Outcome> {
        let found = access::look(name, self.follow_symlinks)?
            .context(format_args!("{name} has vanished"))?;
        let changes = access.changes(&found);
        let would = match changes.get("mode") {
            Some(mode) => format!(
                "File {name} will be updated with permissions {mode} from its current state of {}",
                Mode(found.mode)
            ),
            None => format!("File {name} not updated"),
        };
        match (changes.is_empty(), job::is_dry_run()) {
            (true, true) => Ok(Outcome::unchanged(would)),
            (true, false) => Ok(Outcome::unchanged(format!(
                "File {name} exists with proper permissions. No changes made."
            ))),
            (false, _) => Change::new(changes).would(would).apply(|| {
                access::set_attributes(name, self.follow_symlinks, access.attributes_over(&found))
            }),
        }
    }
}

fn update(name: &str, changes: Map) -> Change {
    Change::new(changes)
        .would(format!(
            "The file {name} is set to be changed\nNote: No changes made, actual changes may\nbe different due to other states."
        ))
        .did(format!("File {name} updated"))
}

pub fn is_link(path: &str) -> Result<bool> {
    Ok(fs::symlink_metadata(path)?.is_some_and(|found| found.kind == FileKind::Symlink))
}
