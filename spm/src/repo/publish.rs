//! `spm create_repo`: indexing and signing a folder of archives.

use std::collections::HashMap;
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use jiff::Timestamp as Time;
use serde::de::DeserializeOwned;
use tough::TargetName;
use tough::editor::signed::SignedRole;
use tough::schema::{Hashes, Metafile, Role, Signed, Snapshot, Target, Targets, Timestamp};

use super::index::{CUSTOM_KEY, Entry};
use super::keys::{Keys, SPEC_VERSION, root_name};
use super::{FIRST_ROOT, METADATA};
use crate::{Spm, archive, disk};

const MAX_VALID_HOURS: i64 = 10 * 366 * 24;

pub struct Publish<'a> {
    pub folder: &'a Path,
    /// Where the keys are, or are to be made.
    pub keys: Option<&'a Path>,
    /// How long the signatures last, such as `90d`.
    pub valid_for: &'a str,
    /// Sign archives that differ from those published under their names.
    pub force: bool,
}

impl Spm<'_> {
    /// Returns the root to pin.
    pub fn create_repo(&self, request: &Publish<'_>) -> Result<String> {
        let published = super::runtime()?.block_on(self.publish(request));
        published.with_context(|| format!("cannot sign {}", request.folder.display()))
    }

    async fn publish(&self, request: &Publish<'_>) -> Result<String> {
        let expires = expiry(request.valid_for)?;
        let folder = &request.folder.canonicalize()?;
        let lock = std::fs::File::open(folder)?;
        lock.try_lock().context("another spm is signing it")?;
        let metadata = &folder.join(METADATA);

        let existing = self.existing_keys(folder, request.keys)?;
        let old_targets: Option<Targets> = previous(metadata, existing.as_ref(), request.force)?;
        let old_timestamp: Option<Timestamp> =
            previous(metadata, existing.as_ref(), request.force)?;
        let listed = index(folder, old_targets.as_ref(), request.force)?;
        let mut keys = match existing {
            Some(keys) => keys,
            None => self.new_keys(request.keys).await?,
        };
        if keys.renew_root(expires).await? {
            self.console.note(&format!(
                "warning: the root expires on {}; put root.pk8 back in {} and sign again",
                keys.root.expires.strftime("%F"),
                keys.folder.display()
            ));
        }

        // Following the clock keeps the version rising even if the folder is made anew.
        let versions = [old_targets.map(|old| old.version), old_timestamp.map(|old| old.version)];
        let next =
            versions.into_iter().flatten().max().unwrap_or(NonZeroU64::MIN).saturating_add(1);
        let version = next.max(u64::try_from(Time::now().as_millisecond())?.try_into()?);
        let count = listed.len();
        let targets = Targets {
            targets: listed,
            delegations: None,
            ..Targets::new(SPEC_VERSION.into(), version, expires)
        };
        let targets = keys.sign(targets).await?;
        let snapshot = Snapshot {
            meta: naming(&targets),
            ..Snapshot::new(SPEC_VERSION.into(), version, expires)
        };
        let snapshot = keys.sign(snapshot).await?;
        let timestamp = Timestamp {
            meta: naming(&snapshot),
            ..Timestamp::new(SPEC_VERSION.into(), version, expires)
        };
        let timestamp = keys.sign(timestamp).await?;

        let roots = keys.roots.iter().enumerate().map(|(index, root)| (root_name(index + 1), root));
        for (name, bytes) in roots.chain([file(&targets), file(&snapshot), file(&timestamp)]) {
            disk::replace(&metadata.join(name), bytes, disk::PUBLIC)?;
        }
        let pin = super::root_pin(&keys.roots[0]);
        self.console.note(&format!(
            "Signed {} in {}. Run this again before {}, or clients will refuse them.",
            crate::counted(count, "package"),
            folder.display(),
            expires.strftime("%F %R UTC")
        ));
        self.console.print(&format!("Root: {pin}"));
        Ok(pin)
    }

    /// `None` if this is a new repository.
    fn existing_keys(&self, folder: &Path, chosen: Option<&Path>) -> Result<Option<Keys>> {
        let parent = chosen.map_or_else(|| self.paths.signing_keys(), Into::into);
        ensure!(
            !real_path(&parent)?.starts_with(folder),
            "the keys in {} would be served with it\nhint: name a folder outside it with --keys",
            parent.display()
        );
        let Some(root) = disk::read_if_present(&folder.join(METADATA).join(FIRST_ROOT))? else {
            return Ok(chosen.map(Keys::open).transpose()?.flatten());
        };
        let place = chosen.map_or_else(|| self.default_keys(&root), Into::into);
        match Keys::open(&place)? {
            Some(keys) if keys.roots[0] == root => Ok(Some(keys)),
            _ => bail!(
                "its keys are not in {}\nhint: name their folder with --keys; or, to start again \
                 with a new root that every client must pin, delete its {METADATA} folder",
                place.display()
            ),
        }
    }

    async fn new_keys(&self, chosen: Option<&Path>) -> Result<Keys> {
        let keys = match chosen.map(real_path).transpose()? {
            Some(place) => {
                Keys::create(place.parent().unwrap_or(&place), |_| place.clone()).await?
            }
            None => {
                Keys::create(&self.paths.signing_keys(), |root| self.default_keys(root)).await?
            }
        };
        self.console.note(&format!(
            "Made signing keys in {}. Back them up, and keep them secret.",
            keys.folder.display()
        ));
        Ok(keys)
    }

    /// Named after the root, so the repository's folder can move.
    fn default_keys(&self, first_root: &[u8]) -> PathBuf {
        self.paths.signing_keys().join(&disk::sha256(first_root)[..16])
    }
}

