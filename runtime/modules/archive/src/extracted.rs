//! The state `archive.extracted`.

use std::collections::BTreeSet;

use salt::fs::{self, Attributes};
use salt::prelude::*;
use salt::{Verdict, job};
use salt_fetch::Source;

use crate::archive::{Archive, Format, Kind};
use crate::listing::{Listing, Trim};
use crate::options::Options;
use crate::origin::{self, Origin};
use crate::ownership::Ownership;
use crate::plan::{Plan, Survey, is_within};
use crate::write;

#[derive(Arguments)]
pub struct Wanted {
    /// The directory to extract into.
    name: String,
    /// The archive's URL or path, or several of which the first that exists is taken.
    source: Value,
    /// The hash that the archive must have, or the URL of a list of hashes.
    source_hash: Option<String>,
    /// The archive's name in the list of hashes.
    source_hash_name: Option<String>,
    /// Extracts again when `source_hash` has changed.
    source_hash_update: bool,
    /// With `source_hash_update`, neither fetches nor looks while `source_hash` stays the same.
    skip_files_list_verify: bool,
    /// Takes an archive from the web without checking its hash.
    skip_verify: bool,
    /// The password of a zip.
    password: Option<String>,
    /// Options as `tar` or `unzip` takes them, such as `--strip-components=1` or `--exclude=docs`.
    options: Option<String>,
    /// Not used: the archive itself tells how it is compressed.
    _list_options: Option<String>,
    /// Removes whatever is in a member's way and is of another kind.
    force: bool,
    /// Extracts even if every member is there.
    overwrite: bool,
    /// Before extracting, removes the archive's top-level files and directories.
    clean: bool,
    /// Before extracting, removes the whole of `name`.
    clean_parent: bool,
    /// The owner of what is extracted.
    user: Option<String>,
    /// The group of what is extracted.
    group: Option<String>,
    /// Does nothing if this path exists.
    if_missing: Option<String>,
    /// Lists only this many of the extracted files, or 100 for true.
    trim_output: Trim,
    /// Not used: no program is needed.
    _use_cmd_unzip: bool,
    /// Gives a zip's members the modes that it holds.
    #[default(true)]
    extract_perms: bool,
    /// Refuses an archive that is not all in one directory.
    #[default(true)]
    enforce_toplevel: bool,
    /// The only path below `name` that `user` and `group` apply to.
    enforce_ownership_on: Option<String>,
    /// The default comes from the source's file name.
    archive_format: Option<Format>,
    /// Trusts the server's ETag in place of a hash.
    use_etag: bool,
    /// False removes the cached archive afterwards.
    keep_source: Option<bool>,
    /// Another name for `keep_source`.
    keep: Option<bool>,
    /// The environment of the running state.
    __env__: Option<String>,
}

/// Extracts a tar (plain, gzip, bzip2, xz, lzma or zstd) or a zip, unless all its members are there.
///
/// An archive with a member that would land outside `name` is refused whole.
#[salt::function]
pub fn extracted(wanted: Wanted, extra: Extra) -> Result<Outcome> {
    extra.refuse(&["signature", "source_hash_sig", "runas", "template"])?;
    wanted.validate()?;
    if let Some(path) = &wanted.if_missing
        && fs::exists(path)?
    {
        return Ok(Outcome::unchanged(format!("Path {path} exists")));
    }
    let ownership = Ownership::resolve(wanted.user.as_deref(), wanted.group.as_deref())?;
    let origin = wanted.origin()?;
    let source = &origin.source;
    let format = wanted.archive_format.or_else(|| Format::guess(source.file_name())).context(
        "Could not guess archive_format from the value of the 'source' argument\n\
         hint: set archive_format to tar or zip",
    )?;
    let password = wanted.password.as_deref().filter(|password| !password.is_empty());
    ensure!(
        password.is_none() || format == Format::Zip,
        "The 'password' argument is only supported for zip archives"
    );
    let mut options = Options::parse(wanted.options.as_deref().unwrap_or_default(), format)?;
    if format == Format::Zip {
        options.drops_modes = !wanted.extract_perms;
        options.excluded = crate::sources::items(&extra.0["excludes"])?;
    }

    let is_as_recorded = origin.is_as_recorded(&wanted.destination())?;
    if wanted.skip_files_list_verify && is_as_recorded == Some(true) {
        return Ok(Outcome::unchanged(format!(
            "Archive {source} existing source sum is the same as the expected one and \
             skip_files_list_verify argument was set to True. Extraction is not needed"
        )));
    }
    if job::is_dry_run() && !origin.is_local() {
        return Ok(Outcome::new(
            Verdict::Pending,
            format!(
                "Archive {source} would be cached (if necessary) and checked to discover if \
                 extraction is needed"
            ),
        ));
    }
    let is_verified = origin.checksum.is_some() || wanted.skip_verify || wanted.use_etag;
    ensure!(
        is_verified || !matches!(source, Source::Web(_)),
        "Unable to verify upstream hash of source file {source}, please set source_hash or set \
         skip_verify to True"
    );

    let copy = origin.fetch()?;
    let archive = Archive { path: &copy, format, password };
    let plan = (archive.members())
        .and_then(|members| Plan::new(&wanted.name, members, &options))
        .context(format_args!("Cannot extract {source}"))?;
    ensure!(!plan.placed.is_empty(), "No files were extracted from {source}");
    let extraction = Extraction { wanted: &wanted, source, archive, options, plan, ownership };
    extraction.check_top_level()?;
    let mut outcome = extraction.run(wanted.source_hash_update && is_as_recorded == Some(false))?;
    if wanted.source_hash_update && wanted.source_hash.is_none() {
        let warning = "The 'source_hash_update' argument is ignored when 'source_hash' is not also specified.";
        outcome.extra.insert("warnings", [warning]);
    }
    if !job::is_dry_run() && outcome.verdict == Verdict::Succeeded {
        if wanted.source_hash_update && is_as_recorded != Some(true) {
            origin.record(&wanted.destination())?;
        }
        if wanted.keep_source.or(wanted.keep) == Some(false) {
            origin.discard(&copy)?;
        }
    }
    Ok(outcome)
}

