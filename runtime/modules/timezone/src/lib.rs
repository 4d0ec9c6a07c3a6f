//! The time zone and the hardware clock: through `timedatectl` where it is installed, else in files.

use salt::prelude::*;
use salt::process::{self, Command};
use salt::{fs, job};
use salt_linefile::{Edit, LineFile, check_word};

salt::execution_module!(
    get_hwclock,
    get_offset,
    get_zone,
    get_zonecode,
    set_hwclock,
    set_zone,
    zone_compare
);
salt::state_module!(system);

const ZONES: &str = "/usr/share/zoneinfo";
const LOCALTIME: &str = "/etc/localtime";
const ADJTIME: &str = "/etc/adjtime";
const DEBIAN_ZONE: &str = "/etc/timezone";
const DEBIAN_CLOCK: &str = "/etc/default/rcS";
const RED_HAT_ZONE: &str = "/etc/sysconfig/clock";

salt::choice! {
    enum Clock { Utc = "UTC", Local = "localtime" }
}

fn has_timedatectl() -> bool {
    process::which("timedatectl").is_some()
}

/// The first word that `timedatectl` shows after a label.
fn reported(label: &str) -> Result<String> {
    let output = Command::new(["timedatectl"]).output()?;
    ensure!(output.succeeded(), "timedatectl failed: {}", output.complaint());
    let status = output.stdout_text();
    let word = status.lines().find_map(|line| {
        line.trim().strip_prefix(label)?.strip_prefix(':')?.split_whitespace().next()
    });
    word.map(String::from).context(format_args!("timedatectl does not show '{label}'"))
}

/// The time zone, such as `Europe/Berlin`.
#[salt::function]
fn get_zone() -> Result<String> {
    if has_timedatectl() {
        return reported("Time zone");
    }
    // The link is what programs go by; the other files only describe it.
    if fs::symlink_metadata(LOCALTIME)?.is_some_and(|found| found.kind == fs::FileKind::Symlink)
        && let Some((_, zone)) = fs::read_link(LOCALTIME)?.split_once("/zoneinfo/")
    {
        return Ok(zone.into());
    }
    let debian = LineFile::open(DEBIAN_ZONE)?;
    let named = debian.lines().find(|line| !line.is_empty() && !line.starts_with('#'));
    match named {
        Some(zone) => Ok(zone.into()),
        None => LineFile::open(RED_HAT_ZONE)?.variable("ZONE").context("Unable to get timezone"),
    }
}

/// The time zone's abbreviation, such as `CET`.
#[salt::function]
fn get_zonecode() -> Result<String> {
    Ok(Command::new(["date", "+%Z"]).run()?.trim().into())
}

/// The offset from UTC, such as `+0100`.
#[salt::function]
fn get_offset() -> Result<String> {
    Ok(Command::new(["date", "+%z"]).run()?.trim().into())
}

fn zone_path(zone: &str) -> Result<String> {
    check_word("time zone", zone)?;
    let path = format!("{ZONES}/{zone}");
    let is_zone = zone.split('/').all(|part| !matches!(part, "" | "." | ".."))
        && fs::is_file(&path)?
        && fs::read(&path)?.starts_with(b"TZif");
    ensure!(
        is_zone,
        "Zone does not exist: {path}\nhint: check the name, and that tzdata is installed"
    );
    Ok(path)
}

/// Sets the time zone. Running programs may keep the old one until they restart.
#[salt::function]
fn set_zone(
    /// The zone, such as `Europe/Berlin`.
    timezone: String,
) -> Result<bool> {
    let path = zone_path(&timezone)?;
    if !(has_timedatectl()
        && Command::new(["timedatectl", "set-timezone", &timezone]).succeeds()?)
    {
        fs::create_symlink(LOCALTIME, &path)?;
    }
    if job::grain::<String>("os_family")? == "Debian" {
        fs::write(DEBIAN_ZONE, format!("{timezone}\n"))?;
    }
    update_variable(RED_HAT_ZONE, "ZONE", &format!("\"{timezone}\""))?;
    Ok(true)
}

/// Keeps an older system's setting true, where there is one.
fn update_variable(path: &str, name: &str, value: &str) -> Result<()> {
    let mut file = LineFile::open(path)?;
    if file.variable(name).is_some() {
        file.set_variable(name, value);
    }
    file.save()
}

