//! The order of package versions.

/// The words of a pre-release, by stage.
const STAGES: [&[&str]; 5] =
    [&["dev", "snapshot"], &["a", "alpha"], &["b", "beta"], &["pre"], &["rc"]];

/// Compares as versions do: `2.9 < 2.10`, and `1.0rc1 < 1.0 < 1.0p1 < 1.0.1`.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version<'a>(Vec<Part<'a>>);

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Part<'a> {
    Stage(usize),
    End,
    Word(&'a [u8]),
    /// The count of digits, then the digits, so that no number is too large.
    Number(usize, &'a [u8]),
}

impl<'a> Version<'a> {
    pub fn new(text: &'a str) -> Self {
        // As in a git tag.
        let bare = text.strip_prefix(['v', 'V']);
        let text = bare.filter(|it| it.starts_with(|c: char| c.is_ascii_digit())).unwrap_or(text);
        let runs = (text.as_bytes().split(|byte| !byte.is_ascii_alphanumeric()))
            .flat_map(|field| field.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()));
        let parts = runs.map(|run| {
            if !run[0].is_ascii_digit() {
                let is_it = |word: &&str| word.as_bytes().eq_ignore_ascii_case(run);
                let stage = STAGES.iter().position(|words| words.iter().any(is_it));
                return stage.map_or(Part::Word(run), Part::Stage);
            }
            let digits = &run[run.iter().take_while(|digit| **digit == b'0').count()..];
            Part::Number(digits.len(), digits)
        });
        Self(parts.chain([Part::End]).collect())
    }

    /// Without the zeros that end its first numbers, so that `2.0.0` equals `2`.
    pub fn trimmed(mut self) -> Self {
        let end = self.numbers().len();
        let zeros = self.0[..end].iter().rev().take_while(|part| **part == Part::Number(0, b""));
        self.0.drain(end - zeros.count()..end);
        self
    }

    /// The numbers before the first word.
    fn numbers(&self) -> &[Part<'a>] {
        &self.0[..self.0.iter().take_while(|part| matches!(part, Part::Number(..))).count()]
    }

    /// As `2.9.1` does with `2.9`.
    pub fn starts_with(&self, start: &Self) -> bool {
        self.0.starts_with(&start.0[..start.0.len() - 1])
    }

    pub fn is_prerelease(&self) -> bool {
        self.0.iter().any(|part| matches!(part, Part::Stage(_)))
    }

    /// As `2rc1` does to `2`.
    pub fn leads_up_to(&self, last: &Self) -> bool {
        self.is_prerelease() && !last.is_prerelease() && self.numbers() == last.numbers()
    }
}

#[cfg(test)]
mod tests {
    use super::Version;

    #[test]
    fn versions_are_ordered_by_their_numbers() {
        let ascending = "0.9 1.0.dev1 1.0alpha1 1.0a2 1.0b1 1.0RC1 1.0rc10 1.0 1.0p1 1.0.1 1.02 \
                         1.9 1.10 v2.0 2.9.0 2.10.0 201605 99999999999999999999999";
        let versions: Vec<_> = ascending.split(' ').map(Version::new).collect();
        for pair in versions.windows(2) {
            assert!(pair[0] < pair[1], "{pair:?}");
        }
    }
}
