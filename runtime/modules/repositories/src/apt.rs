//! apt's files of sources.

use std::collections::BTreeMap;

use salt::prelude::*;
use salt::{fs, job};

use crate::source::Source;
use crate::{files_in, read_lines, text};

pub const MAIN_FILE: &str = "/etc/apt/sources.list";
const FOLDER: &str = "/etc/apt/sources.list.d";

/// A line or a stanza, or what lies between them.
#[derive(Clone)]
struct Block {
    bytes: Vec<u8>,
    source: Option<Source>,
}

#[derive(Clone)]
pub struct File {
    pub path: String,
    blocks: Vec<Block>,
}

impl File {
    pub fn empty(path: &str) -> Self {
        Self { path: path.into(), blocks: Vec::new() }
    }

    pub fn read(path: &str) -> Result<Self> {
        let (mut file, lines) = (Self::empty(path), read_lines(path)?);
        let is_deb822 = file.is_deb822();
        let is_blank = |line: &[u8]| line.trim_ascii().is_empty();
        for group in lines.chunk_by(|line, next| is_deb822 && !is_blank(line) && !is_blank(next)) {
            let texts: Vec<_> = group.iter().map(|line| text(line)).collect();
            let source =
                if is_deb822 { Source::from_stanza(&texts) } else { Source::from_line(&texts[0]) };
            file.blocks.push(Block { bytes: group.concat(), source });
        }
        Ok(file)
    }

    pub fn all() -> Result<Vec<Self>> {
        let others = files_in(FOLDER, &[".list", ".sources"])?;
        [MAIN_FILE].into_iter().chain(others.iter().map(String::as_str)).map(Self::read).collect()
    }

    pub fn is_deb822(&self) -> bool {
        self.path.ends_with(".sources")
    }

    /// Each with its place.
    pub fn sources(&self) -> impl Iterator<Item = (usize, &Source)> {
        self.blocks
            .iter()
            .enumerate()
            .filter_map(|(place, block)| Some((place, block.source.as_ref()?)))
    }

    fn blocks_for(&self, sources: Vec<Source>) -> Vec<Block> {
        let mut blocks = Vec::new();
        for source in sources {
            if self.is_deb822() {
                blocks.extend(
                    (!blocks.is_empty()).then(|| Block { bytes: "\n".into(), source: None }),
                );
                blocks.push(Block { bytes: source.stanza().into(), source: Some(source) });
            } else {
                let line = |single: Source| Block {
                    bytes: (single.line() + "\n").into(),
                    source: Some(single),
                };
                blocks.extend(source.singles().into_iter().map(line));
            }
        }
        blocks
    }

    /// Later places move.
    pub fn replace(&mut self, place: usize, sources: Vec<Source>) {
        self.blocks.splice(place..=place, self.blocks_for(sources));
    }

    pub fn push(&mut self, source: Source) {
        if self.is_deb822()
            && self.blocks.last().is_some_and(|last| !last.bytes.trim_ascii().is_empty())
        {
            self.blocks.push(Block { bytes: "\n".into(), source: None });
        }
        self.blocks.extend(self.blocks_for(vec![source]));
    }

    /// A file of its own that has lost its last source is removed.
    pub fn save(&self) -> Result<()> {
        let is_spare = |block: &Block| {
            let mut lines = block.bytes.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii);
            block.source.is_none() && lines.all(|line| line.is_empty() || line.starts_with(b"#"))
        };
        if self.path != MAIN_FILE && self.blocks.iter().all(is_spare) {
            return fs::remove(&self.path);
        }
        fs::write(
            &self.path,
            self.blocks.iter().flat_map(|block| &block.bytes).copied().collect::<Vec<_>>(),
        )
    }

    /// As Salt shows one combination of a source in this file.
    fn describe(&self, source: &Source, single: &Source) -> Map {
        let mut shown = single.clone();
        if self.is_deb822() {
            shown.comment.clear();
            shown
                .options
                .retain(|(name, _)| ["arch", "signed-by", "trusted"].contains(&name.as_str()));
            shown.options.sort();
        }
        map! {
            "file" => &self.path,
            "comps" => source.components.clone(),
            "disabled" => source.is_disabled,
            "enabled" => !source.is_disabled,
            "dist" => &single.suites[0],
            "suites" => source.suites.clone(),
            "type" => &single.types[0],
            "types" => source.types.clone(),
            "uri" => &single.uris[0],
            "uris" => source.uris.clone(),
            "line" => shown.line(),
            "architectures" => source.architectures(),
            "signedby" => source.option("signed-by").unwrap_or_default(),
        }
    }
}

/// The sources that a name stands for: its line, or a PPA under each of Launchpad's addresses.
pub fn named(name: &str) -> Result<Vec<Source>> {
    let Some(archive) = name.strip_prefix("ppa:") else {
        return Ok(Source::from_line(name).into_iter().collect());
    };
    let release: String = job::grain("oscodename")?;
    let hosts = ["https://ppa.launchpadcontent.net", "http://ppa.launchpad.net"].iter();
    Ok(hosts
        .filter_map(|host| {
            Source::from_line(&format!("deb {host}/{archive}/ubuntu {release} main"))
        })
        .collect())
}

/// Every source, by URI.
pub fn list() -> Result<Value> {
    let mut by_uri = BTreeMap::<_, Vec<_>>::new();
    for file in File::all()? {
        for (_, source) in file.sources() {
            for single in source.singles() {
                by_uri
                    .entry(single.uris[0].clone())
                    .or_default()
                    .push(file.describe(source, &single));
            }
        }
    }
    Ok(by_uri.into())
}

/// The file and place of the source that is most like `wanted`, among those that overlap it.
pub fn closest<'f>(files: &'f [File], wanted: &Source) -> Option<(&'f File, usize, &'f Source)> {
    let all = files
        .iter()
        .flat_map(|file| file.sources().map(move |(place, source)| (file, place, source)));
    all.filter(|(_, _, source)| source.overlaps(wanted)).min_by_key(|(_, _, source)| {
        (
            source.is_disabled,
            !source.has_architectures_of(wanted),
            !source.means_the_same_as(wanted),
        )
    })
}

pub fn describe_closest(files: &[File], wanted: &Source) -> Option<Map> {
    closest(files, wanted).map(|(file, _, source)| file.describe(source, &source.split(wanted).0))
}

/// Empty if there is no such source.
pub fn get(name: &str) -> Result<Map> {
    let files = File::all()?;
    Ok(named(name)?.iter().find_map(|wanted| describe_closest(&files, wanted)).unwrap_or_default())
}
