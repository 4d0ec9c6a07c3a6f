//! Shows file systems and block devices, as `df` and `blkid` see them. It changes nothing.

use salt::prelude::*;
use salt::process::Command;
use salt::regex;

salt::execution_module!(usage, inodeusage, percent, blkid);

/// The options of `df` that take no value and keep its columns.
const FLAGS: &str = "ahHiklPv";
/// A line of `df -P`. The device and the mount point may both hold blanks.
const ROW: &str = r"(?m)^(.+?) +([-\d]\S*) +([-\d]\S*) +([-\d]\S*) +(\d+%|-) +(/.*)$";
/// What `blkid` exits with when it finds nothing.
const NOTHING_FOUND: i32 = 2;

/// The columns of `df` by mount point.
fn df(flags: &str, columns: [&str; 5]) -> Result<Map> {
    if let Some(flag) = flags.chars().find(|flag| !FLAGS.contains(*flag)) {
        bail!("the flag '{flag}' is not supported\nhint: give any of the letters {FLAGS}");
    }
    // One file system that cannot be read fails `df`, which still lists the others.
    let output = Command::new(["df", &format!("-P{flags}")]).output()?;
    ensure!(!output.stdout.is_empty(), "df failed: {}", output.complaint());
    let text = output.stdout_text();
    let rows = regex::find_all(ROW, &text)?.into_iter();
    Ok(rows
        .map(|row| (row.group(6), Map::from_iter(columns.into_iter().zip(row.groups()))))
        .collect())
}

/// The size and use of each mounted file system, as text, in KiB.
#[salt::function]
fn usage(
    /// Letters that are options of `df`, such as `l` for local file systems only.
    args: Option<String>,
) -> Result<Map> {
    df(&args.unwrap_or_default(), ["filesystem", "1K-blocks", "used", "available", "capacity"])
}

/// The inodes of each mounted file system, as text.
#[salt::function]
fn inodeusage(
    /// Letters that are options of `df`, such as `l` for local file systems only.
    args: Option<String>,
) -> Result<Map> {
    df(&format!("i{}", args.unwrap_or_default()), ["filesystem", "inodes", "used", "free", "use"])
}

/// How full each mounted file system is, such as `42%`.
#[salt::function]
fn percent(
    /// A mount point, to give its figure alone. Any other path gives an empty mapping.
    args: Option<String>,
) -> Result<Value> {
    let all = usage(None)?.into_iter();
    let mut all = Map::from_iter(all.map(|(point, row)| (point, row.get("capacity").cloned())));
    Ok(match args.filter(|point| !point.is_empty()) {
        Some(point) => all.remove(point.as_str()).unwrap_or(Map::new().into()),
        None => all.into(),
    })
}

/// The attributes of block devices, such as `UUID`, `LABEL` and `TYPE`.
#[salt::function]
fn blkid(
    /// Only this device.
    device: Option<String>,
    /// Only devices with this attribute, such as `TYPE=ext4`.
    token: Option<String>,
) -> Result<Map> {
    let command = Command::new(["blkid"]);
    let output = match device.filter(|device| !device.is_empty()) {
        Some(device) => command.args(["--", &device]),
        None => command.option("-t", token),
    }
    .output()?;
    ensure!(matches!(output.status, 0 | NOTHING_FOUND), "blkid failed: {}", output.complaint());
    let mut devices = Map::new();
    for (device, rest) in output.stdout_text().lines().filter_map(|line| line.split_once(": ")) {
        let mut attributes = Map::new();
        for found in regex::find_all(r#"(\w+)="((?:[^"\\]|\\.)*)""#, rest)? {
            let value = regex::replace(r"\\(.)", found.group(2).unwrap_or_default(), r"\1", 0)?.0;
            attributes.insert(found.group(1), value);
        }
        devices.insert(device, attributes);
    }
    Ok(devices)
}
