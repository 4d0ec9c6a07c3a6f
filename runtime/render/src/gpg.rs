//! The `gpg` renderer: replaces each armoured message with what the `gpg` program makes of it.

use std::fmt::Display;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use saltern_core::Diagnostic;
use saltern_value::Value;

use crate::Secrets;

const BEGIN: &str = "-----BEGIN PGP MESSAGE-----";
const END: &str = "-----END PGP MESSAGE-----";

/// Decrypts every text within `value`, which lies under the keys `path`. Keys are left alone.
pub fn decrypt(
    value: &mut Value,
    path: &str,
    keydir: &Path,
    secrets: &Secrets,
) -> Result<(), Diagnostic> {
    let below = |key: &dyn Display| format!("{path}{key}:");
    match value {
        Value::Str(text) if text.contains(BEGIN) => {
            let named = |fault: Diagnostic| Diagnostic {
                message: format!("{path} {}", fault.message).trim().into(),
                ..fault
            };
            *value = decrypt_text(text, keydir, secrets).map_err(named)?;
            Ok(())
        }
        Value::List(items) => items
            .iter_mut()
            .enumerate()
            .try_for_each(|(index, item)| decrypt(item, &below(&index), keydir, secrets)),
        Value::Map(map) => {
            map.iter_mut().try_for_each(|(key, value)| decrypt(value, &below(key), keydir, secrets))
        }
        _ => Ok(()),
    }
}

fn decrypt_text(mut rest: &str, keydir: &Path, secrets: &Secrets) -> Result<Value, Diagnostic> {
    let mut plain = Vec::new();
    while let Some(start) = rest.find(BEGIN) {
        let length =
            rest[start..].find(END).ok_or_else(|| failure("the message has no END line"))?;
        let end = start + length + END.len();
        plain.extend(rest[..start].bytes());
        // A message given on one line has its line breaks spelled out.
        let secret = run_gpg(&rest[start..end].replace("\\n", "\n"), keydir)?;
        secrets.remember_text(&String::from_utf8_lossy(&secret));
        plain.extend(secret);
        rest = &rest[end..];
    }
    plain.extend(rest.bytes());
    while plain.pop_if(|byte| *byte == b'\n').is_some() {}
    Ok(String::from_utf8(plain).map_or_else(|binary| Value::Bytes(binary.into_bytes()), Value::Str))
}

fn run_gpg(message: &str, keydir: &Path) -> Result<Vec<u8>, Diagnostic> {
    let mut gpg = Command::new("gpg")
        .arg("--homedir")
        .arg(keydir)
        .args(["--batch", "--no-tty", "--status-fd", "2", "--decrypt"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(|why| failure(format!("cannot run gpg: {why}")).hint("install GnuPG"))?;
    let input = gpg.stdin.take();
    let output = std::thread::scope(|scope| {
        // If gpg stops reading, its status says why.
        scope.spawn(|| input.map(|mut input| input.write_all(message.as_bytes())));
        gpg.wait_with_output().map_err(failure)
    })?;
    // The exit code is no guide: it is 2 for a good message whose signer is unknown.
    let log = String::from_utf8_lossy(&output.stderr);
    let reports = |status| log.lines().any(|line| line.strip_prefix("[GNUPG:] ") == Some(status));
    if reports("DECRYPTION_OKAY") && !reports("DECRYPTION_FAILED") {
        return Ok(output.stdout);
    }
    let reason =
        log.lines().rfind(|line| line.starts_with("gpg: ")).unwrap_or("it is not encrypted");
    Err(failure(reason)
        .hint(format!("the secret key must be in {}, which gpg_keydir sets", keydir.display())))
}

fn failure(reason: impl Display) -> Diagnostic {
    Diagnostic::new(format!("cannot decrypt: {reason}"))
}
