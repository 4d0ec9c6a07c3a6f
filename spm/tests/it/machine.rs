//! A machine with its own `root_dir`, and things to install on it.

use std::cell::{Cell, RefCell};
use std::fs;
use std::path::PathBuf;

use saltern_core::ModuleKind;
use saltern_core::config::{Config, Role};
use saltern_core::manifest::{self, Builtin};
use saltern_spm::{Allow, Build, Builtins, Console, Install, Installed, Publish, Spm, Task, Trust};
use wasm_encoder::{Component, ComponentExportKind, ComponentExportSection, CustomSection};

pub const YES: Allow = Allow {
    without_asking: true,
    only_showing: false,
    unsigned: true,
    saving_edits: false,
    new_permissions: false,
    config: false,
    hooks: false,
    skipping_hooks: false,
    other_os: false,
};

pub const BUILTINS: Builtins = Builtins {
    modules: &[Builtin {
        name: "cmd",
        kinds: &[ModuleKind::Execution],
        manifest: "{format: 1, name: cmd, permissions: {run: ['...']}}",
        precompiled: &[],
    }],
    is_native_module: |name| name == "pillar",
    formulas: &[],
    salt_version: "3008.2",
    os_family: |_| Ok("Debian".into()),
    // The components here have no code. The cases link real ones, and run hooks.
    link: |_, _| Ok(()),
    run_hook: |_, _| anyhow::bail!("no states can be applied here"),
};

pub struct Machine {
    folder: tempfile::TempDir,
    pub config: Config,
    pub said: RefCell<String>,
    /// The data of the last report.
    pub reported: RefCell<serde_json::Value>,
    /// How many more questions get a yes.
    pub yeses: Cell<usize>,
}

impl Console for Machine {
    fn note(&self, text: &str) {
        self.said.borrow_mut().extend([text, "\n"]);
    }

    fn report(&self, text: &str, data: serde_json::Value) {
        self.note(text.trim_end());
        self.reported.replace(data);
    }

    fn confirm(&self, question: &str) -> bool {
        self.note(question);
        self.yeses.replace(self.yeses.get().saturating_sub(1)) > 0
    }
}

impl Machine {
    /// `settings` go in the minion's config. spm has no file of its own.
    pub fn new(settings: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let minion = format!("root_dir: {}/root\n{settings}", folder.path().display());
        fs::write(folder.path().join("minion"), minion).unwrap();
        let config = Config::load(Role::Spm, Some(folder.path()), Default::default()).unwrap();
        let (said, reported, yeses) = Default::default();
        Self { folder, config, said, reported, yeses }
    }

    pub fn spm(&self) -> Spm<'_> {
        Spm::new(&self.config, BUILTINS, self).unwrap()
    }

    pub fn minion(&self) -> Config {
        Config::load(Role::Minion, Some(self.folder.path()), Default::default()).unwrap()
    }

    pub fn installed(&self) -> Installed {
        saltern_spm::installed(&self.minion()).unwrap()
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.folder.path().join(relative)
    }

    /// Builds a package in `repo/`, and gives the archive's path.
    pub fn build(
        &self,
        name: &str,
        version: &str,
        files: &[(&str, &[u8])],
    ) -> Result<String, String> {
        let source = tempfile::tempdir().unwrap();
        for (path, bytes) in [("FORMULA", formula(name, version).as_bytes())].iter().chain(files) {
            let path = source.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, bytes).unwrap();
        }
        let repo = self.path("repo");
        let (source, out) = (source.path().to_str().unwrap(), Some(&*repo));
        let built = self.spm().build(&Build { source, revision: None, formula: None, out });
        built.map(|path| path.display().to_string()).map_err(|error| format!("{error:#}"))
    }

    /// Builds a package with one state, and with `keys` in its FORMULA.
    pub fn package(&self, name: &str, version: &str, keys: &str) -> String {
        let (formula, state) = (formula(name, version) + keys, format!("{name}/init.sls"));
        let files = [("FORMULA", formula.as_bytes()), (&state, version.as_bytes())];
        self.build(name, version, &files).unwrap()
    }

    /// Signs `repo/`, and trusts it as `team`.
    pub fn publish(&self) {
        let (folder, task) = (&self.path("repo"), Task::Index { force: false });
        let publish = Publish { folder, task, keys: None, root_key: None, valid_for: "90d" };
        let root = self.spm().publish(&publish).unwrap();
        let url = format!("file://{}", folder.display());
        self.spm().add_repo("team", &url, Trust::Root(&root)).unwrap();
    }

    /// The installed packages, as `a 1, b 2`.
    pub fn listed(&self) -> String {
        self.spm().list().unwrap();
        let packages = self.reported.take();
        let word = |package: &serde_json::Value| {
            format!("{} {}", package["name"], package["version"]).replace('"', "")
        };
        packages.as_array().unwrap().iter().map(word).collect::<Vec<_>>().join(", ")
    }

    pub fn install(&self, package: &str, allow: Allow) -> Result<(), String> {
        let request = Install { packages: &[package.into()], repo: None, force: false };
        self.spm().install(&request, allow).map_err(|error| format!("{error:#}"))
    }
}

pub fn formula(name: &str, version: &str) -> String {
    format!("name: {name}\nversion: {version}\nrelease: 1\nsummary: A test\ndescription: A test\n")
}

/// Enough of a component to be inspected.
pub fn component(name: &str, kinds: &[ModuleKind], permissions: &str) -> Vec<u8> {
    let yaml = format!("{{format: 1, name: {name}, permissions: {{{permissions}}}}}");
    let mut exports = ComponentExportSection::new();
    for kind in kinds {
        let name =
            format!("{}/{}@{}", manifest::WIT_PACKAGE, kind.interface(), manifest::WIT_VERSION);
        exports.export(&*name, ComponentExportKind::Instance, 0, None);
    }
    let mut component = Component::new();
    component
        .section(&CustomSection { name: manifest::SECTION.into(), data: yaml.as_bytes().into() });
    component.section(&exports);
    component.finish()
}

#[track_caller]
pub fn assert_refused<T: std::fmt::Debug>(result: Result<T, String>, reason: &str) {
    let error = result.unwrap_err();
    assert!(error.contains(reason), "expected {reason:?} in {error:?}");
}
