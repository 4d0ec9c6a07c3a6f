use salt::prelude::*;
use salt::process::{self, Command};
use salt_repositories::apt::{self, File, MAIN_FILE};
use salt_repositories::source::Source;

use crate::keys::Key;
use crate::{Plan, difference};

const REPORTED: [&str; 5] = ["comps", "disabled", "line", "architectures", "signedby"];

/// What can be said apart from an apt source's line.
#[derive(Arguments)]
pub struct Line {
    /// apt: the file for a new source. One that ends in `.sources` is in the deb822 format.
    file: Option<String>,
    /// apt: whether `file` is to hold nothing else.
    clean_file: bool,
    /// apt: a Launchpad archive, as `OWNER/NAME`, in place of `name`.
    ppa: Option<String>,
    /// apt: the suite, in place of the line's.
    dist: Option<String>,
    /// apt: the components, in place of the line's.
    comps: Vec<String>,
    /// apt: the architectures to download lists for.
    architectures: Vec<String>,
    /// apt: the keyring that must have signed it.
    signedby: Option<String>,
    /// apt: whether it needs no signature.
    trusted: Option<bool>,
    /// apt: the types, in place of the line's one.
    types: Vec<String>,
    /// apt: the URIs, in place of the line's one.
    uris: Vec<String>,
    /// apt: the suites, in place of the line's one.
    suites: Vec<String>,
}

pub fn ppa_name(archive: &str) -> String {
    format!("ppa:{}", archive.trim_start_matches("ppa:"))
}

fn items(lists: &[String]) -> Vec<String> {
    let items = lists.iter().flat_map(|list| list.split([',', ' ']));
    items.filter(|item| !item.is_empty()).map(Into::into).collect()
}

impl Line {
    fn wanted(&self, name: &str, is_disabled: bool, comments: Option<&[String]>) -> Result<Source> {
        ensure!(!name.trim().contains('\n'), "the name must be one line");
        let mut source = Source::from_line(name).context(format_args!(
            "Name {name} is not valid. This must be the complete repo entry as seen in the sources file"
        ))?;
        let overrides = [
            (&mut source.types, items(&self.types)),
            (&mut source.uris, items(&self.uris)),
            (
                &mut source.suites,
                items(if self.suites.is_empty() { self.dist.as_slice() } else { &self.suites }),
            ),
            (&mut source.components, items(&self.comps)),
        ];
        for (list, given) in overrides.into_iter().filter(|(_, given)| !given.is_empty()) {
            *list = given;
        }
        let options = [
            ("arch", items(&self.architectures).join(",")),
            ("signed-by", self.signedby.clone().unwrap_or_default()),
            ("trusted", if self.trusted == Some(true) { "yes" } else { "" }.into()),
        ];
        for (option, value) in options.into_iter().filter(|(_, value)| !value.is_empty()) {
            source.set_option(option, value);
        }
        source.options.retain(|(option, _)| option != "trusted" || self.trusted != Some(false));
        source.is_disabled = is_disabled;
        if let Some(comments) = comments {
            source.comment = comments
                .iter()
                .flat_map(|text| text.split_whitespace())
                .collect::<Vec<_>>()
                .join(" ");
        }
        for single in source.singles() {
            let line = single.line();
            let is_sound =
                !line.contains(['\n', '\r']) && Source::from_line(&line).as_ref() == Some(&single);
            ensure!(is_sound, "{line:?} is not a source that apt can read");
            // One malformed line stops apt from using any source.
            ensure!(
                single.suites[0].ends_with('/') == single.components.is_empty(),
                "a suite needs components, unless it ends in `/`, when it may have none"
            );
        }
        Ok(source)
    }
}

