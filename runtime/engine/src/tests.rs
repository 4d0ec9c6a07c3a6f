//! What installed packages may supply. spm refuses these packages, so no command can set them up.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use saltern_core::config::{Config, Role};
use saltern_core::{Arguments, CallError, ModuleKind, Scope};
use saltern_value::{Map, Value, map};
use tempfile::TempDir;

use crate::natives::{self, Natives};
use crate::{Engine, Job, JobSpec, Packages, Surroundings};

/// A job whose state and pillar root is `own`, with the packages `first` and `second`.
fn job(files: &[(&str, &str)], mut options: Map) -> (TempDir, Arc<Job>) {
    let folder = TempDir::new().unwrap();
    for (path, text) in files {
        let path = folder.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let own = map! { "base" => [folder.path().join("own").to_string_lossy()] };
    options.extend(map! { "id" => "web1", "file_roots" => own.clone(), "pillar_roots" => own });
    options.insert("root_dir", folder.path().to_string_lossy());
    let config = Config::load(Role::Minion, Some(folder.path()), options).unwrap();
    let roots: Vec<PathBuf> = ["first", "second"].map(|name| folder.path().join(name)).into();
    let finder = |module: &str| (module == "nginx").then(|| "nginx-formula".to_owned());
    let packages =
        move || Ok(Packages { file_roots: roots.clone(), pillar_roots: roots.clone(), hold: None });
    let surroundings = Surroundings {
        packages: Some(Arc::new(packages)),
        finder: Some(Arc::new(finder)),
        ..Surroundings::default()
    };
    (folder, Engine::new(config, surroundings).unwrap().job(JobSpec::default()).unwrap())
}

fn call(job: &Job, function: &str) -> Result<Value, CallError> {
    job.run(function, Arguments::default()).map(|answer| answer.reply.value)
}

#[test]
fn the_users_files_hide_a_packages() {
    let files = [("own/app/init.sls", ""), ("first/app.sls", ""), ("second/db.sls", "")];
    let (folder, job) = job(&files, Map::new());
    let found = |sls| job.files().find_sls("base", sls).unwrap().unwrap().file().unwrap();
    assert_eq!(found("app"), folder.path().join("own/app/init.sls"));
    assert_eq!(found("db"), folder.path().join("second/db.sls"));
}

#[test]
fn a_package_supplies_no_top_file() {
    let files = [("first/top.sls", "base: {'*': [app]}"), ("first/app.sls", "taken: true")];
    let (_folder, job) = job(&files, Map::new());
    assert!(job.state_top(&Scope::default()).unwrap().is_empty());
    assert_eq!(call(&job, "pillar.raw"), Ok(Map::new().into()));
    assert_eq!(call(&job, "cp.list_states"), Ok(["app"].into()));
}

#[test]
fn a_packages_pillar_is_used_only_by_name() {
    let files = [
        ("own/top.sls", "base: {'*': ['site_*', named]}"),
        ("own/site_a.sls", "own: 1"),
        ("first/site_b.sls", "slipped_in: 1"),
        ("first/named.sls", "named: 1"),
    ];
    let (_folder, job) = job(&files, Map::new());
    assert_eq!(call(&job, "pillar.raw"), Ok(map! { "own" => 1, "named" => 1 }.into()));
}

#[test]
fn a_packages_link_cannot_leave_the_package() {
    let files = [("outside/secret", ""), ("first/file", ""), ("own/file", "")];
    let (folder, job) = job(&files, Map::new());
    for link in ["first/packaged", "own/mine"] {
        std::os::unix::fs::symlink(Path::new("../outside"), folder.path().join(link)).unwrap();
    }
    assert!(job.files().find("base", "mine/secret").unwrap().is_some());
    assert!(job.files().find("base", "packaged/secret").unwrap().is_none());
    assert_eq!(call(&job, "cp.list_master"), Ok(["file", "mine/secret"].into()));
}

#[test]
fn two_packages_share_a_name_only_with_the_operators_leave() {
    let files = [("first/_modules/app.wasm", ""), ("second/_states/app.wasm", "")];
    let refusal = |options| call(&job(&files, options).1, "app.run").unwrap_err().message;
    assert!(refusal(Map::new()).starts_with("two packages have a module named 'app'"));
    // The first one is then loaded, and found to be empty.
    let allowed = refusal(map! { "module_overrides" => ["app"] });
    assert!(allowed.contains("first/_modules/app.wasm: not a WebAssembly component"), "{allowed}");
}

#[test]
fn a_missing_module_names_its_package() {
    assert_eq!(
        call(&job(&[], Map::new()).1, "nginx.status").unwrap_err().message,
        "'nginx.status' is not available.\nhint: `spm install nginx-formula` adds the module nginx"
    );
}

#[test]
fn every_native_is_registered_under_its_own_name_and_kind() {
    let all = Natives::with(None);
    for kind in [ModuleKind::Execution, ModuleKind::State] {
        for native in all.modules(kind).flat_map(|module| all.of_module(kind, module)) {
            let found = all.find(kind, native.name());
            assert!(found.is_some_and(|found| std::ptr::eq(found, native)), "{}", native.name());
            assert_eq!(matches!(native.body, natives::Body::State(_)), kind == ModuleKind::State);
        }
    }
}
