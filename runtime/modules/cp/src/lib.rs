//! Fetches files from the file roots and the web, and exchanges them with a master. Listing the file roots is the engine's job.

mod cache;
mod transfer;

use cache::Fetch;
use salt::fs::{self, Attributes, FileKind};
use salt::prelude::*;
use salt::{job, sources};
use salt_fetch::{Filter, Source};

salt::execution_module!(
    cache_file,
    cache_files,
    cache_dir,
    cache_dest,
    is_cached,
    get_file,
    get_url,
    get_file_str,
    get_dir,
    get_template,
    hash_file,
    stat_file,
    cache_master,
    cache_local_file,
    list_minion,
    transfer::push,
    transfer::push_dir,
    transfer::recv,
    transfer::recv_chunked
);

/// Makes a local copy of a file and gives its path, or `False` if there is no such file.
#[salt::function]
fn cache_file(
    /// A `salt://`, `http://`, `https://` or `file://` URL, or an absolute path.
    path: String,
    /// The environment of a `salt://` URL.
    saltenv: Option<String>,
    /// The hash that the file must have, or the URL of a list of hashes. A copy that has it is reused.
    source_hash: Option<String>,
    /// Checks the server's certificate.
    #[default(true)]
    verify_ssl: bool,
    /// Downloads again only if the server's ETag has changed.
    use_etag: bool,
    /// The file's name in the list of hashes.
    source_hash_name: Option<String>,
) -> Result<Value> {
    let source = Source::parse(&path, saltenv.as_deref())?;
    let fetch = Fetch::expecting(
        source_hash,
        source_hash_name.as_deref(),
        &source,
        saltenv.as_deref(),
        verify_ssl,
    )?;
    Ok(or_false(Fetch { use_etag, ..fetch }.local_copy(&source)?))
}

/// Makes local copies of several files, and gives their paths.
#[salt::function]
fn cache_files(
    /// URLs, as a list or separated by commas.
    paths: Value,
    /// The environment of `salt://` URLs.
    saltenv: Option<String>,
) -> Result<Vec<Value>> {
    let paths = match paths {
        Value::Str(paths) => paths.split(',').map(String::from).collect(),
        list => Vec::<String>::from_value(list)?,
    };
    let copy = |path: &String| Fetch::PLAIN.local_copy(&Source::parse(path, saltenv.as_deref())?);
    paths.iter().map(|path| copy(path).map(or_false)).collect()
}

/// Makes local copies of the files below a `salt://` folder, and gives their paths.
#[salt::function]
fn cache_dir(
    /// The folder.
    path: String,
    /// Its environment.
    saltenv: Option<String>,
    /// Copies empty folders too.
    include_empty: bool,
    filter: Filter,
) -> Result<Vec<String>> {
    cache_tree(&Source::parse(&path, saltenv.as_deref())?, include_empty, Some(&filter))
}

/// Makes local copies of all the files of an environment, and gives their paths.
#[salt::function]
fn cache_master(
    /// The environment.
    saltenv: Option<String>,
) -> Result<Vec<String>> {
    cache_tree(&Source::parse("salt://", saltenv.as_deref())?, false, None)
}

fn cache_tree(
    folder: &Source,
    include_empty: bool,
    filter: Option<&Filter>,
) -> Result<Vec<String>> {
    let mut copies = Vec::new();
    for entry in sources::list_tree(folder.location())? {
        let source = folder.join(&entry.name);
        if !filter.map_or(Ok(true), |filter| filter.admits(source.path()))? {
            continue;
        }
        if entry.kind != FileKind::Directory {
            copies.extend(Fetch::PLAIN.local_copy(&source)?);
        } else if include_empty {
            fs::create_directories(&cache::path(&source)?, Attributes::KEEP)?;
        }
    }
    Ok(copies)
}

/// Keeps a copy of one of this machine's files, and gives its path, or empty text if there is no such file.
#[salt::function]
fn cache_local_file(
    /// The file's absolute path.
    path: String,
) -> Result<String> {
    if !fs::is_file(&path)? {
        return Ok(String::new());
    }
    let copy = cache::local_files(&fs::real_path(&path)?)?;
    Fetch::PLAIN.store(&fs::open(&path)?, &copy, &Source::Local(path))?;
    Ok(copy)
}

/// The paths of the copies that `cp.cache_file` and the like have made.
#[salt::function]
fn list_minion(
    /// The environment of those that came from the file roots.
    saltenv: Option<String>,
) -> Result<Vec<String>> {
    let mut copies = Vec::new();
    for folder in [cache_dest("salt://".into(), saltenv)?, cache::local_files("/")?] {
        if fs::is_directory(&folder)? {
            copies
                .extend(transfer::files_below(&folder)?.iter().map(|file| fs::join(&folder, file)));
        }
    }
    Ok(copies)
}

