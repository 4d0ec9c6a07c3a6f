//! New key pairs, and the signature of the master's key.

use std::fs::Permissions;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use saltern_core::disk::Draft;
use saltern_value::map;
use saltern_wire::crypto::Hash;
use saltern_wire::keys::{self, MasterKeys, PrivateKey};

use super::Keys;
use super::options::Generate;

impl Keys<'_> {
    /// An existing private key is kept, so running this twice loses nothing.
    pub fn generate_pair(&self, name: &str, folder: &Path) -> Result<()> {
        ensure!(
            keys::is_safe_id(name),
            "{name:?} cannot be a key's name\nhint: give its folder with --gen-keys-dir"
        );
        let key = keys::generate_pair(folder, name, keys::key_bits(self.config), None)?;
        self.print(map! { "return" => keys::fingerprint(self.config, key.public().pem())? })
    }

    pub fn sign_master_key(&self, flags: &Generate) -> Result<()> {
        let own = || self.folder.root().join(format!("{}.pub", MasterKeys::name(self.config)));
        let subject = flags.public_key.clone().unwrap_or_else(own);
        let Some(public_key) = keys::read_public_key(&subject)? else {
            bail!(
                "there is no public key at {}\nhint: start the master once, or name a key with --pub",
                subject.display()
            );
        };
        let signer = self.signing_key(flags)?;
        let signature = MasterKeys::endorse(&signer, public_key.pem(), Hash::Sha1)?;

        let mut path = MasterKeys::signature_path(self.config);
        if let (Some(folder), Some(name)) = (&flags.signature_path, path.file_name()) {
            path = folder.join(name);
        }
        let write = |mut draft: Draft| {
            writeln!(draft, "{signature}")?;
            draft.file().set_permissions(Permissions::from_mode(0o400))?;
            draft.create()
        };
        Draft::of(&path)
            .and_then(write)
            .with_context(|| format!("cannot create {}", path.display()))?;
        self.print(map! { "return" => true })
    }

    fn signing_key(&self, flags: &Generate) -> Result<PrivateKey> {
        let (root, name) = (self.folder.root(), keys::signing_key_name(self.config));
        let passphrase = self.config.text("signing_key_pass");
        if flags.auto_create && flags.private_key.is_none() {
            return Ok(keys::generate_pair(root, name, keys::key_bits(self.config), passphrase)?);
        }
        let path = flags.private_key.clone().unwrap_or_else(|| root.join(format!("{name}.pem")));
        keys::read_private_key(&path, passphrase)?.with_context(|| {
            format!(
                "there is no private key at {}\nhint: name one with --priv, or pass --auto-create",
                path.display()
            )
        })
    }
}
