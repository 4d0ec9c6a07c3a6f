//! `file.managed`, and the part of it that `file.recurse` applies to each file.

use salt::fs::{self, FileKind, Metadata};
use salt::job;
use salt::prelude::*;
use salt_fetch::Source;

use super::accumulated;
use super::contents::Contents;
use super::install::{Given, Install, Wanted};
use crate::access::{Access, Account, FileMode, Owner};
use crate::content::Content;
use crate::origin::{Fetched, Verification};
use crate::path::Path;
use crate::template::Template;

pub const UNSUPPORTED: &[&str] = &[
    "attrs",
    "selinux",
    "signature",
    "source_hash_sig",
    "ignore_ordering",
    "ignore_whitespace",
    "ignore_comment_characters",
];

/// How a file is made from a source.
#[derive(Arguments)]
pub struct Recipe {
    pub template: Template,
    /// Replaces the content of a file that exists. Otherwise only its owner and mode are managed.
    #[default(true)]
    pub replace: bool,
    /// Creates a file that does not exist.
    #[default(true)]
    pub create: bool,
    pub verification: Verification,
    pub install: Install,
    /// The state's environment, which Saltern supplies.
    #[default("base")]
    pub __env__: String,
    /// Further variables for the template.
    pub extra: Extra,
}

/// Keeps a file's content, owner and mode. A new content appears in one step, with those already set.
///
/// Besides `salt`, `grains`, `pillar`, `opts` and `saltenv`, the template of a source sees `name`,
/// `source`, `user`, `group`, `mode`, `attrs` and any argument that the state does not know.
#[salt::function]
pub fn managed(
    /// The file.
    name: Path,
    /// A `salt://`, `http://`, `https://` or `file://` URL, or a path. Of a list, the first that exists.
    source: Option<Value>,
    contents: Contents,
    owner: Owner,
    /// The mode, or `keep` for that of the source.
    mode: Option<FileMode>,
    recipe: Recipe,
) -> Result<Outcome> {
    let source = source.filter(Value::is_truthy);
    let inline = "'contents', 'contents_pillar', or 'contents_grains'";
    if contents.count() > 0 {
        ensure!(source.is_none(), "'source' cannot be used in combination with {inline}");
        ensure!(
            mode != Some(FileMode::Keep),
            "Mode preservation cannot be used in combination with {inline}"
        );
        ensure!(
            contents.count() == 1,
            "Only one of 'contents', 'contents_pillar', and 'contents_grains' is permitted"
        );
    }
    let name = name.absolute()?;
    let is_secret = contents.is_from_pillar();
    let bytes = contents.into_bytes(name, &recipe.template)?;
    let found = fs::metadata(name)?;
    if let Some(outcome) = recipe.skip(name, found.as_ref())? {
        return Ok(outcome);
    }
    let access = owner.with_mode(mode.and_then(FileMode::exact))?;
    let mut outcome = match (source, bytes) {
        (Some(source), _) => recipe.apply_source(name, &source, access, mode, found.as_ref())?,
        (_, bytes) if found.is_some() && (bytes.is_none() || !recipe.replace) => {
            recipe.install.apply_access(name, &access)?
        }
        (_, bytes) => {
            let given = if bytes.is_some() { Given::Contents } else { Given::Nothing };
            let content = Content::Bytes(bytes.unwrap_or_default());
            recipe
                .install
                .apply(&Wanted { name, content, given, access, is_secret }, found.as_ref())?
        }
    };
    if recipe.extra.0.contains_key("file_mode") {
        let warning = "The 'file_mode' argument will be ignored.  Please use 'mode' instead to set file permissions.";
        outcome.extra.insert("warnings", [warning]);
    }
    Ok(outcome)
}

impl Recipe {
    /// The outcome for a file that is not to be managed at all.
    pub fn skip(&self, name: &str, found: Option<&Metadata>) -> Result<Option<Outcome>> {
        self.extra.refuse(UNSUPPORTED)?;
        let kind = found.map(|found| found.kind);
        if !self.create && kind != Some(FileKind::File) {
            return Ok(Some(Outcome::unchanged(format!(
                "File {name} is not present and is not set for creation"
            ))));
        }
        ensure!(kind != Some(FileKind::Directory), "Specified target {name} is a directory");
        Ok(None)
    }

    pub fn apply_source(
        &self,
        name: &str,
        sources: &Value,
        mut access: Access,
        mode: Option<FileMode>,
        found: Option<&Metadata>,
    ) -> Result<Outcome> {
        if found.is_some() && !self.replace {
            return self.install.apply_access(name, &access);
        }
        let origin = self.verification.choose(sources, name).context("Unable to manage file")?;
        let is_download = matches!(origin.source, Source::Web(_));
        if let Some(checksum) = &origin.checksum
            && is_download
            && found.is_some()
            && self.install.follow_symlinks
            && !self.template.is_wanted()
            && checksum.matches(name)?
        {
            return self.install.apply_access(name, &access);
        }
        let explain = |error| match job::is_dry_run() {
            true => error,
            false => Error::failed(format!("Unable to manage file: {error}")),
        };
        let fetched = origin.fetch().map_err(explain)?;
        let content = self.content(name, &origin.source, &fetched, &access).map_err(explain)?;
        if mode == Some(FileMode::Keep) && !is_download {
            access.mode = Some(Mode(fetched.metadata(&self.__env__)?.mode));
        }
        self.install
            .apply(&Wanted { name, content, given: Given::Source, access, is_secret: false }, found)
    }

    fn content(
        &self,
        name: &str,
        source: &Source,
        fetched: &Fetched,
        access: &Access,
    ) -> Result<Content> {
        let stored = || {
            let size = fetched.metadata(&self.__env__)?.size;
            Ok::<_, Error>(Content::Stored { source: fetched.source.clone(), size })
        };
        if !self.template.is_wanted() {
            return stored();
        }
        let written =
            |account: &Option<Account>| account.as_ref().map(|account| account.written.clone());
        let mut variables = map! {
            "name" => name,
            "source" => source.location(),
            "user" => written(&access.user),
            "group" => written(&access.group),
            "mode" => access.mode,
            "attrs" => (),
        };
        variables.extend(self.extra.0.clone());
        variables
            .extend(accumulated::for_file(name)?.map(|texts| ("accumulator".into(), texts.into())));
        let error = match self.template.render(&fetched.source, variables) {
            Ok(text) => return Ok(Content::Bytes(text.into())),
            Err(error) => error,
        };
        // The source is looked at only now, to keep the usual case short. A folder of templates may
        // hold an image, which is copied as it is.
        let content = stored()?;
        let is_image = content.is_binary()?
            && content.with_bytes(|bytes| Ok(str::from_utf8(bytes).is_err()))?;
        if is_image { Ok(content) } else { Err(error) }
    }
}
