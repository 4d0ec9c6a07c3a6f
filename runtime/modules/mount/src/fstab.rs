//! The fstab file.

use std::fmt::{self, Display, Formatter};

use salt::prelude::*;
use salt_linefile::{Edit, LineFile, check_line, check_word};

use crate::options::Options;
use crate::{escape, without_end_slash};

/// Types whose source does not tell one mount from another.
const KNOWN_BY_MOUNT_POINT: &str = "none tmpfs sysfs proc fusectl debugfs securityfs devtmpfs \
    cgroup nfs nfs4 glusterfs btrfs ceph";

salt::choice! {
    pub enum Field {
        Auto = "auto",
        Device = "device",
        Name = "name",
        Fstype = "fstype",
        Opts = "opts",
        Dump = "dump",
        PassNum = "pass_num",
    }
}

salt::choice! {
    pub enum Status { Present = "present", New = "new", Change = "change" }
}

/// The fields are escaped, as in the file.
pub struct Entry {
    pub device: String,
    pub name: String,
    pub fstype: String,
    pub options: String,
    dump: String,
    pass: String,
}

impl Entry {
    pub fn new(
        name: &str,
        device: &str,
        fstype: &str,
        options: &Options,
        [dump, pass]: [u32; 2],
    ) -> Result<Self> {
        let options = options.to_string();
        for (what, text) in [("mount point", name), ("device", device), ("options", &options)] {
            check_line(what, text)?;
            ensure!(!text.is_empty() && !text.starts_with('#'), "{text:?} is not a valid {what}");
        }
        check_word("file system type", fstype)?;
        Ok(Self {
            device: escape(device),
            name: escape(name),
            fstype: fstype.into(),
            options: escape(&options),
            dump: dump.to_string(),
            pass: pass.to_string(),
        })
    }

    fn parse(line: &str) -> Option<Self> {
        let fields = line.split_ascii_whitespace().take_while(|field| !field.starts_with('#'));
        let mut fields = fields.map(String::from);
        Some(Self {
            device: fields.next()?,
            name: fields.next()?,
            fstype: fields.next()?,
            options: fields.next().unwrap_or("defaults".into()),
            dump: fields.next().unwrap_or("0".into()),
            pass: fields.next().unwrap_or("0".into()),
        })
    }

    pub fn is_for(&self, name: &str, device: Option<&str>) -> bool {
        without_end_slash(&self.name) == without_end_slash(&escape(name))
            && device.is_none_or(|device| self.device == escape(device))
    }

    fn agrees_on(&self, other: &Self, field: Field) -> bool {
        fn sorted(options: &str) -> std::collections::BTreeSet<&str> {
            options.split(',').collect()
        }
        match field {
            Field::Auto if KNOWN_BY_MOUNT_POINT.split(' ').any(|it| it == self.fstype) => {
                self.agrees_on(other, Field::Name)
            }
            Field::Auto | Field::Device => self.device == other.device,
            Field::Name => self.is_for(&other.name, None),
            Field::Fstype => self.fstype == other.fstype,
            Field::Opts => sorted(&self.options) == sorted(&other.options),
            Field::Dump => self.dump == other.dump,
            Field::PassNum => self.pass == other.pass,
        }
    }

    fn agrees(&self, other: &Self, fields: &[Field]) -> bool {
        fields.iter().all(|field| self.agrees_on(other, *field))
    }
}

impl Display for Entry {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let Self { device, name, fstype, options, dump, pass } = self;
        write!(out, "{device}\t\t{name}\t{fstype}\t{options}\t{dump} {pass}")
    }
}

#[derive(Arguments)]
pub struct Location {
    /// The fstab file.
    #[default("/etc/fstab")]
    pub config: String,
}

#[derive(Arguments)]
pub struct Matching {
    /// The fields that pick the entry to replace. `auto` is the device, or the mount point for
    /// types such as tmpfs, nfs and btrfs.
    #[default("auto")]
    pub match_on: Vec<Field>,
}

/// Edits stay in memory until it is saved.
pub struct Fstab(LineFile);

impl Fstab {
    pub fn open(location: &Location) -> Result<Self> {
        LineFile::open(&location.config).map(Self)
    }

    pub fn entries(&self) -> impl Iterator<Item = Entry> {
        self.0.lines().filter_map(|line| Entry::parse(&line))
    }

