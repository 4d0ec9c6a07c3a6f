//! Writes a new module's folder.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::io::ErrorKind;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use saltern_core::ModuleKind;
use saltern_core::manifest::{self, Builtin, check_module_name};
use walkdir::WalkDir;

use crate::carried;
use crate::languages::{LANGUAGES, Language, Project};

/// A module that is to be written.
pub struct Scaffold<'a> {
    pub kind: ModuleKind,
    pub name: &'a str,
    pub language: &'a dyn Language,
    pub description: Option<&'a str>,
    /// The user's folder, whose files are laid over the carried ones.
    pub template: Option<&'a Path>,
}

struct File {
    content: Vec<u8>,
    is_executable: bool,
}

/// A kind as the command line and the templates name it.
pub fn kind_word(kind: ModuleKind) -> &'static str {
    if kind == ModuleKind::Execution { "module" } else { kind.name() }
}

pub fn kind_named(word: &str) -> Result<ModuleKind> {
    let found = ModuleKind::ALL.into_iter().find(|kind| kind_word(*kind) == word);
    found.with_context(|| {
        format!("'{word}' is not one of {}", ModuleKind::ALL.map(kind_word).join(", "))
    })
}

/// Refuses a name that Salt could not call, or that the language could not build.
pub fn check_name(name: &str, language: &dyn Language, builtins: &[Builtin]) -> Result<()> {
    check_module_name(name).map_err(|reason| anyhow!(reason))?;
    ensure!(
        saltern_yaml::load(name).is_ok_and(|value| value == name),
        "YAML would not read '{name}' as a name; choose another"
    );
    ensure!(
        !builtins.iter().any(|builtin| builtin.name == name)
            && !saltern_engine::is_native_module(name)
            && !saltern_master::runners::extension().modules.iter().any(|native| native.1 == name),
        "'{name}' is the name of a built-in module; choose another"
    );
    language.check_name(name)
}

impl Scaffold<'_> {
    /// Makes the folder `name` in `parent`, with a module that builds and passes its tests. That
    /// folder must not exist, and an error leaves none.
    pub fn write(&self, parent: &Path, builtins: &[Builtin]) -> Result<PathBuf> {
        check_name(self.name, self.language, builtins)?;
        ensure!(
            !self.description.is_some_and(|text| text.contains(char::is_control)),
            "the description must be one line of text"
        );
        let files = self.files()?;
        let folder = parent.join(self.name);
        match fs::create_dir_all(parent).and_then(|()| fs::create_dir(&folder)) {
            Err(error)
                if error.kind() == ErrorKind::AlreadyExists
                    && folder.symlink_metadata().is_ok() =>
            {
                bail!(
                    "{} exists, and is left as it is\nhint: choose another name, or another place with -o",
                    folder.display()
                )
            }
            other => other.with_context(|| format!("cannot create {}", folder.display()))?,
        }
        let fill = || {
            for (path, File { content, is_executable }) in files {
                carried::write(&folder.join(&path), content)?;
                if is_executable {
                    let mode = folder.join(&path).metadata()?.permissions().mode();
                    let mode = Permissions::from_mode(mode | (mode & 0o444) >> 2);
                    fs::set_permissions(folder.join(&path), mode)?;
                }
            }
            self.language.prepare(&Project { folder: &folder.canonicalize()? })
        };
        fill().inspect_err(|_| drop(fs::remove_dir_all(&folder)))?;
        Ok(folder)
    }

    fn files(&self) -> Result<BTreeMap<String, File>> {
        let (kind, language) = (kind_word(self.kind), self.language.name());
        let layers = ["common", kind, &format!("{language}/common"), &format!("{language}/{kind}")];
        let mut files = Vec::new();
        for layer in layers {
            for (path, text) in carried::below(&format!("extend-templates/{layer}/")) {
                files.push((path.into(), File { content: text.into(), is_executable: false }));
            }
        }
        if let Some(template) = self.template {
            let own = read_template(template, &layers)
                .with_context(|| format!("cannot use the template {}", template.display()))?;
            files.extend(own);
        }
        Ok(files.into_iter().map(|(path, file)| self.filled(&path, file)).collect())
    }

    fn filled(&self, path: &str, mut file: File) -> (String, File) {
        // The ending keeps cargo and git from acting on a template.
        let path = path.strip_suffix(".in").unwrap_or(path).replace("{{name}}", self.name);
        let Ok(text) = str::from_utf8(&file.content) else { return (path, file) };
        let usual = format!("The {} module", self.name);
        let mut text = (text.replace("{{name}}", self.name))
            .replace("{{kind}}", kind_word(self.kind))
            .replace("{{folder}}", self.kind.folder())
            .replace("{{description}}", self.description.unwrap_or(&usual));
        if let Some(description) = self.description
            && [manifest::FILE_NAME, "FORMULA"].contains(&&path[..])
        {
            let quoted = description.replace('\'', "''");
            let described = |line: &str| match line.split_once(": ") {
                Some((key @ ("summary" | "description"), _)) => format!("{key}: '{quoted}'\n"),
                _ => line.into(),
            };
            text = text.split_inclusive('\n').map(described).collect();
        }
        file.content = text.into();
        (path, file)
    }
}

/// A template is in layers, as the carried ones are, or else is all one.
fn read_template(template: &Path, layers: &[&str]) -> Result<Vec<(String, File)>> {
    ensure!(template.metadata()?.is_dir(), "it is not a folder");
    let known =
        [["common"].as_slice(), &ModuleKind::ALL.map(kind_word), &LANGUAGES.map(Language::name)];
    let is_layered = known.concat().iter().any(|layer| template.join(layer).is_dir());
    let folders = if is_layered { layers } else { &[""] }.iter().map(|layer| template.join(layer));
    let mut files = Vec::new();
    for folder in folders.filter(|folder| folder.is_dir()) {
        let entries = WalkDir::new(&folder).follow_links(true).into_iter();
        for entry in entries.filter_entry(|entry| entry.file_name() != ".git") {
            let entry = entry?;
            if entry.file_type().is_file() {
                let path = entry.path().strip_prefix(&folder)?.to_string_lossy().into();
                let is_executable = entry.metadata()?.permissions().mode() & 0o100 != 0;
                files.push((path, File { content: fs::read(entry.path())?, is_executable }));
            }
        }
    }
    ensure!(
        !files.is_empty(),
        "it has no files for this module\nhint: put them in {}",
        layers.join("/, ") + "/"
    );
    Ok(files)
}
