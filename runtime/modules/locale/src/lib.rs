//! The locales that the machine has, and the one that it uses by default.

mod name;

use salt::prelude::*;
use salt::process::{self, Command, Output};
use salt::{fs, job};
use salt_linefile::LineFile;

use name::Name;

salt::execution_module!(avail, gen_locale, get_locale, list_avail, set_locale);
salt::state_module!(present, system);

const SUPPORTED: &str = "/usr/share/i18n/SUPPORTED";
const SOURCES: &str = "/usr/share/i18n/locales";

/// The locales that have been generated.
#[salt::function]
fn list_avail() -> Result<Vec<String>> {
    Ok(Command::new(["locale", "-a"]).run()?.lines().map(String::from).collect())
}

/// Whether a locale has been generated.
#[salt::function]
fn avail(
    /// The locale, such as `en_US.UTF-8`.
    locale: String,
) -> Result<bool> {
    let wanted = Name::parse(&locale);
    Ok(list_avail()?.iter().any(|name| wanted.is_same(&Name::parse(name))))
}

/// The locale variables that systemd reports, if it runs and answers.
fn systemd_variables() -> Result<Option<Vec<String>>> {
    if !fs::is_directory("/run/systemd/system")? || process::which("localectl").is_none() {
        return Ok(None);
    }
    let output = Command::new(["localectl", "status"]).output()?;
    let status = output.stdout_text();
    let variables = (status.split_whitespace())
        .filter(|word| word.contains('=') && (word.starts_with("LANG") || word.starts_with("LC_")));
    Ok(output.succeeded().then(|| variables.map(String::from).collect()))
}

fn settings_file() -> Result<LineFile> {
    if job::grain::<String>("os_family")? == "Debian" {
        return LineFile::open("/etc/default/locale");
    }
    let (current, older) =
        (LineFile::open("/etc/locale.conf")?, LineFile::open("/etc/sysconfig/i18n")?);
    Ok(if older.exists() && !current.exists() { older } else { current })
}

/// The system's `LANG`, or empty text.
#[salt::function]
fn get_locale() -> Result<String> {
    let lang = match systemd_variables()? {
        Some(variables) => variables.iter().find_map(|it| it.strip_prefix("LANG=")).map(Into::into),
        None => settings_file()?.variable("LANG"),
    };
    Ok(lang.unwrap_or_default())
}

/// Sets the system's `LANG`, and keeps its other locale variables.
#[salt::function]
fn set_locale(
    /// The locale, such as `en_US.UTF-8`.
    locale: String,
) -> Result<bool> {
    let name = Name::checked(&locale)?.locale;
    if let Some(mut variables) = systemd_variables()? {
        variables.retain(|variable| !variable.starts_with("LANG="));
        variables.insert(0, format!("LANG={name}"));
        let output = Command::new(["localectl", "set-locale"]).args(variables).output()?;
        if output.succeeded() {
            return Ok(true);
        }
        // From Debian 13 on, localectl may only look. The file serves if the locale is not at fault.
        ensure!(avail(name.into())?, "localectl failed: {}", output.complaint());
    }
    let mut file = settings_file()?;
    file.set_variable("LANG", &format!("\"{name}\""));
    file.save().map(|()| true)
}

/// Runs the generator. `None` if the machine has no definition of the locale.
fn generate(locale: &str, verbose: bool) -> Result<Option<Output>> {
    let name = Name::checked(locale)?;
    let supported = LineFile::open(SUPPORTED)?;
    let offer = supported.lines().find(|line| name.is_offered_by(&Name::parse(line)));
    let mut enabled = LineFile::open("/etc/locale.gen")?;
    if enabled.exists() && process::which("locale-gen").is_some() {
        let Some(offer) = offer else { return Ok(None) };
        enabled.put(&offer, |line| line.trim_start_matches(['#', ' ', '\t']) == offer);
        enabled.save()?;
        return Command::new(["locale-gen", "--keep-existing"]).output().map(Some);
    }
    let charmap = offer.as_deref().and_then(|line| Name::parse(line).charmap()).or(name.charmap());
    match charmap {
        Some(charmap) if fs::is_file(&fs::join(SOURCES, &name.source()))? => {
            let localedef = Command::new(["localedef"]).flag("--verbose", verbose);
            let arguments = ["--force", "-i", &name.source(), "-f", charmap, name.locale];
            localedef.args(arguments).output().map(Some)
        }
        _ => Ok(None),
    }
}

/// Generates a locale, and tells whether that worked.
#[salt::function]
fn gen_locale(
    /// The locale, such as `en_US.UTF-8` or `en_IE.UTF-8@euro UTF-8`.
    locale: String,
    /// Answers with the generator's `pid`, `retcode`, `stdout` and `stderr`.
    verbose: bool,
    _extra: Extra,
) -> Result<Value> {
    Ok(match generate(&locale, verbose)? {
        None => false.into(),
        Some(output) if verbose => Value::from(map! {
            "pid" => output.pid,
            "retcode" => output.status,
            "stdout" => output.stdout_text().trim_end(),
            "stderr" => output.stderr_text().trim_end(),
        }),
        Some(_) => avail(locale)?.into(),
    })
}

/// Keeps a locale generated.
#[salt::function]
fn present(
    /// The locale, such as `en_US.UTF-8`. A charmap may follow after a space.
    name: String,
) -> Result<Outcome> {
    if avail(name.clone())? {
        return Ok(Outcome::unchanged(format!("Locale {name} is already present")));
    }
    Change::new(Map::new())
        .would(format!("Locale {name} needs to be generated"))
        .did(format!("Generated locale {name}"))
        .apply_with(|outcome| {
            let failure = format!("Failed to generate locale {name}");
            let output = generate(&name, false)?.context(format_args!(
                "{failure}\nhint: check the name, and that locales (or glibc-locale-source) is installed"
            ))?;
            // The generators' statuses do not tell a warning from a failure.
            ensure!(avail(name.clone())?, "{failure}: {}", output.complaint());
            outcome.changes = map! { "locale" => &name };
            Ok(())
        })
}

/// Keeps the system's `LANG`.
#[salt::function]
fn system(
    /// The locale, such as `en_US.UTF-8`.
    name: String,
) -> Result<Outcome> {
    if get_locale()? == Name::parse(&name).locale {
        return Ok(Outcome::unchanged(format!("System locale {name} already set")));
    }
    Change::new(Map::new())
        .would(format!("System locale {name} needs to be set"))
        .did(format!("Set system locale {name}"))
        .apply_with(|outcome| {
            outcome.changes = map! { "locale" => &name };
            set_locale(name.clone()).map(drop).context("Failed to set system locale")
        })
}
