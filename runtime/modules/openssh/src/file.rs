//! A file of keys, a line each. Lines that are not edited stay as they are, byte for byte.

use salt::accounts::{self, User};
use salt::fs::{self, Attributes};
use salt::prelude::*;
use salt::process::{self, Command};

#[derive(Default)]
pub struct KeyFile {
    pub path: String,
    /// Who is to own it, if it has to be made.
    owner: Option<User>,
    /// Without their line feeds.
    pub lines: Vec<Vec<u8>>,
    pub exists: bool,
}

pub fn split_lines(bytes: &[u8]) -> Vec<Vec<u8>> {
    let lines = bytes.split_inclusive(|byte| *byte == b'\n');
    lines.map(|line| line.strip_suffix(b"\n").unwrap_or(line).into()).collect()
}

/// What a line says, unless it is blank or a comment.
pub fn content(line: &[u8]) -> Option<String> {
    let text = String::from_utf8_lossy(line);
    let text = text.trim_start_matches('\u{feff}').trim();
    (!text.is_empty() && !text.starts_with('#')).then(|| text.into())
}

impl KeyFile {
    pub fn open(path: String, owner: Option<User>) -> Result<Self> {
        // Accounts with no home have one such as /dev/null, below which nothing can be opened.
        let bytes = if fs::exists(&path)? { fs::read_if_exists(&path)? } else { None };
        Ok(Self {
            exists: bytes.is_some(),
            lines: split_lines(&bytes.unwrap_or_default()),
            path,
            owner,
        })
    }

    /// Whether it is to lie in a home that is not there.
    pub fn lacks_home(&self) -> Result<bool> {
        self.home_holding(&self.path).map_or(Ok(false), |home| Ok(!fs::is_directory(home)?))
    }

    fn home_holding(&self, path: &str) -> Option<&str> {
        let home = self.owner.as_ref()?.home.as_str();
        (home != "/" && std::path::Path::new(path).starts_with(home)).then_some(home)
    }

    fn for_owner(&self, mode: u32) -> Attributes {
        let owner = self.owner.as_ref().filter(|_| accounts::own_ids().0 == 0);
        Attributes {
            mode: Some(mode),
            uid: owner.map(|user| user.uid),
            gid: owner.map(|user| user.gid),
        }
    }

    pub fn save(&self) -> Result<()> {
        let text =
            Vec::from_iter(self.lines.iter().flat_map(|line| line.iter().chain(b"\n")).copied());
        if self.exists {
            return fs::write(&self.path, text);
        }
        ensure!(
            !self.lacks_home()?,
            "cannot make {}: the home directory does not exist",
            self.path
        );
        let folder = fs::parent(&self.path).unwrap_or("/");
        // A folder outside the home may hold other users' keys too, so the user must not own it.
        let is_private = self.home_holding(folder).is_some();
        fs::create_directories(
            folder,
            if is_private { self.for_owner(0o700) } else { Attributes::mode(0o755) },
        )?;
        fs::write_with(
            &self.path,
            text,
            self.for_owner(if self.owner.is_some() { 0o600 } else { 0o644 }),
        )?;
        // Under SELinux, sshd reads only what has the right label.
        if process::which("restorecon").is_some() {
            Command::new([
                "restorecon",
                "--",
                &fs::real_path(folder)?,
                &fs::real_path(&self.path)?,
            ])
            .output()?;
        }
        Ok(())
    }
}
