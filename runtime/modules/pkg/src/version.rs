//! The order of versions, by dpkg's rules and by rpm's, and conditions such as `>=1.2,<2`.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use salt::glob;
use salt::prelude::*;

pub type Order = fn(&str, &str) -> Ordering;

pub fn without_epoch(version: &str) -> &str {
    version.split_once(':').map_or(version, |(_, rest)| rest)
}

/// The epoch, the upstream version and the packager's revision.
fn parts(version: &str) -> [&str; 3] {
    let (epoch, rest) = version.split_once(':').unwrap_or(("0", version));
    let (upstream, revision) = rest.rsplit_once('-').unwrap_or((rest, ""));
    [epoch, upstream, revision]
}

/// Takes the leading characters that belong off `text`.
fn take<'t>(text: &mut &'t str, belongs: impl Fn(char) -> bool) -> &'t str {
    let (taken, rest) = text.split_at(text.find(|c| !belongs(c)).unwrap_or(text.len()));
    *text = rest;
    taken
}

/// Leading digits, in a form that sorts as a number of any size does.
fn take_number<'t>(text: &mut &'t str) -> (usize, &'t str) {
    let digits = take(text, |c| c.is_ascii_digit()).trim_start_matches('0');
    (digits.len(), digits)
}

pub fn debian(left: &str, right: &str) -> Ordering {
    let pairs = parts(left).into_iter().zip(parts(right));
    pairs.map(|(left, right)| debian_part(left, right)).find(|order| order.is_ne()).unwrap_or(Equal)
}

fn debian_part(mut left: &str, mut right: &str) -> Ordering {
    // A tilde sorts before even the end of the text, and letters before other signs.
    let take_ranks = |text: &mut &str| -> Vec<i32> {
        let ranks = take(text, |c| !c.is_ascii_digit()).bytes().map(|byte| match byte {
            b'~' => -1,
            _ if byte.is_ascii_alphabetic() => byte.into(),
            _ => i32::from(byte) + 256,
        });
        ranks.chain([0]).collect()
    };
    while !left.is_empty() || !right.is_empty() {
        let order = (take_ranks(&mut left), take_number(&mut left))
            .cmp(&(take_ranks(&mut right), take_number(&mut right)));
        if order.is_ne() {
            return order;
        }
    }
    Equal
}

/// A version without a release equals every release of it.
pub fn rpm(left: &str, right: &str) -> Ordering {
    let (left, right) = (parts(left), parts(right));
    let count = if left[2].is_empty() || right[2].is_empty() { 2 } else { 3 };
    let segments = |parts: [_; 3]| parts.into_iter().take(count).map(rpm_segments);
    segments(left).cmp(segments(right))
}

/// In rpm's order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Segment<'t> {
    Tilde,
    End,
    Caret,
    Letters(&'t str),
    Number((usize, &'t str)),
}

fn rpm_segments(mut text: &str) -> Vec<Segment<'_>> {
    let mut segments = Vec::new();
    loop {
        take(&mut text, |c| !c.is_ascii_alphanumeric() && c != '~' && c != '^');
        segments.push(match text.bytes().next() {
            None => break,
            Some(sign @ (b'~' | b'^')) => {
                text = &text[1..];
                if sign == b'~' { Segment::Tilde } else { Segment::Caret }
            }
            Some(b'0'..=b'9') => Segment::Number(take_number(&mut text)),
            Some(_) => Segment::Letters(take(&mut text, |c| c.is_ascii_alphabetic())),
        });
    }
    segments.push(Segment::End);
    segments
}

/// Conditions that a version must meet, all of them.
pub struct Requirement<'t>(Vec<(&'static [Ordering], &'t str)>);

impl<'t> Requirement<'t> {
    pub fn parse(text: &'t str) -> Result<Self> {
        let condition = |mut rest: &'t str| {
            let accepted: &[Ordering] = match take(&mut rest, |c| "<>=! ".contains(c)).trim() {
                "" | "=" | "==" => &[Equal],
                "<" | "<<" => &[Less],
                ">" | ">>" => &[Greater],
                "<=" => &[Less, Equal],
                ">=" => &[Greater, Equal],
                "!=" | "<>" => &[Less, Greater],
                _ => &[],
            };
            let is_valid = !accepted.is_empty() && !rest.trim().is_empty();
            ensure!(is_valid, "{text:?} is not a version\nhint: write 1.2-3, 1.2* or >=1.2,<2");
            Ok((accepted, rest.trim()))
        };
        text.split(',').map(condition).collect::<Result<_>>().map(Self)
    }

    /// Makes a lone version the least one.
    pub fn or_newer(mut self) -> Self {
        if let [(accepted @ [Equal], _)] = &mut self.0[..] {
            *accepted = &[Greater, Equal];
        }
        self
    }

    /// The one version that it names, if it does.
    pub fn exact(&self) -> Option<&'t str> {
        match self.0[..] {
            [([Equal], version)] if !glob::is_pattern(version) => Some(version),
            _ => None,
        }
    }

    /// Unless `ignore_epoch` is set either way, an epoch counts where one is named or an order asked for.
    pub fn accepts(&self, version: &str, order: Order, ignore_epoch: Option<bool>) -> bool {
        self.0.iter().all(|(accepted, wanted)| {
            let is_equality = matches!(accepted, [Equal] | [Less, Greater]);
            let (version, wanted) =
                match ignore_epoch.unwrap_or(is_equality && !wanted.contains(':')) {
                    true => (without_epoch(version), without_epoch(wanted)),
                    false => (version, *wanted),
                };
            let is_match = glob::is_pattern(wanted) && glob::matches(wanted, version);
            accepted.contains(&if is_match { Equal } else { order(version, wanted) })
        })
    }
}
