//! The keys that apt checks a repository's signature with.

use base64::prelude::{BASE64_STANDARD, Engine};
use salt::fs::{self, Attributes, TemporaryDirectory};
use salt::job;
use salt::prelude::*;
use salt::process::{self, Command};

const ARMOR: &str = "-----BEGIN PGP PUBLIC KEY BLOCK-----";

/// A key's id or fingerprint, in hexadecimal.
pub struct Id(pub String);

impl FromValue for Id {
    fn type_name() -> String {
        "a key's id or fingerprint".into()
    }

    /// YAML reads `0x5A16E7281BE7A449` as a number.
    fn from_value(value: Value) -> Result<Self> {
        let digits = match &value {
            Value::Str(text) => text.replace(' ', ""),
            number => match number.to_string().parse::<u64>() {
                Ok(id) if id >> 32 == 0 => format!("{id:08X}"),
                Ok(id) => format!("{id:016X}"),
                Err(_) => bail!("must be {}, in quotes", Self::type_name()),
            },
        };
        let is_hexadecimal =
            digits.trim_start_matches("0x").bytes().all(|byte| byte.is_ascii_hexdigit());
        ensure!(is_hexadecimal && !digits.is_empty(), "must be {}", Self::type_name());
        Ok(Self(digits))
    }
}

/// Where an apt source's key comes from.
#[derive(Arguments)]
pub struct Key {
    /// apt: the path or URL of the key.
    key_url: Option<String>,
    /// apt: the key itself.
    key_text: Option<String>,
    /// apt: the keys to get from `keyserver`.
    keyid: Vec<Id>,
    /// apt: the server that has `keyid`.
    keyserver: Option<String>,
    /// apt: whether a source without `signed-by` may have its key trusted for every source. If false, the key also replaces an existing `signed-by` file.
    #[default(true)]
    aptkey: bool,
    /// apt: whether `key_url` may be plain HTTP, with which anyone on the way can swap the key.
    allow_insecure_key: bool,
    /// The environment of a `salt://` key.
    saltenv: Option<String>,
}

pub enum Keyring {
    Untouched,
    /// apt-key's.
    Shared,
    File(String),
}

impl Keyring {
    pub fn path(&self) -> Option<&str> {
        if let Self::File(path) = self { Some(path) } else { None }
    }
}

fn is_loopback(url: &str) -> bool {
    let authority = url.split('/').nth(2).unwrap_or_default();
    let host = authority
        .trim_end_matches(|c: char| c.is_ascii_digit())
        .strip_suffix(':')
        .unwrap_or(authority);
    ["localhost", "127.0.0.1", "[::1]"].contains(&host)
}

impl Key {
    fn url(&self) -> Option<&str> {
        self.key_url.as_deref().map(str::trim).filter(|url| !url.is_empty())
    }

    pub fn check(&self) -> Result<()> {
        ensure!(
            self.keyid.is_empty() || self.keyserver.is_some(),
            "both keyserver and keyid options required."
        );
        Ok(())
    }

    /// A key is fetched only for a source that changes, or whose keyring is missing.
    pub fn destination(&self, signed_by: Option<&str>, source_changes: bool) -> Result<Keyring> {
        if self.url().is_none() && self.key_text.is_none() && self.keyid.is_empty() {
            return Ok(Keyring::Untouched);
        }
        let keyring = match signed_by.filter(|path| path.starts_with('/')) {
            Some(paths) => {
                let path = paths.split(',').next().unwrap_or(paths);
                let is_due = !fs::exists(path)? || source_changes && !self.aptkey;
                if is_due { Keyring::File(path.into()) } else { Keyring::Untouched }
            }
            None if source_changes => Keyring::Shared,
            None => Keyring::Untouched,
        };
        if let Some(url) =
            self.url().filter(|_| self.keyid.is_empty() && !matches!(keyring, Keyring::Untouched))
        {
            ensure!(
                self.allow_insecure_key
                    || !url.to_lowercase().starts_with("http:")
                    || is_loopback(url),
                "'key_url' is plain HTTP, with which anyone on the way can swap the key\nhint: use HTTPS, or set `allow_insecure_key: True`"
            );
        }
        Ok(keyring)
    }

