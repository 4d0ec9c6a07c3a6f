//! The `.repo` files of dnf and yum.

use std::ops::Range;

use salt::fs::{self, Attributes};
use salt::prelude::*;

use crate::{files_in, read_lines, text};

pub struct File {
    pub path: String,
    lines: Vec<Vec<u8>>,
}

struct Setting {
    key: String,
    value: String,
    lines: Range<usize>,
}

struct Section {
    id: String,
    settings: Vec<Setting>,
    /// Each with its line.
    comments: Vec<(usize, String)>,
    lines: Range<usize>,
}

/// Where repositories are kept. New ones go in the first.
pub fn folders(given: &[String]) -> Result<Vec<String>> {
    let mut listed = given.join(",");
    for config in ["/etc/dnf/dnf.conf", "/etc/yum.conf"] {
        if listed.is_empty() && fs::is_file(config)? {
            listed = File::read(config)?.settings("main")["reposdir"]
                .as_str()
                .unwrap_or_default()
                .into();
        }
    }
    let listed = if listed.is_empty() { "/etc/yum.repos.d" } else { &listed };
    Ok(listed.split([',', ' ', '\n']).filter(|folder| !folder.is_empty()).map(Into::into).collect())
}

impl File {
    pub fn read(path: &str) -> Result<Self> {
        Ok(Self { path: path.into(), lines: read_lines(path)? })
    }

    pub fn all(folders: &[String]) -> Result<Vec<Self>> {
        let paths = folders
            .iter()
            .map(|folder| files_in(folder, &[".repo"]))
            .collect::<Result<Vec<_>>>()?;
        paths.iter().flatten().map(|path| Self::read(path)).collect()
    }

    pub fn holding(id: &str, folders: &[String]) -> Result<Option<Self>> {
        Ok(Self::all(folders)?.into_iter().find(|file| file.section(id).is_some()))
    }

    fn sections(&self) -> Vec<Section> {
        let mut sections = Vec::<Section>::new();
        for (index, line) in self.lines.iter().map(|line| text(line)).enumerate() {
            let lines = index..index + 1;
            if let Some((id, _)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
                sections.push(Section {
                    id: id.into(),
                    settings: Vec::new(),
                    comments: Vec::new(),
                    lines,
                });
                continue;
            }
            let Some(section) = sections.last_mut() else { continue };
            section.lines.end = lines.end;
            if let Some(comment) = line.trim_start().strip_prefix(['#', ';']) {
                section.comments.push((index, comment.trim().into()));
            } else if let Some(last) =
                section.settings.last_mut().filter(|_| line.starts_with([' ', '\t']))
            {
                last.value = format!("{}\n{}", last.value, line.trim()).trim().into();
                last.lines.end = lines.end;
            } else if let Some((key, value)) = line.split_once('=') {
                section.settings.push(Setting {
                    key: key.trim().into(),
                    value: value.trim().into(),
                    lines,
                });
            }
        }
        sections
    }

    fn section(&self, id: &str) -> Option<Section> {
        self.sections().into_iter().find(|section| section.id == id)
    }

    pub fn ids(&self) -> Vec<String> {
        self.sections().into_iter().map(|section| section.id).collect()
    }

    /// With the section's comments, if it has any, as a list under `comments`.
    pub fn settings(&self, id: &str) -> Map {
        let Some(section) = self.section(id) else { return Map::new() };
        let mut settings: Map =
            section.settings.into_iter().map(|setting| (setting.key, setting.value)).collect();
        if !section.comments.is_empty() {
            settings.insert(
                "comments",
                Value::from_iter(section.comments.into_iter().map(|(_, text)| text)),
            );
        }
        settings
    }

    pub fn add_section(&mut self, id: &str) {
        if self.section(id).is_none() {
            self.lines.extend([format!("[{id}]\n").into(), "\n".into()]);
        }
    }

    fn end_of_settings(section: &Section) -> usize {
        section.settings.last().map_or(section.lines.start + 1, |last| last.lines.end)
    }

    /// Empty text removes the setting.
    pub fn set(&mut self, id: &str, key: &str, value: &str) {
        let Some(section) = self.section(id) else { return };
        let end = Self::end_of_settings(&section);
        let old = section.settings.iter().rev().filter(|setting| setting.key == key);
        let mut places: Vec<_> = old.map(|setting| setting.lines.clone()).collect();
        if places.is_empty() {
            places.push(end..end);
        }
        let entry = format!("{key}={}\n", value.replace('\n', "\n "));
        let mut lines: Vec<Vec<u8>> =
            entry.split_inclusive('\n').filter(|_| !value.is_empty()).map(Into::into).collect();
        for place in places {
            self.lines.splice(place, std::mem::take(&mut lines));
        }
    }

    pub fn set_comments(&mut self, id: &str, comments: &[String]) {
        for (index, _) in self.section(id).iter().flat_map(|section| section.comments.iter().rev())
        {
            self.lines.remove(*index);
        }
        if let Some(end) = self.section(id).as_ref().map(Self::end_of_settings) {
            self.lines
                .splice(end..end, comments.iter().map(|comment| format!("# {comment}\n").into()));
        }
    }

    pub fn remove_section(&mut self, id: &str) {
        while let Some(section) = self.section(id) {
            // Comments that touch the next section's heading are about that one.
            let is_last = section.lines.end == self.lines.len();
            let lines = self.lines[section.lines.clone()].iter().rev();
            let kept = lines.take_while(|line| !is_last && line.starts_with(b"#")).count();
            self.lines.drain(section.lines.start..section.lines.end - kept);
        }
    }

    /// A file that has lost its last repository is removed.
    pub fn save(&self, attributes: Attributes) -> Result<()> {
        match self.sections().is_empty() {
            true => fs::remove(&self.path),
            false => fs::write_with(&self.path, self.lines.concat(), attributes),
        }
    }
}

/// Every repository's settings and file, by id.
pub fn list(folders: &[String]) -> Result<Map> {
    let mut repositories = Map::new();
    for file in File::all(folders)? {
        for id in file.ids() {
            let mut settings = file.settings(&id);
            settings.insert("file", &file.path);
            repositories.insert(id, settings);
        }
    }
    Ok(repositories)
}
