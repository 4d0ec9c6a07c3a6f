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

    /// Where a redirect from the URL `from` leads, if that is the base or below it.
    pub fn follow(&self, from: &str, location: &str) -> Option<String> {
        let (base, from) = (self.0.parse::<Uri>().ok()?, from.parse::<Uri>().ok()?);
        let (scheme, authority) = (base.scheme_str()?, base.authority()?);
        let location = location.split('#').next()?;
        let (path, here) = (location.split('?').next()?, from.path());
        let url = match path {
            "" => format!("{scheme}://{authority}{here}{location}"),
            _ if path.starts_with("//") => format!("{scheme}:{location}"),
            _ if path.starts_with('/') => format!("{scheme}://{authority}{location}"),
            _ if path.contains("://") => location.into(),
            _ => format!("{scheme}://{authority}{}/{location}", here.rsplit_once('/')?.0),
        };
        let to = url.parse::<Uri>().ok()?;
        let usual_port = if scheme == "https" { 443 } else { 80 };
        let site = |uri: &Uri| {
            let port = uri.port_u16().unwrap_or(usual_port);
            (uri.scheme().cloned(), uri.host().map(str::to_lowercase), port)
        };
        let rest = to.path().strip_prefix(base.path().trim_end_matches('/'))?;
        let is_below = (rest.is_empty() || rest.starts_with('/')) && !climbs(rest);
        let target = to.path_and_query()?;
        (is_below && site(&to) == site(&base)).then(|| format!("{scheme}://{authority}{target}"))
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
    fn a_redirect_stays_under_the_base() {
        let base = BaseUrl::parse("https://device/api/").unwrap();
        for (location, expected) in [
            ("/api", Some("")),
            ("2?a=/b#c", Some("/ports/2?a=/b")),
            ("?page=2", Some("/ports/1?page=2")),
            ("https://Device:443/api/x", Some("/x")),
            ("//device/api/x", Some("/x")),
            ("/api-admin", None),
            ("/login", None),
            ("../../login", None),
            ("/api/%2e%2e/login", None),
            ("http://device/api/x", None),
            ("https://device:8443/api/x", None),
            ("//other/api/x", None),
        ] {
            let expected = expected.map(|rest| format!("https://device/api{rest}"));
            assert_eq!(base.follow("https://device/api/ports/1", location), expected, "{location}");
        }
    }

    #[test]
    fn a_base_is_a_plain_web_address() {
        for url in ["device", "ftp://device", "https://", "https://a:b@device", "http://d/?k=1"] {
            assert!(BaseUrl::parse(url).is_err(), "{url}");
        }
    }
}
