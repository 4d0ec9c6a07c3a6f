//! `salt-extend run`: builds a module and calls one function, once or after every edit.

use std::path::PathBuf;
use std::sync::Once;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use saltern_builtins::MODULES;
use saltern_core::{ModuleKind, Reply};
use saltern_extend::{
    Action, DRIVERS, Invocation, Setting, Snapshot, Workbench, kind_named, kind_word,
};
use saltern_sandbox::Device;
use saltern_value::Map;

use crate::logging::ConsoleLog;
use crate::output::{self, Look, Outputter};

#[derive(Args)]
#[group(skip)]
pub struct Options {
    folder: PathBuf,
    /// With or without the module's name. A resource module also has `discover`.
    function: String,
    /// As for salt-call. A state needs name=NAME, and takes test=True.
    #[arg(allow_negative_numbers = true)]
    arguments: Vec<String>,
    /// Call it again whenever a file of the folder changes
    #[arg(long)]
    watch: bool,
    /// Which function is meant, where two kinds have one of that name
    #[arg(long, value_parser = kind_named)]
    kind: Option<ModuleKind>,
    /// The pillar, as a mapping
    #[arg(long, value_name = "YAML", value_parser = mapping, default_value = "{}")]
    pillar: Map,
    /// Grains to put over this machine's, as a mapping
    #[arg(long, value_name = "YAML", value_parser = mapping, default_value = "{}")]
    grains: Map,
    /// For a driver: the id of the device, or the provider's name [default: the module's name]
    #[arg(long, value_name = "ID")]
    device: Option<String>,
    /// For a driver: the settings of the device, or for `discover`, as a mapping
    #[arg(long, value_name = "YAML", value_parser = mapping)]
    settings: Option<Map>,
    /// How to print the result
    #[arg(long, value_enum, default_value = "nested")]
    out: Outputter,
    #[command(flatten)]
    log: ConsoleLog,
}

fn mapping(yaml: &str) -> Result<Map> {
    saltern_yaml::load(yaml)?
        .as_map()
        .cloned()
        .context("it must be a mapping, such as '{key: value}'")
}

impl Options {
    pub fn run(&self) -> Result<()> {
        let logging = Once::new();
        if !self.watch {
            return self.call(&logging);
        }
        ensure!(self.folder.is_dir(), "{} is not a folder", self.folder.display());
        loop {
            // Taken first, so that an edit during the build is not missed.
            let snapshot = Snapshot::of(&self.folder);
            self.call(&logging).unwrap_or_else(|error| super::complain(&error));
            eprintln!("Watching {}. Ctrl-C ends this.", self.folder.display());
            snapshot.wait_for_change();
        }
    }

    fn call(&self, logging: &Once) -> Result<()> {
        let mut bench = Workbench::new(&saltern_extend::build(&self.folder)?, MODULES)?;
        let mut started = Ok(());
        logging.call_once(|| started = self.log.start(bench.config()));
        started?;
        let setting = Setting {
            pillar: self.pillar.clone(),
            grains: self.grains.clone(),
            config: Map::new(),
        };
        let mut actions = self.actions(&bench)?.into_iter();
        let reply = actions
            .try_fold(Reply::default(), |_, action| anyhow::Ok(bench.perform(action, &setting)??));
        let left = bench.perform(Action::Disconnect, &setting);
        let reply = reply?;
        let look =
            Look { opts: bench.config().opts(), is_colored: false, has_failed: reply.retcode != 0 };
        output::say(output::format(self.out, &reply.value, &look).trim_end());
        left??;
        ensure!(
            reply.retcode == 0,
            "{} ended with the return code {}",
            self.function,
            reply.retcode
        );
        Ok(())
    }

    fn actions(&self, bench: &Workbench) -> Result<Vec<Action>> {
        let name = &bench.module().manifest().name;
        let kind = self.kind_of(bench)?;
        let invocation = Invocation::new(&self.function_of(name, kind), &self.arguments);
        let settings = self.settings.clone().unwrap_or_default();
        ensure!(
            DRIVERS.contains(&kind) || self.device.is_none() && self.settings.is_none(),
            "--device and --settings are for a proxy, resource or cloud module"
        );
        Ok(match kind {
            ModuleKind::Execution => vec![Action::Run(invocation)],
            ModuleKind::State => vec![Action::Apply(invocation)],
            ModuleKind::Runner => vec![Action::Runner(invocation)],
            ModuleKind::Resource if self.function == "discover" => {
                ensure!(self.arguments.is_empty(), "discover takes --settings, and no arguments");
                vec![Action::Discover { settings }]
            }
            ModuleKind::Proxy | ModuleKind::Resource | ModuleKind::Cloud => vec![
                Action::Connect {
                    device: Device { id: self.device.as_ref().unwrap_or(name).clone(), settings },
                    kind: Some(kind),
                },
                Action::Operate { invocation, dry_run: false },
            ],
        })
    }

    /// The function as it is called. A cloud's operations belong to no module.
    fn function_of(&self, module: &str, kind: ModuleKind) -> String {
        match (kind, self.function.split_once('.')) {
            (ModuleKind::Cloud, Some((first, own))) if first == module => own.into(),
            (ModuleKind::Cloud, _) | (_, Some(_)) => self.function.clone(),
            _ => format!("{module}.{}", self.function),
        }
    }

    /// The one kind of the module that has the function.
    fn kind_of(&self, bench: &Workbench) -> Result<ModuleKind> {
        let module = bench.module();
        let name = &module.manifest().name;
        let mut kinds = module.kinds().to_vec();
        if let Some(wanted) = self.kind {
            ensure!(kinds.contains(&wanted), "{name} has no {} functions", wanted.name());
            kinds = vec![wanted];
        }
        let function = self.function_of(name, ModuleKind::Execution);
        let (mut having, mut known) = (Vec::new(), Vec::new());
        for &kind in kinds.iter().filter(|kind| !DRIVERS.contains(kind)) {
            for own in module.functions(kind)? {
                known.push(own.name.as_str());
                having.extend((function == format!("{name}.{}", own.name)).then_some(kind));
            }
        }
        // A driver that lacks the operation says so itself.
        let lacks = |kind: &ModuleKind| {
            let (own, wanted) = (module.functions(*kind), self.function_of(name, *kind));
            !own.is_ok_and(|own| own.iter().any(|own| own.name == wanted))
        };
        let drivers = DRIVERS.into_iter().filter(|kind| kinds.contains(kind));
        match (&having[..], drivers.min_by_key(lacks)) {
            (&[kind], _) | (&[], Some(kind)) => Ok(kind),
            ([], None) => {
                bail!("there is no function {function}\nhint: {name} has {}", known.join(", "))
            }
            _ => bail!(
                "{function} is of more than one kind\nhint: add --kind {}",
                Vec::from_iter(having.into_iter().map(kind_word)).join(" or --kind ")
            ),
        }
    }
}