/// The path that the local copy of a file has, or would have.
#[salt::function]
fn cache_dest(
    /// The file's URL.
    url: String,
    /// The environment of a `salt://` URL.
    saltenv: Option<String>,
) -> Result<String> {
    cache::path(&Source::parse(&url, saltenv.as_deref())?)
}

/// The path of a file's local copy, or empty text if it has none.
#[salt::function]
fn is_cached(
    /// The file's URL.
    path: String,
    /// The environment of a `salt://` URL.
    saltenv: Option<String>,
) -> Result<String> {
    let copy = match Source::parse(&path, saltenv.as_deref())? {
        Source::Local(path) => cache::local_files(&fs::real_path(&path)?)?,
        source => cache::path(&source)?,
    };
    Ok(if fs::exists(&copy)? { copy } else { String::new() })
}

/// Copies a file from the file roots, and gives the new path, or empty text if there is no such file.
#[salt::function]
fn get_file(
    /// The file's URL.
    path: String,
    /// Where to put it: a file, or a folder.
    dest: String,
    /// The file's environment.
    saltenv: Option<String>,
    /// Makes the missing folders above `dest`.
    makedirs: bool,
    /// Renders `path` and `dest` first, with this renderer.
    template: Option<String>,
    /// Has no effect.
    _gzip: Option<Value>,
    extra: Extra,
) -> Result<Value> {
    let [path, dest] = render_names([path, dest], template.as_deref(), &extra)?;
    let source = Source::parse(&path, saltenv.as_deref())?;
    if source.metadata()?.is_none() {
        return Ok("".into());
    }
    Ok(or_false(deliver(&source, &dest, makedirs, &Fetch::PLAIN)?))
}

/// Fetches a file, and gives the new path, or `False` if there is no such file.
#[salt::function]
fn get_url(
    /// A `salt://`, `http://`, `https://` or `file://` URL.
    path: String,
    /// Where to put it. Without this it goes to the cache, and with `None` its text is returned.
    dest: Destination,
    /// The environment of a `salt://` URL.
    saltenv: Option<String>,
    /// Makes the missing folders above `dest`.
    makedirs: bool,
    /// The hash that the file must have.
    source_hash: Option<String>,
) -> Result<Value> {
    let source = Source::parse(&path, saltenv.as_deref())?;
    let fetch = Fetch::expecting(source_hash, None, &source, saltenv.as_deref(), true)?;
    match dest.0 {
        Some(dest) => Ok(or_false(deliver(&source, &dest, makedirs, &fetch)?)),
        None => {
            fetch.local_copy(&source)?.map_or(Ok(false.into()), |copy| get_file_str(copy, None))
        }
    }
}

/// A path that is empty when it is left out, which differs from `None`.
struct Destination(Option<String>);

impl FromValue for Destination {
    fn type_name() -> String {
        String::type_name()
    }

    fn from_value(value: Value) -> Result<Self> {
        Option::from_value(value).map(Self)
    }

    fn absent() -> Option<Value> {
        Some("".into())
    }
}

/// The text of a file, or `False` if there is no such file.
#[salt::function]
fn get_file_str(
    /// A `salt://`, `http://`, `https://` or `file://` URL, or an absolute path.
    path: String,
    /// The environment of a `salt://` URL.
    saltenv: Option<String>,
) -> Result<Value> {
    let source = Source::parse(&path, saltenv.as_deref())?;
    if !matches!(source, Source::Web(_)) && source.metadata()?.is_none() {
        return Ok(false.into());
    }
    let text = String::from_utf8(source.open(true)?.into_bytes()?);
    Ok(text.context(format_args!("cannot read {source} as text"))?.into())
}

/// Copies a `salt://` folder into a local one, and gives the paths of the new files.
#[salt::function]
fn get_dir(
    /// The folder's URL.
    path: String,
    /// The folder that will hold it.
    dest: String,
    /// The folder's environment.
    saltenv: Option<String>,
    /// Renders `path` and `dest` first, with this renderer.
    template: Option<String>,
    /// Has no effect.
    _gzip: Option<Value>,
    extra: Extra,
) -> Result<Vec<String>> {
    let [path, dest] = render_names([path, dest], template.as_deref(), &extra)?;
    let folder = Source::parse(&path, saltenv.as_deref())?;
    let name = folder.path().trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    let mut copies = Vec::new();
    for entry in sources::list_tree(folder.location())? {
        let copy = fs::join(&fs::join(&dest, name), &entry.name);
        match entry.kind {
            FileKind::Directory => fs::create_directories(&copy, Attributes::KEEP)?,
            _ => copies.extend(deliver(&folder.join(&entry.name), &copy, true, &Fetch::PLAIN)?),
        }
    }
    Ok(copies)
}

