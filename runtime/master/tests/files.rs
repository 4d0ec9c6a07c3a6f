//! A minion's engine joined straight to a file server, with every request in view.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, SystemTime};

use saltern_core::config::{Config, Role};
use saltern_core::{Arguments, CallError, Job as _, Upstream};
use saltern_engine::{Engine, Job, JobSpec, Packages, Surroundings};
use saltern_master::files::{FileServer, Offer};
use saltern_value::{Map, Value, map};
use tempfile::TempDir;

type Hook = Box<dyn FnMut(&str, &Map) -> Result<(), CallError> + Send>;

struct Master {
    folder: TempDir,
    config: Config,
    server: FileServer,
    is_saltern: bool,
    /// Each file request, with its reply.
    log: Mutex<Vec<(String, Map, Value)>>,
    /// Runs before each file request.
    hook: Mutex<Option<Hook>>,
}

impl Upstream for Master {
    fn request(&self, command: &str, fields: Map) -> Result<Value, CallError> {
        if ["_pillar", "_master_opts", "_master_tops"].contains(&command) {
            assert!(self.server.answer("one", command, &fields).is_none());
            return Ok(Map::new().into());
        }
        // No other request is answered while the hook changes a file.
        let mut hook = self.hook.lock().unwrap();
        hook.as_mut().map_or(Ok(()), |hook| hook(command, &fields))?;
        let reply = self.server.answer("one", command, &fields).expect("a file command")?;
        self.log.lock().unwrap().push((command.into(), fields, reply.clone()));
        Ok(reply)
    }

    fn is_saltern(&self) -> bool {
        self.is_saltern
    }
}

fn config(role: Role, root: &Path, mut options: Map) -> Config {
    options.extend(map! { "root_dir" => root.to_str(), "id" => "one" });
    fs::create_dir_all(root).unwrap();
    Config::load(role, Some(root), options).unwrap()
}

impl Master {
    /// Its root is `salt`. The link `installed` names its one package.
    fn new(is_saltern: bool, options: impl FnOnce(&Path) -> Map) -> Arc<Self> {
        let folder = TempDir::new().unwrap();
        let mut all =
            map! { "file_roots" => map! { "base" => [folder.path().join("salt").to_str()] } };
        all.extend(options(folder.path()));
        let config = config(Role::Master, &folder.path().join("master"), all);
        fs::create_dir_all(config.cache_dir()).unwrap();
        let installed = folder.path().join("installed");
        let packages = move || {
            let file_roots = Vec::from_iter(installed.canonicalize());
            Ok(Packages { file_roots, ..Packages::default() })
        };
        let surroundings =
            Surroundings { packages: Some(Arc::new(packages)), ..Default::default() };
        let server = FileServer::new(Engine::new(config.clone(), surroundings).unwrap());
        let (log, hook) = Default::default();
        Arc::new(Self { folder, config, server, is_saltern, log, hook })
    }

    fn plain(is_saltern: bool) -> Arc<Self> {
        Self::new(is_saltern, |_| Map::new())
    }

    fn path(&self, path: &str) -> PathBuf {
        self.folder.path().join(path)
    }

    fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    fn install(&self, package: &str) {
        drop(fs::remove_file(self.path("installed")));
        symlink(package, self.path("installed")).unwrap();
    }

    /// A job of a minion that has just started, and has only its cache from before.
    fn job(self: &Arc<Self>) -> Arc<Job> {
        self.job_through(self.clone())
    }

    fn job_through(&self, upstream: Arc<dyn Upstream>) -> Arc<Job> {
        self.log.lock().unwrap().clear();
        let config = config(Role::Minion, &self.path("minion"), map! { "master" => "127.0.0.1" });
        let surroundings = Surroundings { upstream: Some(upstream), ..Default::default() };
        Engine::new(config, surroundings).unwrap().job(JobSpec::default()).unwrap()
    }

    fn requests(&self) -> usize {
        self.log.lock().unwrap().len()
    }

