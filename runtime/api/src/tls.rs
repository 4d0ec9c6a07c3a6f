//! The server's certificate and key.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::crypto::aws_lc_rs::sign::any_supported_type;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{InconsistentKeys, ServerConfig};

pub struct Tls {
    pub certificate: PathBuf,
    pub key: PathBuf,
    pub chain: Option<PathBuf>,
}

impl Tls {
    pub fn load(&self) -> Result<ServerConfig> {
        let mut chain = certificates("ssl_crt", &self.certificate)?;
        if let Some(path) = &self.chain {
            chain.extend(certificates("ssl_chain", path)?);
        }
        let key = PrivateKeyDer::from_pem_slice(&read("ssl_key", &self.key)?).ok();
        let key = key.and_then(|key| any_supported_type(&key).ok()).with_context(|| {
            format!(
                "cannot use the ssl_key {}\n\
                 hint: it must be PEM without a passphrase: RSA of 2048 bits or more, ECDSA or Ed25519",
                self.key.display()
            )
        })?;
        let pair = CertifiedKey::new(chain, key);
        // Its other errors are for what it cannot read and clients can, such as the version 1
        // certificates of `openssl x509 -req`.
        ensure!(
            pair.keys_match() != Err(InconsistentKeys::KeyMismatch.into()),
            "ssl_key is not the key of the first certificate in ssl_crt"
        );
        let mut config = ServerConfig::builder_with_provider(Arc::new(default_provider()))
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_cert_resolver(Arc::new(SingleCertAndKey::from(pair)));
        config.alpn_protocols = vec![b"http/1.1".to_vec(), b"http/1.0".to_vec()];
        Ok(config)
    }
}

fn certificates(key: &str, path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let found: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(&read(key, path)?).collect();
    let found = found.ok().filter(|found| !found.is_empty());
    found.ok_or_else(|| anyhow!("the {key} {} has no certificate in PEM", path.display()))
}

fn read(key: &str, path: &Path) -> Result<Vec<u8>> {
    let bytes =
        fs::read(path).with_context(|| format!("cannot read the {key} {}", path.display()))?;
    Ok(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).to_vec())
}