pub fn configure<'p>(
    name: &str,
    line: &Line,
    is_disabled: bool,
    comments: Option<Vec<String>>,
    key: &'p Key,
) -> Result<Option<Plan<'p>>> {
    let name = line.ppa.as_deref().map_or(name.into(), ppa_name);
    if name.starts_with("ppa:") {
        ensure!(!is_disabled, "a PPA cannot be disabled\nhint: use pkgrepo.absent");
        return add_ppa(name);
    }
    let wanted = line.wanted(&name, is_disabled, comments.as_deref())?;
    key.check()?;
    let path = line.file.as_deref().unwrap_or(MAIN_FILE);
    ensure!(!line.clean_file || line.file.is_some(), "'clean_file' needs 'file'");
    let mut files = File::all()?;
    if !files.iter().any(|file| file.path == path) {
        files.push(File::read(path)?);
    }
    let before = apt::describe_closest(&files, &wanted);

    let (mut edited, mut changes) = (Vec::<File>::new(), Map::new());
    for file in files.iter_mut().filter(|file| line.clean_file && file.path == path) {
        let is_other = |source: &Source| !source.is_disabled && !source.overlaps(&wanted);
        let count = file.sources().filter(|(_, source)| !source.is_disabled).count();
        if file.sources().any(|(_, source)| is_other(source)) || count > wanted.singles().len() {
            changes.insert("clean_file", path);
            *file = File::empty(path);
            edited.push(file.clone());
        }
    }
    // A file of lines holds several suites as several sources.
    let parts = if path.ends_with(".sources") { vec![wanted.clone()] } else { wanted.singles() };
    for part in parts {
        let Some(file) = with_source(&files, path, part, line, comments.is_some()) else {
            continue;
        };
        edited.retain(|other| other.path != file.path);
        files
            .iter_mut()
            .filter(|other| other.path == file.path)
            .for_each(|other| *other = file.clone());
        edited.push(file);
    }
    match (before, apt::describe_closest(&files, &wanted)) {
        (Some(before), Some(after)) => changes.extend(difference(&before, &after, REPORTED)),
        _ => changes = map! { "repo" => &name },
    }
    if changes.is_empty() && !edited.is_empty() {
        changes.insert("repo", &name);
    }
    let keyring = key.destination(wanted.option("signed-by"), !edited.is_empty())?;
    if edited.is_empty() {
        let Some(path) = keyring.path() else { return Ok(None) };
        changes.insert("key", path);
    }
    let apply = move || {
        key.install(&keyring)?;
        edited.iter().try_for_each(File::save)
    };
    Ok(Some(Plan { changes, apply: Box::new(apply) }))
}

/// The file as it must become to have `wanted`, unless some file has that already.
fn with_source(
    files: &[File],
    path: &str,
    mut wanted: Source,
    line: &Line,
    has_comments: bool,
) -> Option<File> {
    let Some((file, place, old)) = apt::closest(files, &wanted) else {
        let mut file = files.iter().find(|file| file.path == path)?.clone();
        file.push(wanted);
        return Some(file);
    };
    let (inside, mut sources) = old.split(&wanted);
    if file.is_deb822() {
        // A stanza can say more than a line can, and keeps it.
        let named = std::mem::replace(&mut wanted.options, inside.options.clone());
        wanted.options.retain(|(option, _)| option != "trusted" || line.trusted == Some(true));
        named.into_iter().for_each(|(option, value)| wanted.set_option(&option, value));
    }
    if !has_comments && (wanted.comment.is_empty() || file.is_deb822()) {
        wanted.comment = inside.comment.clone();
    }
    if inside.means_the_same_as(&wanted) && inside.comment.trim() == wanted.comment.trim() {
        return None;
    }
    sources.push(wanted);
    let mut file = file.clone();
    file.replace(place, sources);
    Some(file)
}

fn add_ppa(name: String) -> Result<Option<Plan<'static>>> {
    if apt::get(&name)?["enabled"].is_truthy() {
        return Ok(None);
    }
    let changes = map! { "repo" => &name };
    let apply = move || {
        ensure!(
            process::which("add-apt-repository").is_some(),
            "a PPA needs add-apt-repository\nhint: install software-properties-common"
        );
        let proxies = process::variables().into_iter();
        let command = Command::new(["add-apt-repository", "--yes", &name]);
        proxies
            .fold(command, |command, (name, value)| command.variable(&name, &value))
            .run()
            .map(drop)
    };
    Ok(Some(Plan { changes, apply: Box::new(apply) }))
}

pub fn remove(name: &str) -> Result<Option<Plan<'static>>> {
    let mut unwanted = apt::named(name)?;
    if name.starts_with("ppa:") {
        unwanted.iter_mut().for_each(|source| source.types.push("deb-src".into()));
    }
    let mut edited = Vec::new();
    for mut file in File::all()? {
        let mut replacements = Vec::new();
        for (place, source) in file.sources() {
            let is_meant = |unwanted: &&Source| {
                source.overlaps(unwanted) && source.has_architectures_of(unwanted)
            };
            let Some(unwanted) = unwanted.iter().find(is_meant) else { continue };
            let (mut inside, mut rest) = source.split(unwanted);
            inside.components.retain(|component| {
                !unwanted.components.is_empty() && !unwanted.components.contains(component)
            });
            rest.extend((!inside.components.is_empty()).then_some(inside));
            replacements.push((place, rest));
        }
        if !replacements.is_empty() {
            replacements.into_iter().rev().for_each(|(place, rest)| file.replace(place, rest));
            edited.push(file);
        }
    }
    Ok((!edited.is_empty()).then(|| Plan {
        changes: map! { "repo" => name },
        apply: Box::new(move || edited.iter().try_for_each(File::save)),
    }))
}