    fn has_sent(&self, text: &str) -> bool {
        self.log.lock().unwrap().iter().any(|(.., reply)| format!("{reply:?}").contains(text))
    }

    fn before_requests(
        &self,
        hook: impl FnMut(&str, &Map) -> Result<(), CallError> + Send + 'static,
    ) {
        *self.hook.lock().unwrap() = Some(Box::new(hook));
    }

    fn ask(&self, id: &str, command: &str, fields: Map) -> Value {
        self.server.answer(id, command, &fields).unwrap().unwrap()
    }

    fn serve(&self, saltenv: &str, path: &str, offset: i64) -> Value {
        self.ask(
            "one",
            "_serve_file",
            map! { "path" => path, "saltenv" => saltenv, "loc" => offset },
        )
    }
}

fn call(job: &Job, function: &str, arguments: &[&str]) -> Result<Value, CallError> {
    let arguments = Arguments::new(arguments.iter().map(|text| Value::from(*text)), Map::new());
    job.run(function, arguments).map(|answer| answer.reply.value)
}

fn read(job: &Job, path: &str) -> Vec<u8> {
    fs::read(job.source_file("base", path).unwrap().expect("the file is served")).unwrap()
}

/// Twenty formulas, each of which imports from a library and includes a formula of its own.
fn write_formulas(master: &Master) {
    let listed = String::from_iter((0..20).map(|number| format!("    - app{number}\n")));
    master.write("salt/top.sls", format!("base:\n  '*':\n{listed}"));
    master.write("salt/lib/macros.jinja", "{% set word = 'hi' %}");
    for number in 0..20 {
        let state = |name: &str| {
            format!(
                "{name}{number}:\n  file.managed:\n    - source: salt://{name}{number}/files/a.conf\n"
            )
        };
        let start = format!(
            "{{% from 'lib/macros.jinja' import word %}}\n{{% include 'app{number}/no.jinja' ignore missing %}}\n\
             include:\n  - dep{number}\n"
        );
        master.write(&format!("salt/app{number}/init.sls"), start + &state("app"));
        master.write(&format!("salt/dep{number}.sls"), state("dep"));
        for name in ["app", "dep"] {
            master.write(
                &format!("salt/{name}{number}/files/a.conf"),
                format!("content {name}{number}"),
            );
        }
    }
    master.write("salt/app0/files/other.key", "not for this minion");
}

fn run_formulas(job: &Job) {
    let states = call(job, "state.show_highstate", &[]).unwrap();
    assert_eq!(states.as_map().map(|states| states.len()), Some(40), "{states}");
    for id in states.as_map().unwrap().keys() {
        assert!(read(job, &format!("{id}/files/a.conf")).starts_with(b"content"));
    }
}

#[test]
fn a_highstate_takes_three_requests_and_sends_nothing_twice() {
    let master = Master::plain(true);
    write_formulas(&master);
    run_formulas(&master.job());
    assert_eq!(master.requests(), 3);
    assert!(master.has_sent("content dep7") && !master.has_sent("not for this minion"));

    run_formulas(&master.job());
    assert_eq!(master.requests(), 3);
    assert!(!master.has_sent("content") && !master.has_sent("file.managed"));

    master.write("salt/dep7/files/a.conf", "content DEP7");
    master.write("salt/dep9/files/a.conf", "content DEP9");
    run_formulas(&master.job());
    assert_eq!(master.requests(), 4);
    assert!(master.has_sent("content DEP9") && !master.has_sent("content dep"));
}

#[test]
fn a_stock_master_is_asked_nothing_twice() {
    let master = Master::plain(false);
    write_formulas(&master);
    let job = master.job();
    run_formulas(&job);
    run_formulas(&job);
    let log = master.log.lock().unwrap();
    let asked: std::collections::BTreeSet<_> =
        log.iter().map(|(command, fields, _)| format!("{command} {fields:?}")).collect();
    assert_eq!(asked.len(), log.len());
    assert!(log.iter().all(|(command, ..)| !command.starts_with("_files_")));
}

