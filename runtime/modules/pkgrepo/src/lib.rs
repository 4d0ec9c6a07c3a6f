//! Package repositories.

mod apt;
mod keys;
mod yum;

use salt::prelude::*;
use salt::{Verdict, job};
use salt_repositories::{Family, family};

salt::state_module!(managed, absent);

/// What must be done to make a repository as described.
struct Plan<'p> {
    changes: Map,
    apply: Box<dyn FnOnce() -> Result<()> + 'p>,
}

/// Keeps a repository configured. With dnf and yum, every further argument, such as `baseurl` or
/// `gpgkey`, is one of the repository's settings, and an empty one removes that setting.
#[salt::function]
fn managed(
    /// With apt, the whole line: `deb [OPTIONS] URI SUITE COMPONENTS`. With dnf, the repository's id.
    name: String,
    /// Whether the repository is used. It is by default.
    enabled: Option<bool>,
    /// The opposite of `enabled`.
    disabled: Option<bool>,
    /// Comments to keep with it.
    comments: Option<Vec<String>>,
    /// dnf: the repository's name for people.
    humanname: Option<String>,
    /// dnf: the folders to look in, instead of those in its config.
    basedir: Vec<String>,
    line: apt::Line,
    key: keys::Key,
    /// apt: whether to refresh the lists of packages after a change. It does by default.
    refresh: Option<bool>,
    /// Another name for `refresh`.
    refresh_db: Option<bool>,
    extra: Extra,
) -> Result<Outcome> {
    ensure!(enabled.is_none() || disabled.is_none(), "Only one of enabled/disabled is allowed");
    ensure!(
        !extra.0.contains_key("repo"),
        "'repo' is not a supported argument for this state. The 'name' argument is probably what was intended."
    );
    let is_disabled = disabled.or(enabled.map(|enabled| !enabled)).unwrap_or(false);
    let (family, failure) = (family()?, format!("Failed to configure repo '{name}'"));
    let plan = match family {
        Family::Debian => {
            extra.refuse(&["ppa_auth", "consolidate"])?;
            apt::configure(&name, &line, is_disabled, comments, &key)
        }
        Family::RedHat => {
            extra.refuse(&["copr"])?;
            let mut settings = extra.0;
            settings.insert("name", humanname.as_ref().unwrap_or(&name));
            settings.insert("enabled", !is_disabled);
            yum::configure(&name, settings, comments, &basedir)
        }
    };
    let Some(plan) = plan.context(&failure)? else {
        return Ok(Outcome::unchanged(format!("Package repo '{name}' already configured")));
    };
    let refreshes = family == Family::Debian && refresh_db.or(refresh).unwrap_or(true);
    Change::new(plan.changes)
        .would(format!("Package repo '{name}' would be configured."))
        .did(format!("Configured package repo '{name}'"))
        .apply_with(|outcome| {
            (plan.apply)().context(&failure)?;
            follow_up(outcome, refreshes);
            Ok(())
        })
}

/// A refresh that fails does not hide that the files have changed.
fn follow_up(outcome: &mut Outcome, refreshes: bool) {
    if refreshes && let Err(error) = job::call_with("pkg.refresh_db", Vec::new(), &Map::new()) {
        outcome.verdict = Verdict::Failed;
        outcome.comment += &format!(", but failed to refresh: {error}");
    }
}

/// Keeps a repository out of the package manager's config.
#[salt::function]
fn absent(
    /// With apt, the whole line. With dnf, the repository's id.
    name: String,
    /// apt: a Launchpad archive, as `OWNER/NAME`, in place of `name`.
    ppa: Option<String>,
    /// apt: a key to take out of apt-key's keyring along with the repository.
    keyid: Option<keys::Id>,
    /// dnf: the folders to look in, instead of those in its config.
    basedir: Vec<String>,
    extra: Extra,
) -> Result<Outcome> {
    extra.refuse(&["keyid_ppa", "ppa_auth", "copr", "keydir"])?;
    let family = family()?;
    let name =
        ppa.filter(|_| family == Family::Debian).map_or(name, |archive| apt::ppa_name(&archive));
    let plan = match family {
        Family::Debian => apt::remove(&name)?,
        Family::RedHat => yum::remove(&name, &basedir)?,
    };
    let Some(plan) = plan else {
        return Ok(Outcome::unchanged(format!("Package repo {name} is absent")));
    };
    ensure!(
        keyid.is_none() || family == Family::Debian,
        "Repo key management is not implemented for this platform"
    );
    Change::new(plan.changes)
        .would(format!("Package repo '{name}' will be removed."))
        .did(format!("Removed repo {name}"))
        .apply_with(|outcome| {
            (plan.apply)()?;
            if let Some(keys::Id(id)) = keyid {
                if let Err(error) = keys::distrust(&id) {
                    outcome.verdict = Verdict::Failed;
                    outcome.comment += &format!(", but failed to remove key: {error}");
                } else {
                    outcome.comment += &format!(", and keyid {id}");
                    outcome.changes.insert("keyid", id);
                }
            }
            follow_up(outcome, family == Family::Debian);
            Ok(())
        })
}

/// The old and new value of each of `keys` that differs.
fn difference<'k>(old: &Map, new: &Map, keys: impl IntoIterator<Item = &'k str>) -> Map {
    let changed = keys.into_iter().filter(|key| old[*key] != new[*key]);
    changed.map(|key| (key, map! { "old" => &old[key], "new" => &new[key] })).collect()
}
