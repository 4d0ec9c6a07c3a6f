//! The one tar archive that carries everything to the host. `steps.sh` knows its members' names.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufWriter, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tar::{Builder, EntryType, Header};
use walkdir::WalkDir;

pub const STATES: &str = "states";
pub const PILLAR: &str = "pillar";

pub struct Archive(Builder<BufWriter<File>>);

impl Archive {
    /// Its file has no name, so nobody else can open it and nothing is left behind.
    pub fn new() -> Result<Self> {
        let file = tempfile::tempfile().context("cannot make a temporary file")?;
        Ok(Self(Builder::new(BufWriter::new(file))))
    }

    pub fn add_file(&mut self, name: &str, mode: u32, content: &[u8]) -> Result<()> {
        self.append(Path::new(name), EntryType::Regular, mode, content.len() as u64, content)
    }

    pub fn add_folder(&mut self, name: &Path, mode: u32) -> Result<()> {
        self.append(name, EntryType::Directory, mode, 0, std::io::empty())
    }

    /// Follows links, which would lead nowhere on the host. Whatever is in one of the resolved
    /// paths `secrets`, or is reached through one, is for its owner alone, and joins them.
    pub fn add_tree(
        &mut self,
        name: &str,
        root: &Path,
        secrets: &mut HashSet<PathBuf>,
    ) -> Result<()> {
        let walk = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
        let mut secret_folder: Option<PathBuf> = None;
        for entry in walk.filter_entry(|entry| entry.depth() == 0 || entry.file_name() != ".git") {
            let entry = entry.map_err(|error| anyhow::anyhow!("cannot send {name}: {error}"))?;
            let path = entry.path();
            let mut add = || {
                let (found, real) = (path.metadata()?, path.canonicalize()?);
                let is_within = secret_folder.as_ref().is_some_and(|it| path.starts_with(it));
                let is_secret = is_within || real.ancestors().any(|it| secrets.contains(it));
                if is_secret && entry.path_is_symlink() {
                    secrets.insert(real);
                }
                let mode = found.mode() & if is_secret { 0o700 } else { 0o755 };
                let member = Path::new(name).join(path.strip_prefix(root)?);
                if found.is_dir() {
                    if is_secret && !is_within {
                        secret_folder = Some(path.into());
                    }
                    return self.add_folder(&member, mode | 0o700);
                }
                ensure!(found.is_file(), "it is neither a file nor a folder");
                let mut content = File::open(path)?.take(found.len());
                self.append(&member, EntryType::Regular, mode | 0o400, found.len(), &mut content)?;
                ensure!(content.limit() == 0, "it changed while it was read");
                Ok(())
            };
            add().with_context(|| format!("cannot send {}", path.display()))?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<File> {
        self.add_file("end", 0o600, b"")?;
        Ok(self.0.into_inner()?.into_inner()?)
    }

    fn append(
        &mut self,
        name: &Path,
        kind: EntryType,
        mode: u32,
        size: u64,
        content: impl Read,
    ) -> Result<()> {
        let mut header = Header::new_gnu();
        header.set_entry_type(kind);
        header.set_mode(mode);
        header.set_size(size);
        Ok(self.0.append_data(&mut header, name, content)?)
    }
}