#[test]
fn a_large_folder_comes_in_batches_and_burdens_no_other_job() {
    let master = Master::plain(true);
    master.write("salt/site/init.sls", "a: test.nop");
    (0..3000)
        .for_each(|number| master.write(&format!("salt/site/many/f{number}"), number.to_string()));
    call(&master.job(), "state.show_sls", &["site"]).unwrap();
    assert!(master.requests() == 1 && !master.has_sent("f29"));

    let job = master.job();
    let entries = job.list_sources("base", "site/many").unwrap();
    assert_eq!(entries.len(), 3000);
    for entry in entries {
        assert_eq!(read(&job, &format!("site/many/{}", entry.path)), entry.path.as_bytes()[1..]);
    }
    assert_eq!(master.requests(), 2);
}

#[test]
fn sources_and_recursed_folders_share_one_request() {
    let master = Master::plain(true);
    let states = "a: {file.managed: [source: 'salt://a']}\n\
                  b: {file.recurse: [source: 'salt://b']}\nc: {file.recurse: [source: 'salt://c']}";
    for (path, text) in [("site.sls", states), ("a", "1"), ("b/in", "2"), ("c/deep/in", "3")] {
        master.write(&format!("salt/{path}"), text);
    }
    for is_folder_first in [true, false] {
        let job = master.job();
        call(&job, "state.show_sls", &["site"]).unwrap();
        if !is_folder_first {
            read(&job, "a");
        }
        assert_eq!(["c", "b"].map(|name| job.list_sources("base", name).unwrap().len()), [2, 1]);
        assert_eq!(["a", "b/in", "c/deep/in"].map(|path| read(&job, path)).concat(), b"123");
        assert_eq!(master.requests(), 2);
    }
}

/// Answers no request that `is_counted` until `together` of them are under way.
struct Turnstile {
    master: Arc<Master>,
    is_counted: fn(&str) -> bool,
    together: usize,
    count: (Mutex<usize>, Condvar),
}

impl Upstream for Turnstile {
    fn request(&self, command: &str, fields: Map) -> Result<Value, CallError> {
        if (self.is_counted)(command) {
            let (count, has_grown) = &self.count;
            *count.lock().unwrap() += 1;
            has_grown.notify_all();
            let (patience, is_early) = (Duration::from_secs(60), |n: &mut _| *n < self.together);
            let waited = has_grown.wait_timeout_while(count.lock().unwrap(), patience, is_early);
            assert!(!waited.unwrap().1.timed_out(), "{command} waits for its answer alone");
        }
        self.master.request(command, fields)
    }

    fn is_saltern(&self) -> bool {
        true
    }
}

#[test]
fn requests_that_need_not_wait_for_each_other_share_a_round_trip() {
    let master = Master::plain(true);
    let through = |together, is_counted| {
        let (master, count) = (master.clone(), Default::default());
        Arc::new(Turnstile { master, is_counted, together, count })
    };
    write_formulas(&master);
    // The options, the pillar and the top file.
    let start = through(3, |_| true);
    call(&master.job_through(start.clone()), "state.show_highstate", &[]).unwrap();
    assert_eq!(*start.count.0.lock().unwrap(), 4);

    for size in [2 << 20, (5 << 20) + 1] {
        let content = Vec::from_iter((0..size).map(|at| (at % 251) as u8));
        master.write("salt/large", &content);
        let pieces = through(2, |command| command == "_serve_file");
        assert!(read(&master.job_through(pieces), "large") == content);
    }
}

#[test]
fn a_job_that_reads_no_file_asks_for_none() {
    let master = Master::plain(true);
    let job = master.job();
    call(&job, "grains.get", &["os"]).unwrap();
    assert!(!job.has_function("grains.nothing"));
    assert_eq!(master.requests(), 0);
}

