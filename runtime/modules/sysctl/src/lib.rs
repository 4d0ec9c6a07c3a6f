//! Kernel parameters, in the running kernel and in the file that sets them at boot.

use salt::prelude::*;
use salt::process::Command;
use salt::{fs, job};
use salt_linefile::{Edit, LineFile, check_line, check_word};

salt::execution_module!(assign, default_config, get, persist, show);
salt::state_module!(present);

/// The file that keeps parameters when no other is named.
#[salt::function]
fn default_config() -> Result<String> {
    let has_systemd = fs::is_directory("/run/systemd/system")?;
    Ok(if has_systemd { "/etc/sysctl.d/99-salt.conf" } else { "/etc/sysctl.conf" }.into())
}

/// Every parameter of the running kernel, or of a file.
#[salt::function]
fn show(
    /// The file to read. A missing one gives an empty list.
    config_file: Option<Value>,
) -> Result<Value> {
    let mut parameters = Map::new();
    if let Some(path) = config_file.filter(Value::is_truthy) {
        let file = LineFile::open(&path.to_string())?;
        if !file.exists() {
            return Ok(Value::List(Vec::new()));
        }
        for line in file.lines() {
            if let Some((name, value)) = setting(&line) {
                parameters.insert(name, value);
            }
        }
    } else {
        // Some parameters cannot be read even by root, so the status says nothing.
        let listing = Command::new(["sysctl", "-a"]).output()?.stdout_text();
        parameters = listing.lines().filter_map(|line| line.split_once(" = ")).collect();
    }
    Ok(parameters.into())
}

/// A parameter's value in the running kernel.
#[salt::function]
fn get(
    /// The parameter, such as `net.ipv4.ip_forward`.
    name: String,
) -> Result<Reply> {
    check_name(&name)?;
    let output = Command::new(["sysctl", "-n", &name]).merge_errors(true).output()?;
    Ok(Reply::new(output.stdout_text().trim_end()).with_retcode(output.status))
}

/// Sets a parameter in the running kernel.
#[salt::function]
fn assign(
    /// The parameter.
    name: String,
    /// Its value.
    value: String,
) -> Result<Map> {
    check_name(&name)?;
    check_line("value", &value)?;
    ensure!(fs::exists(&format!("/proc/sys/{}", path_of(&name)))?, "sysctl {name} does not exist");
    let output = Command::new(["sysctl", "-w", &format!("{name}={value}")]).output()?;
    // Some versions complain of a refused value and still exit with 0.
    let is_set = output.succeeded() && output.stderr.is_empty();
    ensure!(is_set, "sysctl -w failed: {}", output.complaint());
    Ok(map! { name => value })
}

/// Sets a parameter in the running kernel and in a file. Answers `Updated` or `Already set`.
#[salt::function]
fn persist(
    /// The parameter.
    name: String,
    /// Its value.
    value: String,
    /// The file, if not that of `sysctl.default_config`.
    config: Option<String>,
) -> Result<String> {
    let plan = Plan::new(&name, &value, config)?;
    if plan.is_done() {
        return Ok("Already set".into());
    }
    plan.carry_out()?;
    Ok("Updated".into())
}

/// Keeps a parameter at a value, now and after a reboot.
#[salt::function]
fn present(
    /// The parameter, such as `net.ipv4.ip_forward`.
    name: String,
    /// Its value.
    value: Value,
    /// The file that sets it at boot, if not that of `sysctl.default_config`.
    config: Option<String>,
) -> Result<Outcome> {
    let text = String::from_value(value.clone()).context("the argument 'value'")?;
    let failure = format!("Failed to set {name} to {text}");
    let plan = Plan::new(&name, &text, config).context(&failure)?;
    if plan.is_done() {
        return Ok(Outcome::unchanged(format!("Sysctl value {name} = {text} is already set")));
    }
    let would = match (plan.is_listed, plan.is_live) {
        (true, _) => format!("Sysctl option {name} would be changed to {text}"),
        (false, false) => format!("Sysctl option {name} set to be changed to {text}"),
        (false, true) => format!(
            "Sysctl value is currently set on the running system but not in a config file. \
             Sysctl option {name} set to be changed to {text} in config file."
        ),
    };
    Change::new(if job::is_dry_run() {
        Map::new()
    } else {
        map! { &name => value }
    })
    .would(would)
    .did(format!("Updated sysctl value {name} = {text}"))
    .apply(|| plan.carry_out().context(&failure))
}

/// What it takes to give a parameter a lasting value.
struct Plan<'a> {
    name: &'a str,
    value: &'a str,
    /// As it should be.
    file: LineFile,
    is_listed: bool,
    is_stored: bool,
    is_live: bool,
}

impl<'a> Plan<'a> {
    fn new(name: &'a str, value: &'a str, config: Option<String>) -> Result<Self> {
        check_line("value", value)?;
        let is_wanted = |other: &str| other.split_whitespace().eq(value.split_whitespace());
        let live = get(name.into())?;
        let is_live = live.retcode == 0 && is_wanted(&live.value.to_string());

        let mut file = LineFile::open(&config.map_or_else(default_config, Ok)?)?;
        let (path, mut is_listed) = (path_of(name), false);
        let was_wrong = file.edit(|line| match setting(line) {
            // A leading `-` only says that a failure at boot is harmless.
            Some((key, old)) if path_of(key.trim_start_matches('-')) == path => {
                is_listed = true;
                if is_wanted(old) { Edit::Keep } else { Edit::Replace(format!("{key} = {value}")) }
            }
            _ => Edit::Keep,
        });
        if !file.exists() {
            file.push("#\n# Kernel sysctl configuration\n#");
        }
        if !is_listed {
            file.push(&format!("{name} = {value}"));
        }
        Ok(Self { name, value, file, is_listed, is_stored: is_listed && !was_wrong, is_live })
    }

    fn is_done(&self) -> bool {
        self.is_live && self.is_stored
    }

    /// The kernel comes first, so that a value it refuses is never stored.
    fn carry_out(&self) -> Result<()> {
        if !self.is_live {
            assign(self.name.into(), self.value.into())?;
        }
        self.file.save()
    }
}

fn setting(line: &str) -> Option<(&str, &str)> {
    let (name, value) = line.split_once('=').filter(|_| !line.starts_with(['#', ';']))?;
    Some((name.trim(), value.trim()))
}

/// Under /proc/sys. In a dotted name, `/` stands for a dot, as in `net.ipv4.conf.eth0/10.forwarding`.
fn path_of(name: &str) -> String {
    if name.matches(['.', '/']).next() == Some("/") {
        return name.into();
    }
    name.split('.').map(|part| part.replace('/', ".")).collect::<Vec<_>>().join("/")
}

fn check_name(name: &str) -> Result<()> {
    check_word("sysctl name", name)?;
    let is_plain = !name.contains('=') && path_of(name).split('/').all(|part| part != "..");
    ensure!(is_plain, "{name:?} is not a valid sysctl name");
    Ok(())
}
