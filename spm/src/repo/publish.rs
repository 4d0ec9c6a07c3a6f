//! Signing a folder of archives: `create_repo`, `repo renew` and `repo rotate`.

use std::collections::HashMap;
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use jiff::Timestamp as Time;
use serde::de::DeserializeOwned;
use tough::editor::signed::SignedRole;
use tough::schema::{Metafile, Role, Signed, Snapshot, Targets, Timestamp};

use super::expiry::{self, Term};
use super::index::Index;
use super::keys::{Keys, SPEC_VERSION, Signing};
use super::{FIRST_ROOT, METADATA, NEVER_SIGNED, listing, root_name, unsigned};
use crate::{Spm, counted, disk};

pub struct Publish<'a> {
    pub folder: &'a Path,
    pub task: Task,
    /// Where the keys are, or are to be made.
    pub keys: Option<&'a Path>,
    /// Where the root's key is, or is to be made, if not with the others.
    pub root_key: Option<&'a Path>,
    /// How long the signatures last, such as `90d`.
    pub valid_for: &'a str,
}

/// Only `Index` looks at the archives, so the others can run unattended: they vouch for nothing new.
#[derive(Clone, Copy, PartialEq)]
pub enum Task {
    /// With `force`, archives and metadata that differ from what was signed are no obstacle.
    Index {
        force: bool,
    },
    Renew,
    /// Replaces the online keys, and perhaps the root's.
    Rotate {
        root: bool,
    },
}

impl Spm<'_> {
    /// Returns the root to pin, which never changes.
    pub fn publish(&self, request: &Publish<'_>) -> Result<String> {
        let published = super::block_on(self.sign_folder(request));
        published.with_context(|| format!("cannot sign {}", request.folder.display()))
    }

    async fn sign_folder(&self, request: &Publish<'_>) -> Result<String> {
        ensure!(
            self.config.list("spm_repo_dups").iter().all(|way| way.as_str() == Some("ignore")),
            "the config key 'spm_repo_dups' is not supported\n\
             hint: remove it; a repository offers every version in its folder"
        );
        let expires = expiry::after(request.valid_for)?;
        let folder = &request.folder.canonicalize()?;
        let lock = std::fs::File::open(folder)?;
        lock.try_lock().context("another spm is signing it")?;

        let existing = self.existing_keys(folder, request)?;
        let force = request.task == Task::Index { force: true };
        let last_signed =
            existing.as_ref().map(|keys| keys.last_signed(folder)).transpose()?.flatten();
        let (keys, last) = (existing.as_ref(), last_signed.as_ref());
        let old: Option<Targets> = previous(folder, keys, last, force)?;
        let old_timestamp: Option<Timestamp> = previous(folder, keys, last, force)?;
        let old_version = old.as_ref().map(|old| old.version);
        let listed = match request.task {
            Task::Index { force } => listing::targets(folder, old.as_ref(), force)?,
            Task::Renew | Task::Rotate { .. } => {
                let old = old.context(NEVER_SIGNED)?;
                if let Some(last) = &last_signed {
                    check_is_own(folder, &old, last, request.task)?;
                }
                old.targets
            }
        };

        // Following the clock keeps the version rising even if the folder is made anew.
        let last = old_version
            .max(old_timestamp.map(|old| old.version))
            .max(last_signed.map(|last| last.version));
        let next = last.unwrap_or(NonZeroU64::MIN).saturating_add(1);
        let version = next.max(u64::try_from(Time::now().as_millisecond())?.try_into()?);
        let targets = Targets {
            targets: listed,
            delegations: None,
            ..Targets::new(SPEC_VERSION.into(), version, expires)
        };
        let mut keys = match existing {
            Some(keys) => keys,
            None => self.new_keys(request).await?,
        };
        self.update_root(&mut keys, request.task, expires).await?;
        let count = targets.targets.len();
        let signing = write_metadata(folder, &keys, targets).await?;
        if let Err(error) = keys.record_signing(folder, signing) {
            self.console.note(&format!("warning: {error:#}"));
        }

        let pin = super::root_pin(&keys.roots[0]);
        self.console.note(&format!(
            "Signed {} in {}. Run `spm repo renew` before {}, or clients will refuse them.",
            counted(count, "package"),
            folder.display(),
            Term::new(version, expires.min(keys.root.expires))
        ));
        self.console.report(&format!("Root: {pin}"), serde_json::json!({ "root": pin }));
        Ok(pin)
    }

    async fn update_root(&self, keys: &mut Keys, task: Task, expires: Time) -> Result<()> {
        if let Task::Rotate { root } = task {
            keys.rotate(root, expires).await?;
            self.console.note(&format!(
                "Replaced {} in {}. Back them up again; clients keep their pin.",
                if root { "every key" } else { "the online keys" },
                keys.folder.display()
            ));
        } else if keys.is_root_due(expires) && keys.has_root_key() {
            keys.renew_root(expires).await?;
        } else if keys.is_root_due(expires) {
            let (end, advice) = (keys.root.expires, "sign again with --root-key FILE");
            ensure!(end > Time::now(), "its root has expired\nhint: {advice}");
            self.console
                .note(&format!("warning: the root expires on {}; {advice}", end.strftime("%F")));
        }
        Ok(())
    }

    /// `None` if this is a new repository.
    fn existing_keys(&self, folder: &Path, request: &Publish<'_>) -> Result<Option<Keys>> {
        let parent = request.keys.map_or_else(|| self.paths.signing_keys(), Into::into);
        ensure!(
            !real_path(&parent)?.starts_with(folder),
            "the keys in {} would be served with it\nhint: name a folder outside it with --keys",
            parent.display()
        );
        if let Some(file) = request.root_key {
            ensure!(
                !real_path(file)?.starts_with(folder),
                "the key {} would be served with it\nhint: keep it outside the folder",
                file.display()
            );
        }
        let open = |place: &Path| Keys::open(place, request.root_key);
        let metadata = folder.join(METADATA);
        let Some(root) = disk::read_if_present(&metadata.join(FIRST_ROOT))? else {
            return Ok(request.keys.map(open).transpose()?.flatten());
        };
        let place = request.keys.map_or_else(|| self.default_keys(&root), Into::into);
        let Some(keys) = open(&place)?.filter(|keys| keys.roots[0] == root) else {
            bail!(
                "its keys are not in {}\nhint: name their folder with --keys; or, to start again \
                 with a new root that every client must pin, delete its {METADATA} folder",
                place.display()
            );
        };
        // Signing with an old copy of the keys would lock out every client that has moved on.
        let later = root_name(keys.roots.len() + 1);
        ensure!(
            !metadata.join(&later).exists(),
            "it has {METADATA}/{later}, which the keys in {} lack\n\
             hint: they are an old copy; name the current ones with --keys",
            place.display()
        );
        Ok(Some(keys))
    }

    async fn new_keys(&self, request: &Publish<'_>) -> Result<Keys> {
        let chosen = request.keys.map(real_path).transpose()?;
        let default = self.paths.signing_keys();
        let parent = chosen.as_deref().and_then(Path::parent).unwrap_or(&default);
        let place = |root: &[u8]| chosen.clone().unwrap_or_else(|| self.default_keys(root));
        let keys = Keys::create(parent, place, request.root_key).await?;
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
    folder: &Path,
    keys: Option<&Keys>,
    last: Option<&Signing>,
    force: bool,
) -> Result<Option<T>> {
    let path = folder.join(METADATA).join(format!("{}.json", T::TYPE));
    let (Some(keys), Some(json)) = (keys, disk::read_if_present(&path)?) else { return Ok(None) };
    let signed = serde_json::from_slice::<Signed<T>>(&json).ok();
    // The record outlasts a rotation that was run for another folder of these keys, or cut short.
    let is_on_record = last.is_some_and(|last| last.has(&json));
    let genuine = signed.filter(|signed| is_on_record || keys.root.verify_role(signed).is_ok());
    ensure!(
        genuine.is_some() || force,
        "{} was changed after it was signed{}\n\
         hint: check the archives, then sign with `spm create_repo --force`",
        path.display(),
        if keys.roots.len() > 1 { ", or its key has been replaced" } else { "" }
    );
    Ok(genuine.map(|signed| signed.signed))
}

