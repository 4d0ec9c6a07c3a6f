use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Mutex;

use nix::unistd::{self, Gid, Uid, User};
use saltern_core::permissions::{Capability, Grants};
use saltern_core::{CallError, lock};

use super::accounts::{existing_user, group_ids};
use super::{Call, Guest, Result, child, rehearsal};
use crate::bindings::Error;
use crate::bindings::wit::accounts::Account;
use crate::bindings::wit::processes::{Command, Environment, Host, Output};

const FIXED_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/// A job's changes to the process's environment. `None` removes a variable.
#[derive(Default)]
pub(crate) struct Variables(pub Mutex<BTreeMap<String, Option<String>>>);

impl Variables {
    fn granted(&self, grants: &Grants) -> BTreeMap<OsString, OsString> {
        let mut variables: BTreeMap<_, _> = std::env::vars_os().collect();
        for (name, value) in lock(&self.0).iter() {
            match value {
                Some(value) => variables.insert(name.into(), value.into()),
                None => variables.remove(&OsString::from(name)),
            };
        }
        variables.retain(|name, _| {
            grants.check_name(Capability::Environment, &name.to_string_lossy()).is_ok()
        });
        variables
    }
}

fn check_variable(name: &str, value: &str) -> Result<()> {
    if name.is_empty() || name.contains(['=', '\0']) || value.contains('\0') {
        return Err(Error::invalid(format!(
            "the environment variable {name:?} has a malformed name or value"
        )));
    }
    Ok(())
}

fn find_program(program: &str, path: &std::ffi::OsStr) -> Option<PathBuf> {
    // A relative folder on PATH would make the program depend on where the minion was started.
    let folders = std::env::split_paths(path).filter(|folder| folder.is_absolute());
    folders.map(|folder| folder.join(program)).find(|candidate| {
        candidate
            .metadata()
            .is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o111 != 0)
    })
}

/// Who a program runs as, where that is not the minion itself.
struct Identity {
    user: Option<User>,
    group: Option<Gid>,
}

impl Identity {
    fn of(command: &Command, Call { grants, scope, .. }: &Call) -> Result<Self> {
        if let Some(user) = &command.user {
            grants.check_name(Capability::RunAs, user)?;
        }
        let find_group = |name: &String| -> Result<Gid> {
            grants.check(&[Capability::RunAs], &"*", &|entry| entry == "*")?;
            let group = Account::parse(name).group()?;
            Ok(group.ok_or_else(|| Error::failed(format!("Group '{name}' is not available")))?.gid)
        };
        Ok(Self {
            user: command
                .user
                .as_deref()
                .or(scope.run_as.as_deref())
                .map(existing_user)
                .transpose()?,
            group: command.group.as_ref().map(find_group).transpose()?,
        })
    }

    fn assume_in(&self, process: &mut std::process::Command, umask: Option<u32>) -> Result<()> {
        let other_user = self.user.as_ref().filter(|user| user.uid != Uid::effective());
        let (uid, gid) =
            (other_user.map(|user| user.uid), self.group.or(other_user.map(|user| user.gid)));
        let groups = other_user.map(group_ids).transpose()?;
        // Without a hook the program can be started by the much cheaper posix_spawn.
        if gid.is_none() && umask.is_none() {
            return Ok(());
        }
        let switch = move || {
            umask.map(|mask| rustix::process::umask(rustix::fs::Mode::from_raw_mode(mask)));
            groups.as_deref().map_or(Ok(()), unistd::setgroups)?;
            gid.map_or(Ok(()), unistd::setgid)?;
            Ok(uid.map_or(Ok(()), unistd::setuid)?)
        };
        // SAFETY: the hook only makes system calls; it does not allocate or lock.
        unsafe { process.pre_exec(switch) };
        Ok(())
    }
}

impl Guest {
    fn environment(
        &self,
        command: &Command,
        user: Option<&User>,
    ) -> Result<BTreeMap<OsString, OsString>> {
        let grants = &self.current()?.grants;
        let mut variables = BTreeMap::new();
        match command.environment {
            Environment::Empty => {}
            Environment::Inherited => variables = self.variables.granted(grants),
            Environment::Fixed => {
                variables
                    .extend([("PATH".into(), FIXED_PATH.into()), ("LC_ALL".into(), "C".into())]);
                let user = user.cloned().map_or_else(
                    || Account::Id(Uid::effective().as_raw()).user(),
                    |user| Ok(Some(user)),
                )?;
                if let Some(User { name, dir, .. }) = user {
                    variables.extend([
                        ("HOME".into(), dir.into()),
                        ("USER".into(), (&name).into()),
                        ("LOGNAME".into(), name.into()),
                    ]);
                }
            }
        }
        for (name, value) in &command.variables {
            check_variable(name, value)?;
            grants.check_name(Capability::Environment, name)?;
            variables.insert(name.into(), value.into());
        }
        Ok(variables)
    }