#[test]
fn a_lost_master_is_not_a_missing_file() {
    for is_saltern in [true, false] {
        let master = Master::plain(is_saltern);
        master.before_requests(|_, _| Err(CallError::failed("no answer")));
        let calls: [(&str, &[&str]); 7] = [
            ("sys.list_modules", &[]),
            ("slsutil.file_exists", &["a"]),
            ("slsutil.dir_exists", &["a"]),
            ("cp.list_master", &[]),
            ("defaults.get", &["a:b"]),
            ("custom.function", &[]),
            ("saltutil.sync_all", &[]),
        ];
        for (function, arguments) in calls {
            let error = call(&master.job(), function, arguments).unwrap_err();
            assert_eq!(error.message, "cannot get files from the master: no answer", "{function}");
        }
        for template in ["{{ 'custom.function' in salt }}", "{% include 'a' ignore missing %}"] {
            let arguments = Arguments::new([], map! { "string" => template });
            let error = master.job().run("slsutil.renderer", arguments).unwrap_err();
            assert!(error.message.contains("no answer"), "{template}: {error}");
        }
    }
}

#[test]
fn what_the_master_cannot_read_is_not_absent() {
    // Root reads anything. This changes only the user of this thread, and nothing unless it is root.
    nix::unistd::setfsuid(65534.into());
    let master = Master::new(true, |top| {
        let roots = ["salt", "second"].map(|name| Value::from(top.join(name).to_str()));
        map! { "file_roots" => map! { "base" => roots }, "file_ignore_glob" => "open/lost+found" }
    });
    for path in ["salt/shut/in/a", "second/shut/in/a", "salt/open/lost+found/a", "salt/open/secret"]
    {
        master.write(path, path);
    }
    master.write("salt/linked/a", "");
    symlink("../shut/in", master.path("salt/linked/in")).unwrap();
    let set_modes = |mode| {
        for path in ["salt/shut", "salt/open/lost+found", "salt/open/secret"] {
            fs::set_permissions(master.path(path), PermissionsExt::from_mode(mode)).unwrap();
        }
    };
    set_modes(0);
    let job = master.job();
    let errors = [
        job.source_file("base", "shut/in/a").err(),
        job.source_file("base", "open/secret").err(),
        job.list_sources("base", "shut/in").err(),
        job.list_sources("base", "linked").err(),
        call(&job, "slsutil.dir_exists", &["shut/in"]).err(),
    ];
    for error in errors.map(|error| error.unwrap().message) {
        assert!(error.starts_with("the master cannot read") && error.contains("denied"), "{error}");
    }
    assert_eq!(job.list_sources("base", "open").unwrap().len(), 1);
    assert_eq!(read(&job, "linked/a"), b"");

    assert_eq!(master.ask("one", "_file_list", map! { "prefix" => "shut/" }), Value::Null);
    assert_ne!(master.ask("one", "_file_hash", map! { "path" => "shut/in/a" }), "");
    assert_eq!(master.serve("base", "open/secret", 4)["data"], "broken off");
    set_modes(0o700);
}

#[test]
fn a_module_that_was_out_of_reach_is_not_then_missing() {
    let master = Master::plain(true);
    master.before_requests(|_, _| Err(CallError::failed("no answer")));
    let job = master.job();
    for _ in 0..2 {
        let arguments = Arguments::new([], map! { "string" => "{{ 'custom.function' in salt }}" });
        let error = job.run("slsutil.renderer", arguments).unwrap_err();
        assert!(error.message.contains("no answer"), "{error}");
    }
}

#[test]
fn a_file_that_is_listed_can_be_read() {
    let master = Master::plain(true);
    master.write("salt/site/init.sls", "a: test.nop");
    master.write("salt/site/tree/old", "");
    let job = master.job();
    call(&job, "state.show_sls", &["site"]).unwrap();
    master.write("salt/site/tree/sub/new", "new");
    assert_eq!(job.list_sources("base", "site/tree").unwrap().len(), 3);
    assert_eq!(read(&job, "site/tree/sub/new"), b"new");
}