fn expiry(valid_for: &str) -> Result<Time> {
    let now = Time::now().to_zoned(jiff::tz::TimeZone::UTC);
    let end = valid_for.parse::<jiff::Span>().and_then(|span| now.checked_add(span));
    let is_sound =
        |end: &jiff::Zoned| *end > now && end.duration_since(&now).as_hours() <= MAX_VALID_HOURS;
    let end = end.ok().filter(is_sound);
    Ok(end
        .with_context(|| {
            format!("{valid_for:?} is not a time of up to ten years, such as 90d or 12h")
        })?
        .timestamp())
}

/// With links and `..` resolved, though its end may not exist yet.
fn real_path(path: &Path) -> Result<PathBuf> {
    let mut real = PathBuf::new();
    for component in std::path::absolute(path)?.components() {
        match component {
            std::path::Component::ParentDir => drop(real.pop()),
            name => real.push(name),
        }
        real = real.canonicalize().unwrap_or(real);
    }
    Ok(real)
}

/// What was signed last time. Whoever can write the served folder must not get a say in it.
fn previous<T: Role + DeserializeOwned>(
    metadata: &Path,
    keys: Option<&Keys>,
    force: bool,
) -> Result<Option<T>> {
    let path = metadata.join(format!("{}.json", T::TYPE));
    let (Some(keys), Some(json)) = (keys, disk::read_if_present(&path)?) else { return Ok(None) };
    let signed = serde_json::from_slice::<Signed<T>>(&json).ok();
    let genuine = signed.filter(|signed| keys.root.verify_role(signed).is_ok());
    ensure!(
        genuine.is_some() || force,
        "{} was changed after it was signed\nhint: check the archives, then sign with --force",
        path.display()
    );
    Ok(genuine.map(|signed| signed.signed))
}

fn index(folder: &Path, old: Option<&Targets>, force: bool) -> Result<HashMap<TargetName, Target>> {
    let mut targets = HashMap::new();
    let mut releases = HashMap::new();
    for path in disk::list(folder)? {
        if path.is_dir()
            && disk::list(&path).is_ok_and(|inner| inner.iter().any(|path| is_archive(path)))
        {
            bail!(
                "{} has archives too\nhint: move them up; a repository is one flat folder",
                path.display()
            );
        }
        if !is_archive(&path) {
            continue;
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let bytes = archive::load(&path)?;
        let hashes = hashes(hex::decode(disk::sha256(&bytes))?);
        let target_name = TargetName::new(&*name)?;
        let entry = match old.and_then(|old| old.targets.get(&target_name)) {
            Some(old) if old.hashes == hashes => Entry::in_target(&name, old)?,
            Some(_) if !force => bail!(
                "{name} differs from the archive that was published under that name\n\
                 hint: raise `release` in its FORMULA and build again, or sign it with --force"
            ),
            _ => None,
        };
        let entry = entry
            .map_or_else(|| archive::read(&bytes, &name).map(|package| Entry::of(&package)), Ok)?;
        let formula = &entry.formula;
        ensure!(
            formula.archive_name() == name,
            "{name} holds {formula}\nhint: rename it to {}",
            formula.archive_name()
        );
        if let Some(twin) =
            releases.insert((formula.key().to_owned(), formula.full_version()), name.to_string())
        {
            bail!("{twin} and {name} are the same release of the same package");
        }
        let custom = [(CUSTOM_KEY.into(), serde_json::to_value(disk::versioned(&entry))?)].into();
        targets.insert(
            target_name,
            Target { length: bytes.len() as u64, hashes, custom, _extra: HashMap::new() },
        );
    }
    Ok(targets)
}

fn is_archive(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "spm")
}

fn hashes(sha256: Vec<u8>) -> Hashes {
    Hashes { sha256: sha256.into(), _extra: HashMap::new() }
}

fn file<T: Role + serde::Serialize>(role: &SignedRole<T>) -> (String, &Vec<u8>) {
    (role.signed().signed.filename(false), role.buffer())
}

/// How the next role up refers to this one.
fn naming<T: Role + serde::Serialize>(role: &SignedRole<T>) -> HashMap<String, Metafile> {
    let metafile = Metafile {
        length: Some(*role.length()),
        hashes: Some(hashes(role.sha256().into())),
        version: role.signed().signed.version(),
        _extra: HashMap::new(),
    };
    [(file(role).0, metafile)].into()
}
