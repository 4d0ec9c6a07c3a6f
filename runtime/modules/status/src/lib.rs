//! Shows how the machine is doing, mostly from `/proc`. It changes nothing.

use salt::prelude::*;
use salt::process::{self, Command};
use salt::{fs, glob, regex, system};

salt::execution_module!(
    uptime, loadavg, meminfo, cpuinfo, cpustats, vmstats, diskusage, nproc, time, version, pid
);

const DAY: i64 = 86_400;

/// A file of `/proc` whose lines are each a name and some words.
fn table(path: &str, value: impl Fn(&str, &[&str]) -> Result<Value>) -> Result<Map> {
    let mut table = Map::new();
    for line in fs::read_text(path)?.lines() {
        if let [name, words @ ..] = &Vec::from_iter(line.split_whitespace())[..] {
            table.insert(name.trim_end_matches(':'), value(name, words).context(path)?);
        }
    }
    Ok(table)
}

fn integer(word: &str) -> Result<Value> {
    Value::parse_integer(word).context(format_args!("'{word}' is not a number"))
}

/// How long the machine has been up, since when, and how many users are logged in.
#[salt::function]
fn uptime() -> Result<Map> {
    let text = fs::read_text("/proc/uptime")?;
    let seconds: i64 = text.split('.').next().unwrap_or_default().parse()?;
    let since = system::now() - seconds as f64;
    let to_the_second = system::format_utc_time(since.floor(), "%Y-%m-%dT%H:%M:%S")?;
    let mut uptime = map! {
        "seconds" => seconds,
        "since_iso" => format!("{to_the_second}.{:06}", (since.fract() * 1e6) as u32),
        "since_t" => since as i64,
        "days" => seconds / DAY,
        "time" => format!("{}:{}", seconds % DAY / 3600, seconds % 3600 / 60),
    };
    if process::which("who").is_some() {
        uptime.insert("users", Command::new(["who", "-s"]).run()?.lines().count() as i64);
    }
    Ok(uptime)
}

/// The load over the last 1, 5 and 15 minutes.
#[salt::function]
fn loadavg() -> Result<Map> {
    let text = fs::read_text("/proc/loadavg")?;
    let loads = ["1-min", "5-min", "15-min"].into_iter().zip(text.split(' '));
    loads.map(|(span, load)| Ok((span, load.parse::<f64>()?))).collect()
}

/// The kernel's figures on memory, each as text with its unit.
#[salt::function]
fn meminfo() -> Result<Map> {
    table("/proc/meminfo", |_, words| {
        Ok(Map::from_iter(["value", "unit"].into_iter().zip(words.iter().copied())).into())
    })
}

/// What the kernel says of the last processor.
#[salt::function]
fn cpuinfo() -> Result<Map> {
    let text = fs::read_text("/proc/cpuinfo")?;
    let facts = text.lines().filter_map(|line| line.split_once(':'));
    let facts = facts.map(|(name, value)| match name.trim() {
        "flags" => ("flags", Value::from_iter(value.split_whitespace())),
        name => (name, value.trim().into()),
    });
    Ok(facts.collect())
}

/// The kernel's counts of processor time, interrupts and processes.
#[salt::function]
fn cpustats() -> Result<Map> {
    const TIMES: [&str; 8] =
        ["user", "nice", "system", "idle", "iowait", "irq", "softirq", "steal"];
    table("/proc/stat", |name, words| {
        let counts = words.iter().map(|word| integer(word)).collect::<Result<Vec<_>>>()?;
        let (first, rest) = counts.split_first().context("a line has no number")?;
        Ok(match name {
            "cpu" => Map::from_iter(TIMES.into_iter().zip(counts)).into(),
            "intr" => map! { "total" => first.clone(), "irqs" => rest.to_vec() }.into(),
            "softirq" => map! { "total" => first.clone(), "softirqs" => rest.to_vec() }.into(),
            _ => first.clone(),
        })
    })
}

/// The kernel's counts on virtual memory.
#[salt::function]
fn vmstats() -> Result<Map> {
    table("/proc/vmstat", |_, words| integer(&words.concat()))
}

fn mount_points(types: &[String]) -> Result<Vec<String>> {
    let mounts = fs::read("/proc/mounts")?;
    let mounts = String::from_utf8_lossy(&mounts);
    let points = mounts.lines().filter_map(|line| {
        let mut words = line.split(' ').skip(1);
        let (point, own) = (words.next()?, words.next()?);
        let point = point.replace("\\040", " ").replace("\\011", "\t").replace("\\134", "\\");
        types.iter().any(|pattern| glob::matches(pattern, own)).then_some(point)
    });
    Ok(points.collect())
}

/// The total and the available bytes of file systems. A path that is not there is left out.
#[salt::function]
fn diskusage(
    /// Absolute paths, and globs for types of file system. By default, all that is mounted.
    args: Rest<String>,
) -> Result<Map> {
    let wanted = if args.0.is_empty() { vec!["*".into()] } else { args.0 };
    let (mut paths, types): (Vec<_>, Vec<_>) =
        wanted.into_iter().partition(|word| word.starts_with('/'));
    paths.extend(mount_points(&types)?);
    let output = Command::new(["stat", "-f", "-c", "%S %b %a %n", "--"]).args(paths).output()?;
    let text = output.stdout_text();
    let usages = text.lines().filter_map(|line| {
        let mut words = line.splitn(4, ' ');
        let mut number = || words.next()?.parse::<i64>().ok();
        let (block, total, available) = (number()?, number()?, number()?);
        let bytes = |blocks: i64| blocks.saturating_mul(block);
        Some((words.next()?, map! { "available" => bytes(available), "total" => bytes(total) }))
    });
    Ok(usages.collect())
}

/// How many processors the minion may use.
#[salt::function]
fn nproc() -> Result<Value> {
    integer(Command::new(["nproc"]).run()?.trim())
}

/// The local time.
#[salt::function]
fn time(
    /// A format for `strftime`.
    #[default("%A, %d. %B %Y %I:%M%p")]
    format: String,
) -> Result<String> {
    system::format_local_time(system::now(), &format)
}

/// The kernel's version, and how it was built.
#[salt::function]
fn version() -> Result<String> {
    Ok(fs::read_text("/proc/version")?.trim().into())
}

/// The ids of the processes that match, one a line.
#[salt::function]
fn pid(
    /// A regular expression, searched for in each line of `ps -ef`.
    sig: String,
) -> Result<String> {
    let output = Command::new(["ps", "-efHww"]).output()?;
    ensure!(output.succeeded(), "ps failed: {}", output.complaint());
    let (text, lister) = (output.stdout_text(), output.pid.to_string());
    let processes = Vec::from_iter(text.lines().skip(1).filter_map(|line| {
        let mut words = line.split_whitespace().skip(1);
        Some((words.next()?, words.next()?, line))
    }));
    // This process may have the pattern on its own command line.
    let own = processes.iter().find(|(id, ..)| *id == lister).map(|(_, parent, _)| *parent);
    let mut ids = Vec::new();
    for (id, _, line) in processes {
        if id != lister && Some(id) != own && regex::is_match(&sig, line)? {
            ids.push(id);
        }
    }
    Ok(ids.join("\n"))
}