    fn fetch(&self) -> Result<Vec<u8>> {
        if let Some(server) = self.keyserver.as_deref().filter(|_| !self.keyid.is_empty()) {
            return self.receive(server).context("key retrieval failed");
        }
        let Some(url) = self.url() else {
            return Ok(self.key_text.clone().unwrap_or_default().into());
        };
        let keywords = self.saltenv.iter().map(|saltenv| ("saltenv", saltenv)).collect();
        let cached = job::call_with("cp.cache_file", vec![url.into()], &keywords)?.value;
        fs::read(
            cached
                .as_str()
                .filter(|path| !path.is_empty())
                .context("the file at 'key_url' was not found")?,
        )
    }

    fn receive(&self, server: &str) -> Result<Vec<u8>> {
        let home = TemporaryDirectory::new_in(&fs::cache_directory()?, Attributes::KEEP)?;
        fs::write(&fs::join(home.path(), "dirmngr.conf"), "honor-http-proxy\n")?;
        let gpg = Command::new(["gpg", "--homedir", home.path(), "--batch"]);
        let gpg =
            process::variables().iter().fold(gpg, |gpg, (name, value)| gpg.variable(name, value));
        let ids = || self.keyid.iter().map(|id| &id.0);
        let received = gpg.clone().args(["--keyserver", server, "--recv-keys"]).args(ids()).run();
        let exported = received.and_then(|_| gpg.arg("--export").args(ids()).output());
        Command::new(["gpgconf", "--homedir", home.path(), "--kill", "all"]).output()?;
        Ok(exported?.stdout)
    }

    pub fn install(&self, keyring: &Keyring) -> Result<()> {
        match keyring {
            Keyring::Untouched => Ok(()),
            Keyring::Shared => {
                ensure!(
                    self.aptkey && process::which("apt-key").is_some(),
                    "without apt-key, the key has nowhere to go\nhint: add [signed-by=/etc/apt/keyrings/NAME.gpg] to the line"
                );
                Command::new(["apt-key", "add", "-"])
                    .input(unarmored(&self.fetch()?)?)
                    .run()
                    .map(drop)
            }
            Keyring::File(path) => {
                let fetched = self.fetch()?;
                let binary = unarmored(&fetched)?;
                // apt tells the two forms apart by the file's name.
                let is_text = path.ends_with(".asc");
                ensure!(
                    !is_text || binary != fetched,
                    "the key is binary, so {path} must not end in .asc"
                );
                fs::create_directories(fs::parent(path).unwrap_or("/"), Attributes::mode(0o755))?;
                fs::write_with(
                    path,
                    if is_text { fetched } else { binary },
                    Attributes::mode(0o644),
                )
            }
        }
    }
}

/// The binary form of keys in either form.
fn unarmored(key: &[u8]) -> Result<Vec<u8>> {
    let mut binary = Vec::new();
    match str::from_utf8(key) {
        Ok(text) => {
            for block in text.split(ARMOR).skip(1) {
                let lines = block.lines().map(str::trim).filter(|line| !line.contains(':'));
                let body: String = lines
                    .take_while(|line| !line.starts_with(['=', '-']) || line.len() < 3)
                    .collect();
                binary.extend(BASE64_STANDARD.decode(body).context("the key's text is damaged")?);
            }
        }
        Err(_) => binary = key.into(),
    }
    // The tag of a public key packet, in the old format and the new.
    ensure!(
        matches!(binary.first(), Some(0x98..=0x9a | 0xc6)),
        "that is not an OpenPGP public key"
    );
    Ok(binary)
}

pub fn distrust(id: &str) -> Result<()> {
    Command::new(["apt-key", "del", id]).run().map(drop)
}
