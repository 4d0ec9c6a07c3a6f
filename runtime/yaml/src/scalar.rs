//! What a scalar's text means: YAML 1.1's types, but `0644` is decimal and a date is text.

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use saltern_value::Value;

/// Converting between bases takes quadratic time.
const MAX_DIGITS: usize = 4300;

/// The value of an unquoted scalar, unless it is text.
pub fn resolve(text: &str) -> Option<Value> {
    match text.as_bytes().first() {
        Some(b'0'..=b'9' | b'+' | b'-' | b'.') if is_integer(text) => integer(text),
        Some(b'0'..=b'9' | b'+' | b'-' | b'.') if is_float(text) => float(text).map(Value::Float),
        _ => match text {
            "" | "~" | "null" | "Null" | "NULL" => Some(Value::Null),
            "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => {
                Some(true.into())
            }
            "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => {
                Some(false.into())
            }
            _ => None,
        },
    }
}

/// Whether a YAML 1.1 reader would take this text, unquoted, for something else.
pub fn needs_quotes(text: &str) -> bool {
    matches!(text, "<<" | "=") || is_integer(text) || is_timestamp(text) || resolve(text).is_some()
}

/// The value of a scalar with one of YAML's own tags, such as `int`.
pub fn construct(tag: &str, text: &str) -> Option<Value> {
    match tag {
        "str" | "python/unicode" | "timestamp" => Some(text.into()),
        "null" => Some(Value::Null),
        "bool" => resolve(&text.to_lowercase()).filter(|value| value.as_bool().is_some()),
        "int" => integer(text.trim()),
        "float" => float(text.trim()).map(Value::Float),
        "binary" => {
            let lenient = GeneralPurposeConfig::new()
                .with_decode_allow_trailing_bits(true)
                .with_decode_padding_mode(DecodePaddingMode::Indifferent);
            let packed: String = text.split_whitespace().collect();
            let engine = GeneralPurpose::new(&base64::alphabet::STANDARD, lenient);
            engine.decode(packed).ok().map(Value::Bytes)
        }
        _ => None,
    }
}

fn unsigned(text: &str) -> &str {
    text.strip_prefix(['+', '-']).unwrap_or(text)
}

fn is_digits(text: &str, radix: u32) -> bool {
    text.chars().all(|digit| digit == '_' || digit.is_digit(radix))
}

fn is_decimal(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_digit()) && is_digits(text, 10)
}

/// Such as `22:22`.
fn is_base_60(text: &str) -> bool {
    let is_place =
        |place: &str| matches!(place.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'5', b'0'..=b'9']);
    text.split_once(':')
        .is_some_and(|(first, rest)| is_decimal(first) && rest.split(':').all(is_place))
}

fn is_integer(text: &str) -> bool {
    let text = unsigned(text);
    match text.as_bytes() {
        [b'0', b'b', _, ..] => is_digits(&text[2..], 2),
        [b'0', b'x', _, ..] => is_digits(&text[2..], 16),
        [b'0', ..] => is_digits(text, 8),
        _ => is_decimal(text) || is_base_60(text),
    }
}

fn is_float(text: &str) -> bool {
    let Some((whole, rest)) = unsigned(text).split_once('.') else { return false };
    let (fraction, exponent_fits) = match rest.split_once(['e', 'E']) {
        Some((fraction, exponent)) => {
            let digits = exponent.strip_prefix(['+', '-']).unwrap_or_default();
            (fraction, is_decimal(digits) && !digits.contains('_'))
        }
        None => (rest, true),
    };
    match (whole, rest) {
        ("", "inf" | "Inf" | "INF") => true,
        ("", "nan" | "NaN" | "NAN") => text.starts_with('.'),
        ("", _) => text.starts_with('.') && is_decimal(fraction) && exponent_fits,
        _ if is_base_60(whole) => is_digits(rest, 10),
        _ => is_decimal(whole) && is_digits(fraction, 10) && exponent_fits,
    }
}