impl Wanted {
    fn destination(&self) -> String {
        format!("{}/", self.name.trim_end_matches('/'))
    }

    fn validate(&self) -> Result<()> {
        let name = &self.name;
        ensure!(
            !(self.skip_files_list_verify && self.skip_verify),
            "Only one of \"skip_files_list_verify\" and \"skip_verify\" can be set to True"
        );
        ensure!(
            !(self.clean && self.clean_parent),
            "Only one of 'clean' and 'clean_parent' can be set to True"
        );
        ensure!(name.starts_with('/'), "{name} is not an absolute path");
        ensure!(!fs::is_file(name)?, "{name} exists and is not a directory");
        ensure!(
            !self.clean_parent || fs::real_path(name)? != "/",
            "'clean_parent' would remove the root directory"
        );
        let paths = [
            ("if_missing", &self.if_missing),
            ("enforce_ownership_on", &self.enforce_ownership_on),
        ];
        for (argument, path) in paths {
            let is_absolute = path.as_ref().is_none_or(|path| path.starts_with('/'));
            ensure!(is_absolute, "Value for '{argument}' is not an absolute path");
        }
        self.owned_path().map(drop)
    }

    /// Where `enforce_ownership_on` leads at present.
    fn owned_path(&self) -> Result<Option<String>> {
        let Some(path) = &self.enforce_ownership_on else { return Ok(None) };
        let path = fs::real_path(path)?;
        ensure!(
            is_within(&path, &fs::real_path(&self.name)?),
            "Value for 'enforce_ownership_on' must be within {}",
            self.destination()
        );
        Ok(Some(path))
    }

    fn origin(&self) -> Result<Origin> {
        // The usual environment goes without saying, in messages too.
        let saltenv = self.__env__.as_deref().filter(|saltenv| *saltenv != "base");
        let (url, own_hash) = origin::choose(&self.source, saltenv)?;
        let hash = own_hash.as_deref().or(self.source_hash.as_deref());
        let hash = hash.filter(|_| !self.skip_verify);
        Origin::new(&url, hash, self.source_hash_name.as_deref(), saltenv, self.use_etag)
    }
}

struct Extraction<'a> {
    wanted: &'a Wanted,
    source: &'a Source,
    archive: Archive<'a>,
    options: Options,
    plan: Plan,
    ownership: Ownership,
}