/// Whether the machine is in a time zone.
#[salt::function]
fn zone_compare(
    /// The zone.
    timezone: String,
) -> Result<bool> {
    match get_zone() {
        Ok(current) => Ok(current == timezone),
        Err(_) => Ok(Some(fs::read(&zone_path(&timezone)?)?) == fs::read_if_exists(LOCALTIME)?),
    }
}

fn hardware_clock() -> Result<Option<Clock>> {
    let clock = |is_local| Some(if is_local { Clock::Local } else { Clock::Utc });
    if has_timedatectl() {
        return Ok(clock(reported("RTC in local TZ")? == "yes"));
    }
    if let Some(is_utc) = LineFile::open(DEBIAN_CLOCK)?.variable("UTC") {
        return Ok(clock(!is_utc.eq_ignore_ascii_case("yes")));
    }
    let adjtime = LineFile::open(ADJTIME)?;
    if !adjtime.exists() && fs::symlink_metadata("/dev/rtc")?.is_none() {
        return Ok(None);
    }
    Ok(clock(adjtime.lines().any(|line| line == "LOCAL")))
}

/// What the hardware clock keeps: `UTC` or `localtime`. Null if there is none.
#[salt::function]
fn get_hwclock() -> Result<Option<String>> {
    Ok(hardware_clock()?.map(|clock| clock.to_string()))
}

/// Sets what the hardware clock keeps.
#[salt::function]
fn set_hwclock(
    /// `UTC` or `localtime`.
    clock: Clock,
) -> Result<bool> {
    let is_local = clock == Clock::Local;
    if has_timedatectl() {
        Command::new(["timedatectl", "set-local-rtc", &is_local.to_string()]).run()?;
        return Ok(true);
    }
    update_variable(DEBIAN_CLOCK, "UTC", if is_local { "no" } else { "yes" })?;
    // The mode is the third line, after the drift and the time of the last calibration.
    let mut adjtime = LineFile::open(ADJTIME)?;
    let mut places = 0..;
    adjtime.edit(|_| if places.next() < Some(2) { Edit::Keep } else { Edit::Remove });
    for line in ["0.0 0 0.0", "0"].iter().skip(adjtime.lines().count()) {
        adjtime.push(line);
    }
    adjtime.push(if is_local { "LOCAL" } else { "UTC" });
    adjtime.save().map(|()| true)
}

/// Keeps the machine in a time zone.
#[salt::function]
fn system(
    /// The zone, such as `Europe/Berlin`.
    name: String,
    /// Keeps the hardware clock in UTC. False leaves it as it is.
    #[default(true)]
    utc: bool,
) -> Result<Outcome> {
    let needs_zone = !zone_compare(name.clone())
        .context(format_args!("Unable to compare desired timezone '{name}' to system timezone"))?;
    let needs_utc = hardware_clock()? == Some(Clock::Local) && utc;
    let sentence = |parts: [(bool, String); 2]| {
        Vec::from_iter(parts.into_iter().filter_map(|(is_due, part)| is_due.then_some(part)))
            .join(", ")
    };
    if !needs_zone && !needs_utc {
        return Ok(Outcome::unchanged(sentence([
            (true, format!("Timezone {name} already set")),
            (utc, format!("UTC already set to {name}")),
        ])));
    }
    Change::new(Map::new())
        .would(sentence([
            (needs_zone, format!("Timezone {name} needs to be set")),
            (needs_utc, "UTC needs to be set to True".into()),
        ]))
        .did(sentence([
            (needs_zone, format!("Set timezone {name}")),
            (needs_utc, "Set UTC to True".into()),
        ]))
        .apply_with(|outcome| {
            if needs_zone {
                set_zone(name.clone())?;
                outcome.changes.insert("timezone", &name);
            }
            if needs_utc {
                match set_hwclock(Clock::Utc) {
                    Ok(_) => drop(outcome.changes.insert("utc", true)),
                    Err(error) => {
                        *outcome = Outcome::failed(format!("Failed to set UTC to True: {error}"))
                            .with_changes(outcome.changes.clone());
                    }
                }
            }
            Ok(())
        })
}
