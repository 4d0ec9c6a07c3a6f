//! The `file` back end: a text file of fields, or Apache's htpasswd or htdigest.

use std::ffi::{CStr, CString, c_char};
use std::fs;

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use md5::{Digest, Md5};
use saltern_core::digest::Algorithm;
use saltern_value::Value;

use super::backends::{is_same, load};

const SETTINGS: [&str; 7] = [
    "^filename",
    "^filetype",
    "^hashtype",
    "^field_separator",
    "^username_field",
    "^password_field",
    "^realm",
];

pub struct PasswordFile {
    path: String,
    separator: String,
    user_field: usize,
    password_field: usize,
    format: Format,
}

enum Format {
    /// `None` for passwords in the clear.
    Text(Option<Algorithm>),
    Htpasswd,
    Htdigest {
        realm: String,
    },
}

impl PasswordFile {
    pub fn parse(section: &Value) -> Result<Self, String> {
        let keys = section.as_map().into_iter().flatten().map(|(key, _)| key.to_string());
        let mut unknown = keys.filter(|key| key.starts_with('^') && !SETTINGS.contains(&&**key));
        if let Some(key) = unknown.next() {
            return Err(format!("there is no setting {key}; there are {}", SETTINGS.join(", ")));
        }
        let text = |key: &str| section[key].is_truthy().then(|| section[key].to_string());
        let needed = |key| text(key).ok_or_else(|| format!("it needs {key}"));
        let field = |key: &str, default| match section.get(key) {
            None => Ok(default),
            Some(number) => (number.to_string().parse::<usize>().ok())
                .and_then(|number| number.checked_sub(1))
                .ok_or_else(|| format!("{key} must be a number from 1 up")),
        };
        let path = needed("^filename")?;
        let apache = |path, password_field, format| {
            Ok(Self { path, separator: ":".into(), user_field: 0, password_field, format })
        };
        match text("^filetype").as_deref().unwrap_or("text") {
            "htpasswd" => apache(path, 1, Format::Htpasswd),
            "htdigest" => apache(path, 2, Format::Htdigest { realm: needed("^realm")? }),
            "text" => {
                let hash = text("^hashtype").filter(|name| name != "plaintext");
                Ok(Self {
                    path,
                    separator: text("^field_separator").unwrap_or(":".into()),
                    user_field: field("^username_field", 0)?,
                    password_field: field("^password_field", 1)?,
                    format: Format::Text(hash.map(|name| name.parse()).transpose()?),
                })
            }
            other => Err(format!("^filetype is text, htpasswd or htdigest, not {other}")),
        }
    }

    /// The file is read each time, so that a change needs no restart.
    pub fn accepts(&self, user: &str, password: &str) -> Result<bool> {
        self.judge(&self.read()?, user, password)
    }

    pub fn standing(&self, user: &str) -> Result<String> {
        Ok(self.stored(&self.read()?, user).unwrap_or_default().into())
    }

    fn read(&self) -> Result<String> {
        fs::read_to_string(&self.path).with_context(|| format!("cannot read {}", self.path))
    }

    /// The user's password field.
    fn stored<'a>(&self, text: &'a str, user: &str) -> Option<&'a str> {
        let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
        let lines = lines.filter(|line| !line.starts_with('#'));
        let mut entries = lines.map(|line| Vec::from_iter(line.split(&self.separator)));
        let entry = entries.find(|fields| {
            fields.get(self.user_field) == Some(&user)
                && match &self.format {
                    Format::Htdigest { realm } => fields.get(1) == Some(&realm.as_str()),
                    _ => true,
                }
        });
        entry?.get(self.password_field).copied()
    }

    fn judge(&self, text: &str, user: &str, password: &str) -> Result<bool> {
        let Some(stored) = self.stored(text, user) else { return Ok(false) };
        let has_digest = |hash: Algorithm, text: &str| {
            is_same(&stored.to_lowercase(), &hash.hex(text.as_bytes()))
        };
        Ok(match &self.format {
            Format::Text(None) => is_same(stored, password),
            Format::Text(Some(hash)) => has_digest(*hash, password),
            Format::Htdigest { realm } => {
                has_digest(Algorithm::Md5, &format!("{user}:{realm}:{password}"))
            }
            Format::Htpasswd => hash_like(stored, password)?.is_some_and(|it| is_same(stored, &it)),
        })
    }
}