fn integer(text: &str) -> Option<Value> {
    let digits = unsigned(text).replace('_', "");
    let sign = if text.starts_with('-') { "-" } else { "" };
    let in_radix = |digits: &str, radix| {
        let places: Option<Vec<_>> = digits.chars().map(|digit| digit.to_digit(radix)).collect();
        to_decimal("0", &places.filter(|places| !places.is_empty())?, radix)
    };
    let decimal = match digits.as_bytes() {
        [b'0', b'b', ..] => in_radix(&digits[2..], 2)?,
        [b'0', b'x', ..] => in_radix(&digits[2..], 16)?,
        // Salt drops leading zeros only where they open the text, so `-010` is still octal.
        [b'0', ..] if !text.starts_with('0') => in_radix(&digits, 8)?,
        _ => match digits.split_once(':') {
            Some((first, rest)) => {
                let places: Result<Vec<_>, _> = rest.split(':').map(str::parse::<u16>).collect();
                let places: Vec<_> = places.ok()?.into_iter().map(u32::from).collect();
                to_decimal(first, &places, 60)?
            }
            None => digits,
        },
    };
    Value::parse_integer(&format!("{sign}{decimal}"))
}

/// The decimal digits of the number whose first place is the decimal `first`.
fn to_decimal(first: &str, places: &[u32], radix: u32) -> Option<String> {
    if first.len() + places.len() > MAX_DIGITS {
        return None;
    }
    let mut lowest_first: Vec<u32> =
        first.chars().rev().map(|digit| digit.to_digit(10)).collect::<Option<_>>()?;
    for &place in places {
        let mut carry = place;
        for digit in &mut lowest_first {
            carry += *digit * radix;
            (*digit, carry) = (carry % 10, carry / 10);
        }
        while carry > 0 {
            lowest_first.push(carry % 10);
            carry /= 10;
        }
    }
    lowest_first.into_iter().rev().map(|digit| char::from_digit(digit, 10)).collect()
}

fn float(text: &str) -> Option<f64> {
    let digits = unsigned(text).replace('_', "").to_lowercase();
    let magnitude = match digits.as_str() {
        ".inf" => f64::INFINITY,
        ".nan" => f64::NAN,
        _ => {
            let (mut sum, mut unit) = (0.0, 1.0);
            for place in digits.rsplit(':') {
                sum += place.parse::<f64>().ok()? * unit;
                unit *= 60.0;
            }
            sum
        }
    };
    Some(if text.starts_with('-') { -magnitude } else { magnitude })
}

/// Such as `2024-01-31` or `2024-1-31 9:00:00.5 +01:00`.
fn is_timestamp(text: &str) -> bool {
    const BLANKS: [char; 2] = [' ', '\t'];
    /// What follows `fewest` to `most` digits.
    fn digits(text: &str, fewest: usize, most: usize) -> Option<&str> {
        let count = text.bytes().take_while(u8::is_ascii_digit).count();
        (fewest..=most).contains(&count).then(|| &text[count..])
    }
    let check = || {
        let rest = digits(digits(text, 4, 4)?.strip_prefix('-')?, 1, 2)?;
        let rest = digits(rest.strip_prefix('-')?, 1, 2)?;
        if rest.is_empty() {
            return Some(text.len() == 10);
        }
        let time = (rest.strip_prefix(['T', 't']))
            .or_else(|| Some(rest.strip_prefix(BLANKS)?.trim_start_matches(BLANKS)))?;
        let rest = digits(digits(time, 1, 2)?.strip_prefix(':')?, 2, 2)?;
        let rest = digits(rest.strip_prefix(':')?, 2, 2)?;
        let rest = rest.strip_prefix('.').map_or(Some(rest), |rest| digits(rest, 0, usize::MAX))?;
        let zone = rest.trim_start_matches(BLANKS);
        if rest.is_empty() || zone == "Z" {
            return Some(true);
        }
        let rest = digits(zone.strip_prefix(['+', '-'])?, 1, 2)?;
        Some(rest.is_empty() || digits(rest.strip_prefix(':')?, 2, 2)?.is_empty())
    };
    check().unwrap_or(false)
}
