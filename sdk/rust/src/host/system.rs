//! Time, randomness and hashes. Times are in seconds since 1970.

use crate::Result;
use crate::wit::system;
pub use crate::wit::system::{now, random_bytes};

/// As C's `strftime`, in the machine's time zone.
pub fn format_local_time(time: f64, format: &str) -> Result<String> {
    Ok(system::format_time(time, format, false)?)
}

pub fn format_utc_time(time: f64, format: &str) -> Result<String> {
    Ok(system::format_time(time, format, true)?)
}

pub fn sleep(seconds: f64) -> Result<()> {
    Ok(system::sleep(seconds)?)
}

/// Lower-case hexadecimal of `md5`, `sha1`, `sha224`, `sha256`, `sha384` or `sha512`.
pub fn digest(algorithm: &str, bytes: impl AsRef<[u8]>) -> Result<String> {
    Ok(system::digest(algorithm, bytes.as_ref())?)
}