impl Extraction<'_> {
    fn check_top_level(&self) -> Result<()> {
        let (format, destination) = (self.archive.format, self.wanted.destination());
        let members = self.plan.placed.iter().map(|item| &item.member);
        ensure!(
            !self.wanted.enforce_toplevel
                || Listing::new(members, format, self.options.strip_components)
                    .has_one_top_directory(),
            "Archive does not have a single top-level directory\n\
             hint: set 'enforce_toplevel' to False to let it spread over {destination}"
        );
        Ok(())
    }

    fn run(&self, has_new_hash: bool) -> Result<Outcome> {
        let Self { wanted, source, plan, .. } = self;
        let destination = wanted.destination();
        let Survey { lacks_some, obstacles } = plan.survey()?;
        ensure!(
            obstacles.is_empty() || wanted.force || wanted.clean || wanted.clean_parent,
            "These paths in {destination} are of another type than in the archive: {}\n\
             hint: set 'force' to True to remove them before extracting",
            Vec::from_iter(obstacles).join(", ")
        );
        let reason = if lacks_some {
            ", due to absence of one or more files/dirs"
        } else if wanted.overwrite || !obstacles.is_empty() {
            ""
        } else if has_new_hash {
            ", due to source_hash update"
        } else {
            return self.already_present();
        };
        let doomed = match wanted.clean || wanted.clean_parent {
            true => plan.top_level(),
            false => obstacles.iter().map(String::as_str).collect(),
        };
        (plan.check_existing_links(&doomed))
            .and_then(|()| self.archive.check_content())
            .and_then(|()| self.check_archive_survives(&doomed))
            .context(format_args!("Cannot extract {source}"))?;
        let cleaning = if wanted.clean { ", after cleaning destination path(s)" } else { "" };
        let trimmed = (wanted.trim_output.0)
            .map(|count| format!(". Output was trimmed to {count} number of lines"))
            .unwrap_or_default();
        Change::new(Map::new())
            .would(format!(
                "Archive {source} would be extracted to {destination}{cleaning}{reason}"
            ))
            .did(format!("{source} extracted to {destination}{reason}{trimmed}"))
            .apply_with(|outcome| {
                // What was removed before a failure is still reported.
                if let Err(error) = self.replace(&doomed, &mut outcome.changes) {
                    outcome.verdict = Verdict::Failed;
                    outcome.comment = format!("Extracting {source} failed: {error}");
                }
                Ok(())
            })
    }

    fn check_archive_survives(&self, doomed: &BTreeSet<&str>) -> Result<()> {
        let archive = fs::real_path(self.archive.path)?;
        let everything = self.wanted.clean_parent.then_some("");
        for path in doomed.iter().copied().chain(everything).map(|path| self.plan.absolute(path)) {
            ensure!(!is_within(&archive, &path), "removing {path} would remove the archive too");
        }
        Ok(())
    }

    fn already_present(&self) -> Result<Outcome> {
        const PRESENT: &str = "All files in archive are already present";
        if !self.enforce_ownership()? {
            return Ok(Outcome::unchanged(PRESENT));
        }
        Change::new(map! { "updated ownership" => true })
            .would(format!(
                "{PRESENT}. Ownership would be updated on one or more files/directories."
            ))
            .did(PRESENT)
            .apply(|| Ok(()))
    }

    fn replace(&self, doomed: &BTreeSet<&str>, changes: &mut Map) -> Result<()> {
        let Self { wanted, plan, .. } = self;
        let destination = wanted.destination();
        if wanted.clean_parent && fs::exists(&plan.root)? {
            fs::remove_tree(&plan.root)?;
            let note = format!("Directory {destination} was removed prior to the extraction");
            changes.insert("removed", note);
        }
        let (directories, mut removed) = (plan.directories(), Vec::new());
        for path in doomed {
            if fs::symlink_metadata(&plan.absolute(path))?.is_some() {
                fs::remove_tree(&plan.absolute(path))?;
                let slash = if directories.contains(path) { "/" } else { "" };
                removed.push(format!("{destination}{path}{slash}"));
            }
        }
        if !removed.is_empty() {
            changes.insert("removed", removed);
        }
        let is_new = !fs::exists(&plan.root)?;
        let owner = Attributes { uid: self.ownership.uid, ..Attributes::KEEP };
        write::extract(&self.archive, plan, &self.options, owner)?;
        if is_new {
            changes.insert("directories_created", [destination]);
        }
        changes.insert("extracted_files", self.extracted_names());
        if self.enforce_ownership()? {
            changes.insert("updated ownership", true);
        }
        Ok(())
    }

    /// Salt shows a tar's directories with a `/` only if it was given options.
    fn extracted_names(&self) -> Vec<String> {
        let names = self.plan.placed.iter().map(|item| item.member.name.as_str());
        let trim = self.wanted.trim_output;
        match (self.archive.format, &self.wanted.options) {
            (Format::Zip, _) => trim.cut_and_say_so(names.map(Into::into).collect()),
            (_, Some(_)) => trim.cut(names.map(Into::into).collect()),
            (_, None) => trim.cut(names.map(|name| name.trim_end_matches('/').into()).collect()),
        }
    }

    fn enforce_ownership(&self) -> Result<bool> {
        let Self { plan, ownership, .. } = self;
        if !ownership.is_given() {
            return Ok(false);
        }
        if let Some(path) = self.wanted.owned_path()? {
            ensure!(fs::exists(&path)?, "{path}, which 'enforce_ownership_on' names, is missing");
            return ownership.enforce(&path, true);
        }
        let holds_destination = (plan.placed.iter())
            .any(|item| item.path.is_empty() && item.member.kind == Kind::Directory);
        let mut differs = holds_destination && ownership.enforce(&plan.root, false)?;
        for path in plan.top_level() {
            differs |= ownership.enforce(&plan.absolute(path), true)?;
        }
        Ok(differs)
    }
}