/// The password as htpasswd would store it with the scheme and salt of `stored`, if it has any.
fn hash_like(stored: &str, password: &str) -> Result<Option<String>> {
    let is_des = stored.len() == 13 && stored.bytes().all(|byte| CRYPT_DIGITS.contains(&byte));
    Ok(if let Some(rest) = stored.strip_prefix("$apr1$") {
        rest.split_once('$').map(|(salt, _)| apr1(password.as_bytes(), salt))
    } else if stored.starts_with("{SHA}") {
        Some(format!("{{SHA}}{}", BASE64_STANDARD.encode(sha1::Sha1::digest(password))))
    } else if stored.starts_with('$') || is_des {
        system_crypt(password, stored)?
    } else {
        // These mark a locked entry, or a scheme that is not known.
        (!stored.starts_with(['!', '*', '{'])).then(|| password.into())
    })
}

fn system_crypt(password: &str, setting: &str) -> Result<Option<String>> {
    type Crypt = unsafe extern "C" fn(*const c_char, *const c_char, *mut u64) -> *const c_char;
    let (Ok(password), Ok(setting)) = (CString::new(password), CString::new(setting)) else {
        return Ok(None);
    };
    // Twice the largest `struct crypt_data`, which is glibc's.
    let mut scratch = vec![0u64; 32 << 10];
    // SAFETY: this is crypt_r's type, and it gives null or text that lies in `scratch`.
    unsafe {
        let crypt = load::<Crypt>(c"libcrypt.so.1", c"crypt_r")
            .or_else(|_| load::<Crypt>(c"libcrypt.so.2", c"crypt_r"))?;
        let hash = crypt(password.as_ptr(), setting.as_ptr(), scratch.as_mut_ptr());
        Ok((!hash.is_null()).then(|| CStr::from_ptr(hash).to_string_lossy().into()))
    }
}

const CRYPT_DIGITS: &[u8] = b"./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

/// htpasswd's default, which no system library has: MD5 crypt under Apache's own prefix.
fn apr1(password: &[u8], salt: &str) -> String {
    let md5 = |parts: &[&[u8]]| <[u8; 16]>::from(Md5::digest(parts.concat()));
    let spice = salt.as_bytes();
    let mut start = [password, b"$apr1$", spice].concat();
    start.extend(md5(&[password, spice, password]).iter().cycle().take(password.len()));
    let bits = (0..usize::BITS).map(|shift| password.len() >> shift).take_while(|rest| *rest > 0);
    start.extend(bits.map(|rest| if rest & 1 == 1 { 0 } else { password[0] }));
    let digest = (0..1000).fold(md5(&[&start]), |digest, round| {
        let (first, last) =
            if round % 2 == 1 { (password, &digest[..]) } else { (&digest[..], password) };
        let unless = |divisor, part| if round % divisor == 0 { &[][..] } else { part };
        md5(&[first, unless(3, spice), unless(7, password), last])
    });
    let groups: [&[usize]; 6] =
        [&[0, 6, 12], &[1, 7, 13], &[2, 8, 14], &[3, 9, 15], &[4, 10, 5], &[11]];
    let digits = groups.into_iter().flat_map(|group| {
        let number = group.iter().fold(0, |number, at| number << 8 | usize::from(digest[*at]));
        (0..=group.len()).map(move |place| char::from(CRYPT_DIGITS[number >> (6 * place) & 63]))
    });
    format!("$apr1${salt}${}", String::from_iter(digits))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_format_takes_the_password_and_nothing_else() {
        let htpasswd = "^filetype: htpasswd";
        let cases = [
            ("", "\u{feff}bob:x\r\n\r\nshort\r\nann:secret \r\n"),
            ("^field_separator: '|', ^username_field: 3, ^password_field: '1'", "secret|x|ann"),
            ("^hashtype: md5", "ann:5EBE2294ECD0E0F08EAB7690D2A6EE69"),
            ("^filetype: htdigest, ^realm: r", "ann:q:0\nann:r:c0376b98fbfd46ea74f457f803f64625"),
            (htpasswd, "ann:$apr1$r31.abcd$NcAWwRX0Jtv2hh0FN3bjK/"),
            (htpasswd, "ann:{SHA}5en6G6MezRroT3XKqkdPOmY/BfQ="),
            (htpasswd, "ann:$2y$04$abcdefghijklmnopqrstuu2r9OfJnfCsdneAXAGHnS4UpFFP8WIrW"),
            (htpasswd, "ann:abNANd1rDfiNc"),
            (htpasswd, "ann:secret"),
        ];
        for (settings, text) in cases {
            let section = saltern_yaml::load(&format!("{{^filename: f, {settings}}}")).unwrap();
            let file = PasswordFile::parse(&section).unwrap();
            let judge = |user, password| file.judge(text, user, password).unwrap();
            assert!(judge("ann", "secret"), "{text}");
            assert!(!judge("ann", "secreT") && !judge("bob", "secret"), "{text}");
            let stored = text.rsplit(':').next().unwrap();
            assert!(stored == "secret" || !judge("ann", stored), "{text}");
        }
        assert_eq!(hash_like("!", "!").unwrap(), None);
    }
}
