//! A new module, from the command line or from questions.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use saltern_builtins::MODULES;
use saltern_core::ModuleKind;
use saltern_extend::languages::{self, LANGUAGES, Language};
use saltern_extend::{Scaffold, check_name, kind_named, kind_word};
use walkdir::WalkDir;

const USUAL_LANGUAGE: &str = "rust";

/// After the kind as a command.
#[derive(Args)]
pub struct Named {
    name: String,
    #[command(flatten)]
    details: Details,
}

/// With no command, as Salt's own salt-extend is called.
#[derive(Args, Default, PartialEq)]
pub struct Unnamed {
    /// The kind of a new module: module, state, runner, proxy, resource or cloud
    #[arg(short, long, value_name = "KIND")]
    extension: Option<String>,
    /// Its name
    #[arg(short, long)]
    name: Option<String>,
    #[command(flatten)]
    details: Details,
}

#[derive(Args, Default, PartialEq)]
struct Details {
    /// Its language: rust, python, js, go or c [default: rust]
    #[arg(long)]
    lang: Option<String>,
    /// One line on what it is for
    #[arg(short, long, value_name = "TEXT")]
    description: Option<String>,
    /// Where its folder is made [default: .]
    #[arg(short, long, alias = "salt-directory", value_name = "DIR")]
    output: Option<PathBuf>,
    /// A folder of your own files to lay over the scaffold
    #[arg(long, value_name = "DIR")]
    template: Option<PathBuf>,
    /// Make its folder in a new temporary one, whatever -o says
    #[arg(long)]
    no_merge: bool,
    /// Name each file that is written
    #[arg(long)]
    debug: bool,
}

impl Named {
    pub fn write(self, kind: ModuleKind) -> Result<()> {
        self.details.write(kind, &self.name)
    }
}

impl Unnamed {
    pub fn write(self) -> Result<()> {
        let Self { extension, name, mut details } = self;
        let kind = extension.as_deref().map(kind_named).transpose()?;
        if let (Some(kind), Some(name)) = (kind, &name) {
            return details.write(kind, name);
        }
        ensure!(
            io::stdin().is_terminal(),
            "there is no terminal to ask for the module's kind and name\n\
             hint: run `salt-extend module NAME`, or see `salt-extend --help`"
        );
        let kinds = ModuleKind::ALL.map(kind_word).join(", ");
        let kind =
            kind.map_or_else(|| ask(&format!("Kind ({kinds})"), "module", kind_named), Ok)?;
        if details.lang.is_none() {
            let question = format!("Language ({})", LANGUAGES.map(Language::name).join(", "));
            details.lang = Some(ask(&question, USUAL_LANGUAGE, languages::named)?.name().into());
        }
        let language = details.language()?;
        let read_name = |name: &str| check_name(name, language, MODULES).map(|()| name.to_owned());
        let name = name.map_or_else(|| ask("Name", "", read_name), Ok)?;
        if details.description.is_none() {
            details.description = Some(ask("Description", "", |text| Ok(text.to_owned()))?);
        }
        details.write(kind, &name)
    }
}

impl Details {
    fn language(&self) -> Result<&'static dyn Language> {
        languages::named(self.lang.as_deref().unwrap_or(USUAL_LANGUAGE))
    }

    fn write(&self, kind: ModuleKind, name: &str) -> Result<()> {
        let language = self.language()?;
        let description =
            self.description.as_deref().map(str::trim).filter(|text| !text.is_empty());
        let scaffold =
            Scaffold { kind, name, language, description, template: self.template.as_deref() };
        let folder = if self.no_merge {
            let temporary = tempfile::Builder::new().prefix("salt-extend-").tempdir()?;
            scaffold.write(temporary.path(), MODULES).inspect(|_| drop(temporary.keep()))?
        } else {
            scaffold.write(&self.output.clone().unwrap_or_default(), MODULES)?
        };
        if self.debug {
            let entries = WalkDir::new(&folder).sort_by_file_name().into_iter().flatten();
            for file in entries.filter(|entry| entry.file_type().is_file()) {
                eprintln!("{}", file.path().display());
            }
        }
        let (folder, source) = (folder.to_string_lossy(), language.source_of(kind));
        let word = shlex::try_quote(&folder)?;
        eprintln!("Wrote {folder}/. Edit {folder}/{source}, then run: salt-extend test {word}");
        Ok(())
    }
}

/// Asks until `read` takes the answer.
fn ask<T>(question: &str, usual: &str, read: impl Fn(&str) -> Result<T>) -> Result<T> {
    loop {
        match usual {
            "" => eprint!("{question}: "),
            _ => eprint!("{question} [{usual}]: "),
        }
        let mut line = String::new();
        ensure!(
            io::stdin().read_line(&mut line)? > 0,
            "there was no answer, so nothing was written"
        );
        match read(Some(line.trim()).filter(|answer| !answer.is_empty()).unwrap_or(usual)) {
            Ok(answer) => return Ok(answer),
            Err(error) => super::complain(&error),
        }
    }
}