/// Another copy of the keys may have signed a later index. That will do for a renewal, but not for
/// a rotation, whose reason may be that the copy is a thief's.
fn check_is_own(folder: &Path, old: &Targets, last: &Signing, task: Task) -> Result<()> {
    let hint = "hint: check the archives, then sign with `spm create_repo`";
    ensure!(
        old.version >= last.version,
        "its index is older than the last that these keys signed\n{hint}"
    );
    let served = disk::read(&folder.join(METADATA).join(old.filename(false)))?;
    ensure!(
        task == Task::Renew || last.has(&served),
        "its index was signed with another copy of these keys\n{hint}"
    );
    Ok(())
}

/// All is signed before anything is written, and the timestamp, which clients start from, is last.
async fn write_metadata(folder: &Path, keys: &Keys, targets: Targets) -> Result<Signing> {
    let (version, expires) = (targets.version, targets.expires);
    let for_salt = unsigned::write(Index::of_targets(&targets)?.latest()?.iter())?;
    let targets = keys.sign(targets).await?;
    let snapshot =
        Snapshot { meta: naming(&targets), ..Snapshot::new(SPEC_VERSION.into(), version, expires) };
    let snapshot = keys.sign(snapshot).await?;
    let timestamp = Timestamp {
        meta: naming(&snapshot),
        ..Timestamp::new(SPEC_VERSION.into(), version, expires)
    };
    let timestamp = keys.sign(timestamp).await?;

    let roots = keys.roots.iter().enumerate().map(|(index, root)| (root_name(index + 1), root));
    for (name, bytes) in roots.chain([file(&targets), file(&snapshot), file(&timestamp)]) {
        disk::replace(&folder.join(METADATA).join(name), bytes, disk::PUBLIC)?;
    }
    disk::replace(&folder.join(unsigned::FILE_NAME), for_salt.as_bytes(), disk::PUBLIC)?;
    let [sha256, timestamp] = [targets.sha256(), timestamp.sha256()].map(hex::encode);
    Ok(Signing { version, sha256, timestamp })
}

fn file<T: Role + serde::Serialize>(role: &SignedRole<T>) -> (String, &Vec<u8>) {
    (role.signed().signed.filename(false), role.buffer())
}

/// How the next role up refers to this one.
fn naming<T: Role + serde::Serialize>(role: &SignedRole<T>) -> HashMap<String, Metafile> {
    let metafile = Metafile {
        length: Some(*role.length()),
        hashes: Some(listing::hashes(role.sha256().into())),
        version: role.signed().signed.version(),
        _extra: HashMap::new(),
    };
    [(file(role).0, metafile)].into()
}