/// Renders a template to a file, and gives its path, or empty text if there is no such template.
#[salt::function]
fn get_template(
    /// The template's URL.
    path: String,
    /// The file to write. Empty text stands for one in the cache.
    dest: String,
    /// The renderer.
    #[default("jinja")]
    template: String,
    /// The template's environment.
    saltenv: Option<String>,
    /// Makes the missing folders above `dest`.
    makedirs: bool,
    /// Variables for the template, as are all further arguments.
    context: Map,
    extra: Extra,
) -> Result<String> {
    let source = Source::parse(&path, saltenv.as_deref())?;
    let Value::Str(text) = get_file_str(path, saltenv)? else { return Ok(String::new()) };
    let variables = extra.0.into_iter().chain(context).collect();
    let rendered: String = match &source {
        Source::Salt(url) => sources::render(url, &template, &variables)?,
        _ => sources::render_text(&source.to_string(), &text, &template, &variables)?,
    };
    let is_for_cache = dest.is_empty();
    let dest = if is_for_cache { cache::rendered_path(&source)? } else { dest };
    if !prepare_folder(&dest, makedirs || is_for_cache)? {
        return Ok(String::new());
    }
    fs::write(&dest, rendered)?;
    Ok(dest)
}

/// A file's hash and its algorithm, which is the config's `hash_type`.
#[salt::function]
fn hash_file(
    /// A `salt://` URL or an absolute path.
    path: String,
    /// The environment of a `salt://` URL.
    saltenv: Option<String>,
) -> Result<Value> {
    let source = Source::parse(&path, saltenv.as_deref())?;
    if source.metadata()?.is_none() {
        return Ok(if matches!(source, Source::Salt(_)) { "".into() } else { Map::new().into() });
    }
    let algorithm: String = job::config("hash_type")?;
    Ok(map! { "hsum" => source.open(true)?.digest(&algorithm)?, "hash_type" => algorithm }.into())
}

/// A file's mode, or `None` if there is no such file.
#[salt::function]
fn stat_file(
    /// A `salt://` URL or an absolute path.
    path: String,
    /// The environment of a `salt://` URL.
    saltenv: Option<String>,
    /// Gives text such as `0644`, and not the number that `stat` does.
    #[default(true)]
    octal: bool,
) -> Result<Option<Value>> {
    const REGULAR_FILE: u32 = 0o100_000;
    let found = Source::parse(&path, saltenv.as_deref())?.metadata()?;
    Ok(found.map(
        |found| if octal { Mode(found.mode).into() } else { (REGULAR_FILE | found.mode).into() },
    ))
}

fn or_false(path: Option<String>) -> Value {
    path.map_or(false.into(), Value::from)
}

/// Copies a source to `dest`, or into it if it is a folder, or to the cache if it is empty.
fn deliver(source: &Source, dest: &str, makedirs: bool, fetch: &Fetch) -> Result<Option<String>> {
    if dest.is_empty() {
        return fetch.local_copy(source);
    }
    // The engine has its own copy of a master's file.
    let content = if matches!(source, Source::Salt(_)) && fetch.checksum.is_none() {
        source.metadata()?.map(|_| source.open(true))
    } else {
        fetch.local_copy(source)?.map(|copy| fs::open(&copy))
    };
    let Some(content) = content.transpose()? else { return Ok(None) };
    let is_folder = dest.ends_with('/') || fs::is_directory(dest)?;
    let dest = if is_folder { fs::join(dest, source.file_name()) } else { dest.into() };
    if !prepare_folder(&dest, makedirs)? {
        return Ok(None);
    }
    cache::write(&content, &dest)?;
    Ok(Some(dest))
}

/// Whether the folder of `file` is there now.
fn prepare_folder(file: &str, makedirs: bool) -> Result<bool> {
    let folder = fs::parent(file).unwrap_or("/");
    if makedirs {
        fs::create_directories(folder, Attributes::KEEP)?;
    }
    fs::is_directory(folder)
}

fn render_names(names: [String; 2], renderer: Option<&str>, extra: &Extra) -> Result<[String; 2]> {
    let Some(renderer) = renderer else { return Ok(names) };
    extra.refuse(&["pillar", "pillarenv"])?;
    let [path, dest] =
        names.map(|name| sources::render_text("a file name", &name, renderer, &Map::new()));
    Ok([path?, dest?])
}
