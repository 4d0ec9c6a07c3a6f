//! What checks a password.

use std::ffi::{CStr, c_void};

use anyhow::{Result, ensure};
use nix::libc;
use saltern_core::Config;
use saltern_value::Value;
use saltern_wire::crypto::sha256;

use super::pam;
use super::password_file::PasswordFile;

pub enum Backend {
    Pam { service: String },
    File(PasswordFile),
    SharedSecret(String),
}

impl Backend {
    pub fn parse(name: &str, section: &Value, config: &Config) -> Result<Self, String> {
        Ok(match name {
            "pam" => {
                Self::Pam { service: config.text("auth.pam.service").unwrap_or("login").into() }
            }
            "file" => Self::File(PasswordFile::parse(section)?),
            "sharedsecret" => Self::SharedSecret(
                (config.text("sharedsecret").map(String::from))
                    .ok_or("the config key `sharedsecret` must hold the secret, as text")?,
            ),
            _ => return Err("the back ends are pam, file, sharedsecret and auto".into()),
        })
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Pam { .. } => "pam",
            Self::File(_) => "file",
            Self::SharedSecret(_) => "sharedsecret",
        }
    }

    pub fn has_groups(&self) -> bool {
        matches!(self, Self::Pam { .. })
    }

    /// A secret text that changes when the user is locked out, removed or given another password.
    pub fn standing(&self, user: &str) -> Result<String> {
        match self {
            Self::Pam { .. } => pam::standing(user),
            Self::File(file) => file.standing(user),
            Self::SharedSecret(secret) => Ok(secret.clone()),
        }
    }

    /// The error is for the log alone.
    pub fn check(&self, user: &str, password: &str, source: &str) -> Result<()> {
        let is_right = match self {
            Self::Pam { service } => return pam::check(service, user, password, source),
            Self::File(file) => file.accepts(user, password)?,
            Self::SharedSecret(secret) => is_same(secret, password),
        };
        ensure!(is_right, "the name or the password is wrong");
        Ok(())
    }
}

/// The time that it takes says nothing of where they differ.
pub fn is_same(secret: &str, given: &str) -> bool {
    sha256(secret.as_bytes()) == sha256(given.as_bytes())
}

/// A function of one of the machine's libraries, which stays loaded.
///
/// # Safety
/// `F` must be the type of a pointer to that function.
pub unsafe fn load<F: Copy>(library: &CStr, function: &CStr) -> Result<F> {
    // SAFETY: both names end in a zero, and the handle is used only if it is not null.
    let address = unsafe {
        let handle = libc::dlopen(library.as_ptr(), libc::RTLD_NOW | libc::RTLD_GLOBAL);
        ensure!(!handle.is_null(), "cannot load {}", library.to_string_lossy());
        libc::dlsym(handle, function.as_ptr())
    };
    ensure!(!address.is_null(), "{library:?} has no {function:?}");
    // SAFETY: the caller vouches for the type.
    Ok(unsafe { std::mem::transmute_copy::<*mut c_void, F>(&address) })
}
