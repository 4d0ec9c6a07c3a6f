//! The languages that a module can be written in. Each has one file, which knows its toolchain.
//!
//! A language's SDK is `sdk/LANG`, and its scaffolds are `extend-templates/LANG/{common,KIND}`, laid
//! over `extend-templates/{common,KIND}`. The program carries both: see [`crate::carried`].

mod c;
mod go;
mod js;
mod other;
mod python;
mod rust;

use std::path::Path;

use anyhow::{Context, Result, bail};
use saltern_core::ModuleKind;

use crate::toolchain::Missing;

pub const LANGUAGES: [&dyn Language; 5] = [&rust::Rust, &python::Python, &js::Js, &go::Go, &c::C];

/// A module's folder.
pub struct Project<'a> {
    /// Absolute.
    pub folder: &'a Path,
}

pub trait Language: Sync {
    /// As `--lang` takes it, and as its folders in `sdk/` and `extend-templates/` are named.
    fn name(&self) -> &'static str;

    /// The file of a scaffold that its author edits.
    fn main_source(&self) -> &'static str;

    /// [`Self::main_source`], for a language that has a file for each kind.
    fn source_of(&self, _kind: ModuleKind) -> String {
        self.main_source().into()
    }

    fn is_language_of(&self, project: &Project) -> bool {
        project.folder.join(self.main_source()).is_file()
    }

    /// Refuses a name that Salt could call but that a scaffold could not be built with.
    fn check_name(&self, _name: &str) -> Result<()> {
        Ok(())
    }

    /// Lays the SDK into the project, for editors too, after scaffolding and before each build.
    /// It needs no toolchain.
    fn prepare(&self, project: &Project) -> Result<()>;

    /// Finds the toolchain, and names it with its version in one line. An error says what to install.
    fn toolchain(&self, missing: Missing) -> Result<String>;

    /// Gives a component, or a core module with its WIT embedded (see [`crate::component`]), without
    /// the manifest. It installs a missing toolchain. The compiler's messages go to standard error.
    fn compile(&self, project: &Project) -> Result<Vec<u8>>;
}

pub fn named(name: &str) -> Result<&'static dyn Language> {
    let name = match name.to_lowercase().as_str() {
        "javascript" => "js".to_owned(),
        other => other.to_owned(),
    };
    LANGUAGES.into_iter().find(|language| language.name() == name).with_context(|| {
        format!("'{name}' is not one of {}", LANGUAGES.map(Language::name).join(", "))
    })
}

pub(crate) fn of(project: &Project) -> Result<&'static dyn Language> {
    let mut all = LANGUAGES.to_vec();
    all.push(&other::Other);
    let found = Vec::from_iter(all.iter().copied().filter(|one| one.is_language_of(project)));
    match found[..] {
        [language] => Ok(language),
        [] => bail!(
            "{} has no source\nhint: a module starts in one of {}",
            project.folder.display(),
            Vec::from_iter(all.iter().map(|language| language.main_source())).join(", ")
        ),
        [first, second, ..] => bail!(
            "{} has source in both {} and {}\nhint: a module is written in one language",
            project.folder.display(),
            first.name(),
            second.name()
        ),
    }
}
