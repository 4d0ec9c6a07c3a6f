//! Unified diffs with the hunks that Python's `difflib` chooses, which users' tools expect.
//!
//! That is Ratcliff and Obershelp's method: take the longest run of lines that both sides have, then
//! do the same before it and after it.

use std::collections::HashMap;
use std::fmt::Write;
use std::ops::Range;

const CONTEXT_LINES: usize = 3;
/// From this many lines on, one that makes up over 1% of the new side cannot start a run.
const POPULARITY_THRESHOLD_LINES: usize = 200;
/// The method is quadratic at worst. Past this many steps the rest counts as wholly replaced.
const MAX_STEPS: usize = 20_000_000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Run {
    old: usize,
    new: usize,
    length: usize,
}

/// Lines of the old side that give way to lines of the new.
struct Edit {
    old: Range<usize>,
    new: Range<usize>,
}

struct Matcher<'a> {
    old: &'a [&'a str],
    new: &'a [&'a str],
    /// Where each line is on the new side.
    places: HashMap<&'a str, Vec<usize>>,
    steps: usize,
}

impl<'a> Matcher<'a> {
    fn new(old: &'a [&'a str], new: &'a [&'a str]) -> Self {
        let mut places = HashMap::<_, Vec<_>>::new();
        for (index, line) in new.iter().enumerate() {
            places.entry(*line).or_default().push(index);
        }
        if new.len() >= POPULARITY_THRESHOLD_LINES {
            places.retain(|_, places| places.len() <= new.len() / 100 + 1);
        }
        Self { old, new, places, steps: 0 }
    }

    /// Of several longest runs, the earliest.
    fn longest_run(&mut self, Edit { old, new }: &Edit) -> Run {
        let mut best = Run { old: old.start, new: new.start, length: 0 };
        // The runs that end on the previous old line, as their last new line and their length.
        let mut open: Vec<(usize, usize)> = Vec::new();
        for index in old.clone() {
            let places = self.places.get(self.old[index]).map_or(&[][..], Vec::as_slice);
            self.steps += places.len() + 10;
            if self.steps > MAX_STEPS {
                break;
            }
            let length_before = |place: usize| {
                let found = open.binary_search_by_key(&place, |(last, _)| last + 1);
                found.map_or(0, |found| open[found].1)
            };
            let places = places.iter().filter(|place| new.contains(place));
            open = places.map(|&place| (place, length_before(place) + 1)).collect();
            for &(last, length) in &open {
                if length > best.length {
                    best = Run { old: index + 1 - length, new: last + 1 - length, length };
                }
            }
        }
        // Popular lines join a run at either end.
        let is_same = |(old, new): &(usize, usize)| self.old[*old] == self.new[*new];
        let before = (old.start..best.old)
            .rev()
            .zip((new.start..best.new).rev())
            .take_while(is_same)
            .count();
        let after = (best.old + best.length..old.end)
            .zip(best.new + best.length..new.end)
            .take_while(is_same)
            .count();
        Run { old: best.old - before, new: best.new - before, length: before + best.length + after }
    }

    fn edits(mut self) -> Vec<Edit> {
        let mut edits = Vec::new();
        let mut pending = vec![Edit { old: 0..self.old.len(), new: 0..self.new.len() }];
        while let Some(edit) = pending.pop() {
            let run = self.longest_run(&edit);
            let Edit { old, new } = &edit;
            if run.length > 0 {
                pending.push(Edit {
                    old: run.old + run.length..old.end,
                    new: run.new + run.length..new.end,
                });
                pending.push(Edit { old: old.start..run.old, new: new.start..run.new });
            } else if !old.is_empty() || !new.is_empty() {
                edits.push(edit);
            }
        }
        edits
    }
}

/// Empty if the texts are equal. The header names no files.
pub fn unified(old: &str, new: &str) -> String {
    unified_with(old, new, "\n")
}

/// The form that Salt gives `file.append`: line ends do not count, and a blank line follows each header.
pub fn unified_by_bare_lines(old: &str, new: &str) -> String {
    let [old, new] =
        [old, new].map(|text| text.lines().flat_map(|line| [line, "\n"]).collect::<String>());
    let mut diff = unified_with(&old, &new, "\n\n");
    diff.pop();
    diff
}

fn unified_with(old: &str, new: &str, line_end: &str) -> String {
    let [old, new] = [old, new].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let edits = Matcher::new(&old, &new).edits();
    let mut out =
        if edits.is_empty() { String::new() } else { format!("--- {line_end}+++ {line_end}") };
    for hunk in edits.chunk_by(|edit, next| next.old.start - edit.old.end <= 2 * CONTEXT_LINES) {
        let (first, last) = (&hunk[0], &hunk[hunk.len() - 1]);
        let before = first.old.start.min(CONTEXT_LINES);
        let after = (old.len() - last.old.end).min(CONTEXT_LINES);
        let old_span = span(first.old.start - before..last.old.end + after);
        let new_span = span(first.new.start - before..last.new.end + after);
        let _ = write!(out, "@@ -{old_span} +{new_span} @@{line_end}");
        let mut show =
            |mark: &str, lines: &[&str]| out.extend(lines.iter().flat_map(|line| [mark, line]));
        let mut shown = first.old.start - before;
        for edit in hunk {
            show(" ", &old[shown..edit.old.start]);
            show("-", &old[edit.old.clone()]);
            show("+", &new[edit.new.clone()]);
            shown = edit.old.end;
        }
        show(" ", &old[shown..shown + after]);
    }
    out
}

fn span(lines: Range<usize>) -> String {
    match lines.len() {
        0 => format!("{},0", lines.start),
        1 => format!("{}", lines.end),
        length => format!("{},{length}", lines.start + 1),
    }
}
