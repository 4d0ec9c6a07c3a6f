//! The functions that stand for a program.

use salt::prelude::*;
use salt::process::Command;

use crate::archive::{Archive, Format};
use crate::listing::Trim;
use crate::options::Options;
use crate::plan::Plan;
use crate::sources;

/// The `template` argument, which would render the other arguments.
pub struct NoTemplate;

impl FromValue for NoTemplate {
    fn type_name() -> String {
        "null".into()
    }

    fn from_value(value: Value) -> Result<Self> {
        ensure!(!value.is_truthy(), "is not supported");
        Ok(Self)
    }

    fn absent() -> Option<Value> {
        Some(Value::Null)
    }
}

/// Runs `tar`, and gives the lines that it prints.
#[salt::function]
pub fn run_tar(
    /// Its options, ending in `f`, such as `czf`.
    options: String,
    /// The archive.
    tarfile: String,
    /// The files to add, as a list or with commas. They may have wildcards.
    sources: Option<Value>,
    /// The directory to extract into.
    dest: Option<String>,
    /// The directory to run in.
    cwd: Option<String>,
    /// Not supported.
    _template: NoTemplate,
    /// The user to run as.
    runas: Option<String>,
) -> Result<Reply> {
    ensure!(!options.trim().is_empty(), "Tar options can not be empty");
    let sources = sources::expand(&sources.unwrap_or_default(), cwd.as_deref())?;
    let command = Command::new(["tar"]).args(options.split_whitespace()).arg(operand(&tarfile));
    let command = command.option("-C", dest).arg("--").args(sources);
    lines(command.directory(cwd.as_deref()), runas)
}

/// Compresses a file with `gzip`, and gives the lines that it prints.
#[salt::function]
pub fn gzip(
    /// The file.
    sourcefile: String,
    /// Not supported.
    _template: NoTemplate,
    /// The user to run as.
    runas: Option<String>,
    /// Options for `gzip`.
    options: Option<String>,
) -> Result<Reply> {
    lines(Command::new(["gzip"]).args(words(options)?).args(["--", &sourcefile]), runas)
}

/// Decompresses a file with `gunzip`, and gives the lines that it prints.
#[salt::function]
pub fn gunzip(
    /// The file.
    gzipfile: String,
    /// Not supported.
    _template: NoTemplate,
    /// The user to run as.
    runas: Option<String>,
    /// Options for `gunzip`.
    options: Option<String>,
) -> Result<Reply> {
    lines(Command::new(["gunzip"]).args(words(options)?).args(["--", &gzipfile]), runas)
}

/// Runs `zip -r`, and gives the lines that it prints.
#[salt::function]
pub fn cmd_zip(
    /// The archive.
    zip_file: String,
    /// The files to add, as a list or with commas. They may have wildcards.
    sources: Value,
    /// Not supported.
    _template: NoTemplate,
    /// The directory to run in.
    cwd: Option<String>,
    /// The user to run as.
    runas: Option<String>,
) -> Result<Reply> {
    let sources = sources::expand(&sources, cwd.as_deref())?;
    let command = Command::new(["zip", "-r", &operand(&zip_file), "--"]).args(sources);
    lines(command.directory(cwd.as_deref()), runas)
}

#[derive(Arguments)]
pub struct Unzipping {
    /// The archive.
    pub zip_file: String,
    /// The directory to extract into.
    pub dest: String,
    /// Members to leave out, as a list or with commas.
    pub excludes: Option<Value>,
    /// Options for the `unzip` program. Only `archive.cmd_unzip` uses them.
    pub options: Option<String>,
    /// Not supported.
    pub _template: NoTemplate,
    /// The user to run as. Only for `archive.cmd_unzip`.
    pub runas: Option<String>,
    /// Gives only this many lines, or 100 for true.
    pub trim_output: Trim,
    /// The archive's password. Only for `archive.unzip`.
    pub password: Option<String>,
}

impl Unzipping {
    pub fn archive(&self) -> Archive<'_> {
        Archive { path: &self.zip_file, format: Format::Zip, password: self.password.as_deref() }
    }

    pub fn checked_plan(&self) -> Result<(Plan, Options)> {
        let excluded = self.excludes.as_ref().map_or(Ok(Vec::new()), sources::items)?;
        let options = Options { excluded, ..Options::default() };
        let plan = Plan::new(&self.dest, self.archive().members()?, &options)?;
        plan.check_existing_links(&Default::default())?;
        Ok((plan, options))
    }
}

/// Runs `unzip`, unless a member would land outside `dest`, and gives the lines that it prints.
#[salt::function]
pub fn cmd_unzip(unzipping: Unzipping) -> Result<Vec<String>> {
    ensure!(
        unzipping.password.is_none(),
        "every user could see the password on unzip's command line\nhint: use archive.unzip"
    );
    let (_, Options { excluded, .. }) =
        unzipping.checked_plan().context(format_args!("Cannot extract {}", unzipping.zip_file))?;
    let command = Command::new(["unzip"]).args(words(unzipping.options)?);
    let command = command.args([&unzipping.zip_file, "-d", &unzipping.dest]);
    let command = command.flag("-x", !excluded.is_empty()).args(excluded);
    let output = command.user(unzipping.runas.as_deref()).merge_errors(true).run()?;
    Ok(unzipping.trim_output.cut_and_say_so(output.trim_end().lines().map(Into::into).collect()))
}

fn words(options: Option<String>) -> Result<Vec<String>> {
    shlex::split(&options.unwrap_or_default()).context("'options' has unbalanced quotes")
}

/// A file name that no program takes for an option.
fn operand(name: &str) -> String {
    if name.starts_with('-') { format!("./{name}") } else { name.into() }
}

fn lines(command: Command, user: Option<String>) -> Result<Reply> {
    let output = command.user(user.as_deref()).merge_errors(true).output()?;
    let lines: Value = output.stdout_text().trim_end().lines().collect();
    Ok(Reply::new(lines).with_retcode(output.status))
}