    pub fn set(&mut self, entry: &Entry, match_on: &[Field], keeps_old: bool) -> Result<Status> {
        use Field::{Device, Dump, Fstype, Name, Opts, PassNum};
        ensure!(self.0.exists(), "Bad config file \"{}\"", self.0.path());
        ensure!(!match_on.is_empty(), "the argument 'match_on' names no field");
        if !self.entries().any(|old| entry.agrees(&old, match_on)) {
            self.0.push(&entry.to_string());
            return Ok(Status::New);
        }
        let is_same = |old: &Entry| entry.agrees(old, &[Device, Name, Fstype, Opts, Dump, PassNum]);
        if keeps_old || self.entries().any(|old| is_same(&old)) {
            return Ok(Status::Present);
        }
        // One device may be mounted in several places: the entry for this place is the one to change.
        let is_here = |old: &Entry| entry.agrees(old, match_on) && entry.agrees_on(old, Name);
        let has_own = self.entries().any(|old| is_here(&old));
        let mut pending = Some(entry.to_string());
        self.0.edit(|line| match Entry::parse(line) {
            Some(old) if is_here(&old) => pending.take().map_or(Edit::Remove, Edit::Replace),
            Some(old) if !has_own && entry.agrees(&old, match_on) => {
                pending.take().map_or(Edit::Keep, Edit::Replace)
            }
            _ => Edit::Keep,
        });
        Ok(Status::Change)
    }

    /// Tells whether there was such an entry.
    pub fn remove(&mut self, name: &str, device: Option<&str>) -> bool {
        self.0.edit(|line| match Entry::parse(line) {
            Some(entry) if entry.is_for(name, device) => Edit::Remove,
            _ => Edit::Keep,
        })
    }

    pub fn save(&self) -> Result<()> {
        self.0.save()
    }
}

/// The entries of fstab, by mount point. A repeated one gets `_` added.
#[salt::function]
pub fn fstab(location: Location) -> Result<Map> {
    let mut entries = Map::new();
    for Entry { device, mut name, fstype, options, dump, pass } in Fstab::open(&location)?.entries()
    {
        while entries.contains_key(name.as_str()) {
            name.push('_');
        }
        let opts: Value = options.split(',').collect();
        entries.insert(
            name,
            map! { "device" => device, "fstype" => fstype, "opts" => opts, "dump" => dump, "pass" => pass },
        );
    }
    Ok(entries)
}

#[derive(Arguments)]
pub struct Numbers {
    /// The fifth field of the entry.
    #[default(0)]
    pub dump: u32,
    /// The sixth field of the entry: the order of checks at boot.
    #[default(0)]
    pub pass_num: u32,
}

#[derive(Arguments)]
pub struct Subject {
    /// The mount point.
    pub name: String,
    /// The device, or another source such as `UUID=...` or `server:/export`.
    pub device: String,
    /// The type of file system.
    pub fstype: String,
}

#[derive(Arguments)]
pub struct Policy {
    /// Only says what would happen.
    test: bool,
    matching: Matching,
    /// Leaves a matching entry as it is.
    not_change: bool,
}

/// Adds or updates an entry. Answers `new`, `change` or `present`.
#[salt::function]
pub fn set_fstab(
    subject: Subject,
    /// The mount options.
    #[default("defaults")]
    opts: Options,
    numbers: Numbers,
    location: Location,
    policy: Policy,
    _extra: Extra,
) -> Result<String> {
    let Subject { name, device, fstype } = subject;
    let entry = Entry::new(&name, &device, &fstype, &opts, [numbers.dump, numbers.pass_num])?;
    let mut fstab = Fstab::open(&location)?;
    let status = fstab.set(&entry, &policy.matching.match_on, policy.not_change)?;
    if !policy.test {
        fstab.save()?;
    }
    Ok(status.to_string())
}

/// Removes an entry, if it is there.
#[salt::function]
pub fn rm_fstab(
    /// The mount point.
    name: String,
    /// The device, or null for any.
    device: Option<String>,
    location: Location,
) -> Result<bool> {
    let mut fstab = Fstab::open(&location)?;
    fstab.remove(&name, device.as_deref());
    fstab.save().map(|()| true)
}