#[test]
fn an_edit_on_the_way_reaches_no_other_template() {
    let master = Master::plain(true);
    for (path, text) in [("salt/a", "same"), ("salt/b", "same")] {
        master.write(path, text);
    }
    let file = master.path("salt/a");
    master.write("minion/var/cache/salt/minion/sources/v1/swept", "");
    master.before_requests(move |_, fields| {
        if fields["content"].is_truthy() {
            fs::write(&file, "edited").unwrap();
        }
        Ok(())
    });
    let arguments = map! { "string" => "{% include 'a' %} {% include 'b' %}" };
    let answer = master.job().run("slsutil.renderer", Arguments::new([], arguments)).unwrap();
    assert_eq!(answer.reply.value, "edited same");
}

#[test]
fn a_file_that_changes_on_the_way_arrives_whole_or_not_at_all() {
    const SIZE: usize = 5 << 20;
    for is_saltern in [true, false] {
        let master = Master::plain(is_saltern);
        let change_up_to = |last: u8| {
            let (file, mut byte) = (master.path("salt/large"), 0);
            master.write("salt/large", vec![0; SIZE]);
            master.before_requests(move |_, fields| {
                if fields["loc"].is_truthy() && byte < last {
                    byte += 1;
                    fs::write(&file, vec![byte; SIZE]).unwrap();
                }
                Ok(())
            });
        };
        change_up_to(1);
        assert!(read(&master.job(), "large") == vec![1; SIZE]);
        fs::remove_dir_all(master.path("minion")).unwrap();
        change_up_to(u8::MAX);
        let error = master.job().source_file("base", "large").unwrap_err();
        assert!(error.message.starts_with("salt://large keeps changing"), "{error}");
    }
}

#[test]
fn a_stock_minion_gets_no_piece_of_a_second_version() {
    let master = Master::new(true, |_| map! { "file_buffer_size" => 4 });
    let data = |offset| master.serve("base", "a", offset)["data"].clone();
    master.write("salt/a", "1111");
    assert_eq!(data(0), Value::Bytes(b"1111".into()));
    master.write("salt/a", "22222222");
    assert_eq!(data(4), Value::Bytes(Vec::new()));
    assert_eq!(data(0), Value::Bytes(b"2222".into()));
    master.write("salt/a", "333333333");
    let broken = master.serve("base", "a", 4);
    assert!(broken["gzip"].is_truthy() && broken["data"] == "broken off");
}

#[test]
fn a_job_keeps_the_packages_that_it_began_with() {
    for is_saltern in [true, false] {
        let master = Master::plain(is_saltern);
        for (path, text) in [("old/a", "old"), ("old/b", "old"), ("new/a", "new"), ("new/b", "new")]
        {
            master.write(path, text);
        }
        master.install("old");
        let job = master.job();
        job.master_options().unwrap();
        assert_eq!(read(&job, "a"), b"old");
        master.install("new");
        assert_eq!(read(&job, "b"), b"old");
        master.server.job_ended("one");
        assert_eq!(read(&master.job(), "b"), b"new");
    }
}

#[test]
fn a_package_is_still_a_package_on_the_minion() {
    let master = Master::plain(true);
    master.write("package/app.sls", "theirs: test.nop");
    master.write("package/more.sls", "base: {'*': [app]}");
    master.write("salt/app/init.sls", "own: test.nop");
    master.write("salt/top.sls", "include: [more]");
    master.install("package");
    assert!(call(&master.job(), "state.show_sls", &["app"]).unwrap().get("own").is_some());
    assert_eq!(master.serve("base", "app.sls", 0)["dest"], "");
    let refusal = call(&master.job(), "state.show_top", &[]).unwrap().to_string();
    assert!(refusal.contains("which does not exist"), "{refusal}");
}

