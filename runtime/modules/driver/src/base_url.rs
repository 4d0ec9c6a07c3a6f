use http::Uri;
use percent_encoding::percent_decode_str;
use salt::prelude::*;

/// Each server or proxy on the way may decode a path once more.
const MAX_DECODINGS: usize = 4;

/// The URL that all of a device's requests lie under.
pub struct BaseUrl(String);

impl BaseUrl {
    /// Its errors do not show the text, which may hold a password.
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim();
        let uri = text.parse::<Uri>().ok();
        let uri = uri.filter(|uri| matches!(uri.scheme_str(), Some("http" | "https")));
        let authority = (uri.as_ref().and_then(Uri::authority))
            .context("the setting 'url' must be an https:// or http:// URL")?;
        ensure!(
            !authority.as_str().contains('@') && !text.contains(['?', '#']),
            "the setting 'url' must have no user, password, query or fragment"
        );
        Ok(Self(text.into()))
    }

    /// The URL of a path, which may have a query. A first slash makes no difference.
    pub fn join(&self, target: &str) -> Result<String> {
        let path = target.split('?').next().unwrap_or_default();
        let is_url = path.starts_with("//") || path.contains("://");
        if is_url || climbs(path) {
            return Err(Error::invalid(format!(
                "the path '{path}' could lead out of the device's URL\nhint: give a path below that URL, without `..`"
            )));
        }
        if target.contains(|c: char| c.is_control() || c == '#') {
            return Err(Error::invalid("a path must have no control character and no `#`"));
        }
        Ok(match path {
            "" => format!("{}{target}", self.0),
            _ => format!("{}/{}", self.0.trim_end_matches('/'), target.trim_start_matches('/')),
        })
    }
}

/// Whether any server could find a `..` in it. Some take `\` for `/`, and some drop what follows `;`.
fn climbs(path: &str) -> bool {
    let mut path = path.to_owned();
    for _ in 0..MAX_DECODINGS {
        let decoded = percent_decode_str(&path).decode_utf8_lossy();
        if decoded == path {
            let is_blank = |c: char| c.is_whitespace() || c.is_control();
            return path
                .split(['/', '\\', ';', '?', '#'])
                .any(|part| part.trim_matches(is_blank) == "..");
        }
        path = decoded.into_owned();
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_stays_under_the_base() {
        let base = BaseUrl::parse("https://device/api/").unwrap();
        for (path, rest) in [
            ("", ""),
            ("?a=../b", "?a=../b"),
            ("/ports/1", "ports/1"),
            ("a..b/c%2Fd", "a..b/c%2Fd"),
            ("@other/x", "@other/x"),
            ("x?next=https://other/", "x?next=https://other/"),
        ] {
            assert_eq!(base.join(path), Ok(format!("https://device/api/{rest}")));
        }
        for path in [
            "..",
            "a/../../b",
            ".. ",
            ".\t./b",
            "%2e%2E/b",
            ".%2e%2fb",
            "%252e%252e/b",
            "%2525252525252e",
            "..\\b",
            "..;x/b",
            "..%00/b",
            "//other/b",
            "https://other/b",
            "a#b",
            "a\r\nHost: other",
        ] {
            assert!(base.join(path).is_err(), "{path:?}");
        }
    }

    #[test]
    fn a_base_is_a_plain_web_address() {
        for url in ["device", "ftp://device", "https://", "https://a:b@device", "http://d/?k=1"] {
            assert!(BaseUrl::parse(url).is_err(), "{url}");
        }
    }
}
