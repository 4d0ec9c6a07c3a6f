use super::{Flags, Regex, escape};

#[test]
fn substitutions_are_pythons() {
    // Pattern, template, text, and what `re.sub` of Python 3.11 gives; `None` where it raises.
    let cases = [
        ("x*", "-", "abxd", Some("-a-b--d-")),
        ("|a", "-", "aa", Some("-----")),
        ("a$", "-", "a\na\n", Some("a\n-\n")),
        ("(?m)^a$", "-", "a\na\n", Some("-\n-\n")),
        ("a\\Z", "-", "a\n", Some("a\n")),
        ("\\<a\\>", "-", "<a> a", Some("- a")),
        ("[a&&b[]+", "-", "a&[bc", Some("-c")),
        ("[]a-]+", "-", "]-ab", Some("-b")),
        ("a{,2}", "-", "aaa", Some("---")),
        ("a{b}|{}", "-", "a{b}{}", Some("--")),
        ("(?P<n>a)(b)\\2(?P=n)", "\\g<n>\\2\\g<0>", "abba", Some("ababba")),
        ("(a)|b", "[\\1]", "ab", Some("[a][]")),
        ("(?x) a \\  b # c", "-", "a b", Some("-")),
        ("(?i)a(?-i:b)", "-", "Ab AB", Some("- AB")),
        ("(?s)a.b", "-", "a\nb", Some("-")),
        ("(?a)[\\W\\d]+", "-", "é1a", Some("-a")),
        ("\\w+", "\\n\\.\\\\\\101$1", "é1", Some("\n\\.\\A$1")),
        ("\\101\\x42\\0?", "-", "AB", Some("-")),
        ("(<)?a(?(1)>)", "-", "<a> a", Some("- -")),
        ("(?<=a)b++(?#c)", "-", "abb", Some("a-")),
        ("\\bé\\b", "-", "é éa", Some("- éa")),
        ("[\\b]", "-", "\x08", Some("-")),
        ("(?m)^\\s*#?\\s*Port\\s.*$", "Port 2", "#Port 22\nx\n", Some("Port 2\nx\n")),
        ("\\q", "", "", None),
        ("(a", "", "", None),
        ("[a", "", "", None),
        ("a(?i)", "", "", None),
        ("[z-a]", "", "", None),
        ("*a", "", "", None),
        ("\\1", "", "", None),
        ("a", "\\2", "a", None),
        ("a", "\\q", "a", None),
        ("\\p{L}", "", "", None),
    ];
    for (pattern, template, text, expected) in cases {
        let replaced = Regex::new(pattern, Flags::NONE).and_then(|re| re.sub(template, text, 0));
        assert_eq!(replaced.ok().unzip().0.as_deref(), expected, "{pattern}");
    }
}

#[test]
fn matches_are_anchored_as_asked() {
    let regex = Regex::new("(?P<one>a)|ab", Flags::IGNORECASE).unwrap();
    assert_eq!(regex.names(), [("one".to_owned(), 1)]);
    assert_eq!(regex.search("éAb").unwrap().unwrap().spans, [Some(2..3), Some(2..3)]);
    assert_eq!(regex.match_start("éab").unwrap(), None);
    assert_eq!(regex.match_whole("ab").unwrap().unwrap().spans, [Some(0..2), None]);
    assert_eq!(regex.sub("-", "aaa", 2).unwrap(), ("--a".to_owned(), 2));
}

#[test]
fn escaped_text_matches_itself() {
    let text: String = ('\0'..='\u{ff}').collect();
    let regex = Regex::new(&escape(&text), Flags::VERBOSE).unwrap();
    assert!(regex.match_whole(&text).unwrap().is_some());
}