#[test]
fn nothing_outside_the_roots_and_nothing_of_the_masters_own_is_served() {
    let master = Master::new(true, |top| {
        let roots = |path: &str| Value::from([top.join(path).to_str()]);
        map! { "file_roots" => map! {
            "base" => roots("salt"),
            "wide" => roots("master"),
            "pushed" => roots("master/var/cache/salt/master/minions"),
            "__env__" => roots("master/etc/__env__"),
        }, "pillar_roots" => map! { "base" => roots("master/etc/pillar") } }
    });
    let key = "master/etc/salt/pki/master/master.pem";
    for path in [key, "master/master", "master/var/cache/salt/master/jobs.db", "outside"] {
        master.write(path, "secret");
    }
    master.write("master/etc/pillar/all.sls", "secret");
    master.write("salt/open", "open");
    master.write("master/var/cache/salt/master/minions/open", "open");
    symlink(master.path(key), master.path("salt/key")).unwrap();
    symlink(master.path("master/var"), master.path("salt/var")).unwrap();
    let outside = master.path("outside");
    let refused = [
        ("base", "../outside"),
        ("base", outside.to_str().unwrap()),
        ("base", "key"),
        ("base", "var/cache/salt/master/jobs.db"),
        ("wide", "master"),
        ("wide", "etc/salt/pki/master/master.pem"),
        ("../..", "outside"),
        ("pillar", "all.sls"),
        ("base", "outside?saltenv=../.."),
        ("salt/pki/master/minions", "../master.pem"),
        ("salt/pki/master", "master.pem"),
    ];
    for (saltenv, path) in refused {
        assert_eq!(master.serve(saltenv, path, 0)["dest"], "", "{saltenv} {path}");
        let fields = map! { "files" => [[saltenv, path]], "content" => true, "known" => Value::List(vec![]) };
        let reply = master.ask("one", "_files_look", fields);
        assert!(!reply.to_string().contains("secret") && !reply.to_string().contains("'jobs.db"));
    }
    let list = |saltenv: &str| master.ask("one", "_file_list", map! { "saltenv" => saltenv });
    assert_eq!([list("base"), list("pushed")], [Value::from(["open"]), Value::from(["open"])]);
    assert_eq!(list("wide"), Value::from(["etc/pillar/all.sls"]));
    let found = master.ask("one", "_file_find", map! { "path" => "open" });
    assert_eq!(found["path"], "salt://open");
}

#[test]
fn no_name_of_an_environment_leads_to_pillar() {
    // The file root and the pillar root, a pillar file, the request for it, and an environment's folder.
    let layouts = [
        ("srv/__env__", "srv/dev/pillar", "srv/dev/pillar/a", ("dev", "pillar/a"), "srv/dev"),
        ("srv/__env__", "srv/pillar/__env__", "srv/pillar/x/a", ("pillar", "x/a"), "srv/dev"),
        ("srv/__env__", "srv/pillar/__env__", "srv/pillar/x/a", ("pillar/x", "a"), "srv/dev"),
        ("__env__/salt", "__env__/pillar", "dev/pillar/salt/a", ("dev/pillar", "a"), "dev/salt"),
    ];
    for (files, pillar, secret, (saltenv, path), dev) in layouts {
        let master = Master::new(true, |top| {
            let roots = |path: &str| map! { "__env__" => [top.join(path).to_str()] };
            map! { "file_roots" => roots(files), "pillar_roots" => roots(pillar) }
        });
        master.write(secret, "secret");
        master.write(&format!("{dev}/open"), "open");
        assert_eq!(master.serve(saltenv, path, 0)["dest"], "", "{secret}");
        let listing = master.ask("one", "_file_list", map! { "saltenv" => saltenv });
        assert!(!listing.one_or_many().contains(&path.into()), "{listing}");
        assert_eq!(master.serve("dev", "open", 0)["dest"], "open", "{secret}");
    }
}

