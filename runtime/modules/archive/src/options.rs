//! The options of `tar` and `unzip` that an extraction follows. Any other is an error.

use salt::glob;
use salt::prelude::*;

use crate::archive::Format;

/// They name what happens anyway, or a compression, which the file itself tells.
const IMPLIED_TAR_OPTIONS: [&str; 20] = [
    "extract",
    "get",
    "verbose",
    "gzip",
    "gunzip",
    "ungzip",
    "bzip2",
    "xz",
    "lzma",
    "zstd",
    "auto-compress",
    "overwrite",
    "preserve-permissions",
    "same-permissions",
    "same-owner",
    "wildcards",
    "no-xattrs",
    "no-acls",
    "no-selinux",
    "unlink-first",
];

#[derive(Default)]
pub struct Options {
    pub strip_components: usize,
    pub drops_owners: bool,
    pub numeric_owners: bool,
    /// Takes setuid, setgid, and writing by group and others from each mode.
    pub masks_modes: bool,
    pub drops_modes: bool,
    pub drops_times: bool,
    pub keeps_existing: bool,
    /// Leaves out the directories in each name.
    pub flattens: bool,
    /// Patterns for the only members to take.
    pub wanted: Vec<String>,
    /// Patterns for whole names, each with all below it.
    pub excluded: Vec<String>,
}

impl Options {
    pub fn parse(text: &str, format: Format) -> Result<Self> {
        let words = shlex::split(text).context("'options' has unbalanced quotes")?;
        let mut options = Self::default();
        match format {
            Format::Tar => options.read_tar(words)?,
            Format::Zip => options.read_zip(words)?,
        }
        Ok(options)
    }

    fn read_tar(&mut self, mut words: Vec<String>) -> Result<()> {
        // The first word is letters even without a dash, as in `tar xzf`.
        if let Some(first) = words.first_mut().filter(|first| !first.starts_with('-')) {
            first.insert(0, '-');
        }
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            if let Some(long) = word.strip_prefix("--") {
                let (name, attached) =
                    long.split_once('=').map_or((long, None), |(name, value)| (name, Some(value)));
                let mut value = || {
                    let value = attached.map(String::from).or_else(|| words.next());
                    value.context(format_args!("the tar option --{name} needs a value"))
                };
                match name {
                    _ if name.starts_with("str") && "strip-components".starts_with(name) => {
                        self.strip_components = value()?.parse().context(&word)?;
                    }
                    "exclude" => {
                        let pattern = value()?;
                        self.excluded.extend([format!("*/{pattern}"), pattern]);
                    }
                    // They have no effect on tar's own extraction.
                    "owner" | "group" | "warning" => drop(value()?),
                    "no-same-owner" => self.drops_owners = true,
                    "numeric-owner" => self.numeric_owners = true,
                    "no-same-permissions" => self.masks_modes = true,
                    "touch" => self.drops_times = true,
                    "skip-old-files" | "keep-old-files" => self.keeps_existing = true,
                    _ if IMPLIED_TAR_OPTIONS.contains(&name) => {}
                    _ => return Err(unsupported("tar", &format!("--{name}"))),
                }
            } else if let Some(letters) = word.strip_prefix('-') {
                for letter in letters.chars() {
                    match letter {
                        'x' | 'v' | 'f' | 'z' | 'j' | 'J' | 'a' | 'p' | 'U' => {}
                        'o' => self.drops_owners = true,
                        'm' => self.drops_times = true,
                        'k' => self.keeps_existing = true,
                        _ => return Err(unsupported("tar", &format!("-{letter}"))),
                    }
                }
            } else {
                self.wanted.push(word);
            }
        }
        Ok(())
    }

    fn read_zip(&mut self, words: Vec<String>) -> Result<()> {
        for word in words {
            let letters = word.strip_prefix('-').ok_or_else(|| unsupported("unzip", &word))?;
            for letter in letters.chars() {
                match letter {
                    'o' | 'q' => {}
                    'n' => self.keeps_existing = true,
                    'j' => self.flattens = true,
                    _ => return Err(unsupported("unzip", &format!("-{letter}"))),
                }
            }
        }
        Ok(())
    }

    pub fn selects(&self, name: &str) -> bool {
        let any = |patterns: &[String]| patterns.iter().any(|pattern| covers(pattern, name));
        (self.wanted.is_empty() || any(&self.wanted)) && !any(&self.excluded)
    }
}

/// Whether a pattern matches a name or a directory above it.
pub fn covers(pattern: &str, name: &str) -> bool {
    let ends = name.match_indices('/').map(|(end, _)| end).chain([name.len()]);
    let pattern = pattern.trim_end_matches('/');
    ends.map(|end| &name[..end]).any(|part| part == pattern || glob::matches(pattern, part))
}

fn unsupported(program: &str, option: &str) -> Error {
    let function = if program == "tar" { "tar" } else { "cmd_unzip" };
    Error::invalid(format!(
        "the {program} option {option} is not supported\n\
         hint: archive.{function} hands any option to the program"
    ))
}