    /// Checks everything about a command against the module's grants.
    fn prepare(&self, command: &Command) -> Result<std::process::Command> {
        let call = self.current()?;
        call.scope.cancellation.check().map_err(CallError::from)?;
        let (program, arguments) =
            command.argv.split_first().ok_or_else(|| Error::invalid("the command is empty"))?;
        call.grants.check_command(&command.argv, &call.scope)?;
        let identity = Identity::of(command, call)?;
        let variables = self.environment(command, identity.user.as_ref())?;
        let directory = match &command.directory {
            Some(directory) => self.locate_working_directory(directory)?,
            None => "/".into(),
        };
        let path = variables
            .get(std::ffi::OsStr::new("PATH"))
            .map_or(FIXED_PATH.as_ref(), OsString::as_os_str);
        let executable = match program.contains('/') {
            true => Some(directory.join(program)),
            // A rehearsal answers for a program that the machine need not have.
            false => find_program(program, path)
                .or_else(|| rehearsal::which(program).map(|_| Path::new("/usr/bin").join(program))),
        };
        let executable =
            executable.ok_or_else(|| cannot_run(command, rustix::io::Errno::NOENT.into()))?;
        let mut process = std::process::Command::new(executable);
        process.arg0(program).args(arguments).env_clear().envs(&variables).current_dir(directory);
        identity.assume_in(&mut process, command.umask.or(call.scope.umask))?;
        tracing::debug!("module '{}' runs {program}", call.grants.module());
        Ok(process)
    }
}

/// Names the program alone, since its arguments may hold secrets.
fn cannot_run(command: &Command, error: std::io::Error) -> Error {
    let place = command.directory.as_ref().filter(|directory| !Path::new(directory).is_dir());
    let place = place.map(|directory| format!(" in {directory}")).unwrap_or_default();
    Error::io(format_args!("run {}{place}", command.argv[0]), error)
}

impl Host for Guest {
    fn run(&mut self, command: Command) -> Result<Output> {
        let process = self.prepare(&command)?;
        if let Some(output) = rehearsal::run(&command) {
            return output;
        }
        let wanted = command.timeout.map(|seconds| self.timeout(seconds)).transpose()?;
        let bounds = child::Bounds {
            time: self.budget.allow(wanted),
            output_bytes: self.module.limits.reply_bytes(),
            cancellation: self.current()?.scope.cancellation.clone(),
        };
        let output = child::run(process, &command.input, command.merge_errors, &bounds)
            .map_err(|error| cannot_run(&command, error))?;
        if self.module.is_builtin {
            self.memory.make_room_for_output(output.stdout.len() + output.stderr.len());
        }
        Ok(output)
    }

    fn start(&mut self, command: Command) -> Result<u32> {
        let mut process = self.prepare(&command)?;
        let call = self.current()?;
        call.grants
            .check_change(&call.scope, &format_args!("leave {} running", command.argv[0]))?;
        if let Some(output) = rehearsal::run(&command) {
            return Ok(output?.pid);
        }
        process.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
        crate::replaced::forget_all();
        let start = |process: &mut std::process::Command| {
            let mut child = process.spawn()?;
            let pid = child.id();
            // A daemon would otherwise collect a zombie for each.
            std::thread::Builder::new().spawn(move || child.wait()).map(|_| pid)
        };
        start(&mut process).map_err(|error| cannot_run(&command, error))
    }

    fn which(&mut self, program: String) -> Option<String> {
        // With a slash it would tell of files anywhere.
        if self.call.is_none() || program.contains('/') {
            return None;
        }
        rehearsal::which(&program).unwrap_or_else(|| {
            find_program(&program, FIXED_PATH.as_ref()).map(|path| path.to_string_lossy().into())
        })
    }

    fn variables(&mut self) -> Vec<(String, String)> {
        let variables = self.call.iter().flat_map(|call| self.variables.granted(&call.grants));
        variables
            .map(|(name, value)| (name.to_string_lossy().into(), value.to_string_lossy().into()))
            .collect()
    }

    fn set_variable(&mut self, name: String, value: Option<String>) -> Result<()> {
        const MAX_VARIABLES: usize = 1024;
        const MAX_VARIABLE_BYTES: usize = 128 << 10;
        let Call { grants, scope, .. } = self.current()?;
        check_variable(&name, value.as_deref().unwrap_or_default())?;
        grants.check(&[Capability::Environment], &"*", &|entry| entry == "*")?;
        grants.check_change(scope, &format_args!("set the environment variable {name}"))?;
        let mut changes = lock(&self.variables.0);
        if changes.len() >= MAX_VARIABLES
            || name.len() + value.as_ref().map_or(0, String::len) > MAX_VARIABLE_BYTES
        {
            return Err(Error::failed(format!(
                "a job may set {MAX_VARIABLES} environment variables of 128 KiB each"
            )));
        }
        changes.insert(name, value);
        Ok(())
    }
}