#[test]
fn the_cache_is_private_keeps_modes_and_mends_itself() {
    let master = Master::plain(true);
    master.write("salt/a", "same");
    master.write("salt/b", "same");
    fs::set_permissions(master.path("salt/a"), PermissionsExt::from_mode(0o640)).unwrap();
    fs::set_permissions(master.path("salt/b"), PermissionsExt::from_mode(0o755)).unwrap();
    let job = master.job();
    let [a, b] = ["a", "b"].map(|path| job.source_file("base", path).unwrap().unwrap());
    let mode = |path: &Path| path.metadata().unwrap().mode() & 0o777;
    assert_eq!([mode(&a), mode(&b), mode(a.parent().unwrap())], [0o640, 0o755, 0o700]);

    fs::write(&a, "torn").unwrap();
    assert_eq!(read(&master.job(), "a"), b"same");

    let long_ago = SystemTime::now() - Duration::from_secs(31 * 24 * 60 * 60);
    for path in [&b, &a.with_file_name("swept")] {
        fs::File::open(path).unwrap().set_modified(long_ago).unwrap();
    }
    master.write("salt/c", "new");
    read(&master.job(), "c");
    assert!(a.exists() && !b.exists());
}

#[test]
fn old_versions_of_a_large_file_do_not_pile_up() {
    let master = Master::plain(true);
    let fetch = |byte| {
        master.write("salt/large", vec![byte; 1 << 20]);
        master.job().source_file("base", "large").unwrap().unwrap()
    };
    assert_eq!([1, 2, 3].map(fetch).map(|copy| copy.exists()), [false, true, true]);
}

#[test]
fn old_versions_of_small_files_are_bounded() {
    let master = Master::plain(true);
    master.write("salt/a", "");
    let folder = master.job().source_file("base", "a").unwrap().unwrap().with_file_name("");
    let leave = |name: &str, size: u64, hours: u64| {
        let file = fs::File::create(folder.join(name)).unwrap();
        file.set_len(size).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(hours * 60 * 60)).unwrap();
    };
    (0..70).for_each(|number| leave(&number.to_string(), 512 << 10, 49 + number));
    leave("swept", 0, 25);
    master.write("salt/a", "edited");
    read(&master.job(), "a");
    assert_eq!(["0", "63", "64"].map(|name| folder.join(name).exists()), [true, true, false]);
}

#[test]
fn a_pushed_file_appears_whole_and_only_in_its_minions_folder() {
    let push = |master: &Master, id, path: &[&str], offset: usize, size: usize| {
        let (path, data) = (Value::from(path.to_vec()), "x".repeat(4096));
        let fields = map! { "path" => path, "loc" => offset, "size" => size, "data" => data };
        master.ask(id, "_file_recv", fields).is_truthy()
    };
    assert!(!push(&Master::plain(true), "one", &["a"], 0, 4096));
    let master = Master::new(true, |_| map! { "file_recv" => true, "file_recv_max_size" => 1 });
    let paths: [&[&str]; 5] = [&[], &["..", "a"], &["/a"], &["a/../../b"], &[""]];
    assert!(paths.iter().all(|path| !push(&master, "one", path, 0, 4096)));
    assert!(!push(&master, "..", &["a"], 0, 4096) && !push(&master, "one", &["a"], 0, 2 << 20));
    assert!(!master.config.cache_dir().join("minions").exists());

    let file = master.config.cache_dir().join("minions/one/files/etc/a");
    assert!(push(&master, "one", &["etc", "a"], 0, 8192) && !file.exists());
    assert!(!push(&master, "one", &["etc", "a"], 5000, 8192));
    assert!(push(&master, "one", &["etc", "a"], 4096, 8192));
    assert_eq!(file.metadata().map(|it| (it.len(), it.mode() & 0o777)).unwrap(), (8192, 0o600));
}

#[test]
fn an_offer_reaches_its_targets_while_it_is_open() {
    let master = Master::plain(true);
    master.write("note", "for one");
    let mut offer = Offer::open(&master.config, &["one".into()]).unwrap();
    let url = offer.add(&master.path("note")).unwrap();
    let path = url.strip_prefix("salt://").unwrap();
    let is_served = |id| master.ask(id, "_file_hash", map! { "path" => path }).is_truthy();
    assert!(is_served("one") && !is_served("two"));
    let job = master.job();
    let copy = job.source_file("base", path).unwrap().unwrap();
    assert_eq!(fs::read(&copy).unwrap(), b"for one");
    drop((offer, job));
    assert!(!is_served("one") && !copy.exists());
}
