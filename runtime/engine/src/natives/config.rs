//! The `config` execution module: one lookup over the config, the grains and the pillar.

use saltern_core::{CallError, Reply};
use saltern_render::{Live, MergeStrategy};
use saltern_value::{Value, glob};

use super::{Call, Native, lookup};
use crate::Job;

/// What a lookup falls back on.
const DEFAULTS: [(&str, &str); 4] = [
    ("aliases.file", "/etc/aliases"),
    ("ca.cert_base_path", "/etc/pki"),
    ("hosts.file", "/etc/hosts"),
    ("test.foo", "unconfigured"),
];

pub(super) const FUNCTIONS: &[Native] = &[
    Native::live(
        "config.get(key, default='', delimiter=':', merge=None, omit_opts=False, omit_pillar=False, omit_master=False, omit_grains=False)",
        "The value under `key` in the config, else the grains, else the pillar, else `default`. \
         With `merge` (recurse or overwrite) all three are merged, the config winning.",
        get,
    ),
    Native::live(
        "config.option(value, default=None, omit_opts=False, omit_grains=False, omit_pillar=False, omit_master=False, omit_all=False, wildcard=False)",
        "As config.get, for a top-level key. With `wildcard`, all keys that a glob matches.",
        option,
    ),
    Native::live(
        "config.merge(value, default='', omit_opts=False, omit_master=False, omit_pillar=False)",
        "A top-level key of the config and the pillar, with their mappings or lists joined.",
        |call| {
            let sources = [Source::Config, Source::Master, Source::Pillar, Source::Defaults];
            let sources = sources.into_iter().filter(|source| source.is_wanted(call));
            Ok(joined(&call.job, &call.text("value"), sources)?
                .unwrap_or_else(|| call.get("default")))
        },
    ),
    Native::data("config.items()", "The whole config.", |call| {
        Ok(call.job.options().clone().into())
    }),
    Native::live(
        "config.dot_vals(value)",
        "The config's keys that start with `value` and a dot.",
        |call| {
            let prefix = format!("{}.", call.text("value"));
            matching(call, [Source::Config, Source::Master].into_iter(), &|key| {
                key.starts_with(&prefix)
            })
        },
    ),
    Native::data(
        "config.backup_mode(backup='')",
        "`backup`, or else the config's `backup_mode`.",
        |call| {
            Ok(if call.flag("backup") {
                call.value("backup")?.into()
            } else {
                (&call.job.options()["backup_mode"]).into()
            })
        },
    ),
    Native::data("config.manage_mode(mode)", "A file mode as four octal digits.", manage_mode),
    Native::data(
        "config.valid_fileproto(uri)",
        "Whether Salt knows the scheme of this URL.",
        |call| {
            let uri = call.text("uri").to_ascii_lowercase();
            let schemes = ["salt", "file", "http", "https", "ftp", "swift", "s3"];
            Ok(uri.split_once(':').is_some_and(|(scheme, _)| schemes.contains(&scheme)).into())
        },
    ),
];

#[derive(Clone, Copy)]
pub(super) enum Source {
    Config,
    Grains,
    Pillar,
    /// The pillar's `master` key.
    Master,
    Defaults,
}

impl Source {
    /// Those that the call does not omit, the strongest first.
    fn wanted(call: &Call) -> impl DoubleEndedIterator<Item = Self> {
        let all = [Self::Config, Self::Grains, Self::Pillar, Self::Master, Self::Defaults];
        all.into_iter().filter(|source| source.is_wanted(call))
    }

    fn is_wanted(self, call: &Call) -> bool {
        let flag = match self {
            Self::Config => "omit_opts",
            Self::Grains => "omit_grains",
            Self::Pillar => "omit_pillar",
            Self::Master => "omit_master",
            Self::Defaults => return true,
        };
        !call.flag(flag) && !call.flag("omit_all")
    }

    fn data(self, job: &Job) -> Result<Live, CallError> {
        match self {
            Self::Config => job.opts(),
            Self::Grains => job.grains(),
            Self::Pillar => job.pillar_or_stand_in(),
            Self::Master => Ok(job.pillar_or_stand_in()?.get("master").unwrap_or_default()),
            Self::Defaults => Ok(Live::from_iter(DEFAULTS)),
        }
    }
}

/// Later sources are not looked at, so a key of the config never compiles the pillar.
fn first(call: &Call, find: &dyn Fn(&Live) -> Option<Live>) -> Result<Option<Live>, CallError> {
    let mut found = Source::wanted(call).map(|source| Ok(find(&source.data(&call.job)?)));
    found.find_map(Result::transpose).transpose()
}

fn get(call: &Call) -> Result<Live, CallError> {
    let found = match call.optional_text("merge") {
        None => first(call, &|data| lookup::traverse(call, data))?,
        Some(strategy) => {
            let strategy = if strategy == "overwrite" {
                MergeStrategy::Overwrite
            } else {
                MergeStrategy::Recurse
            };
            let key = call.text("key");
            let delimiter = lookup::delimiter(call);
            let head = key.split_once(&delimiter).filter(|_| !delimiter.is_empty());
            let head = head.map_or(key.as_str(), |(head, _)| head);
            let mut merged = Live::map();
            for source in Source::wanted(call).rev() {
                let layer = source.data(&call.job)?.get(head).map(|value| (head, value));
                merged = merged.merged(&Live::from_iter(layer), strategy, false)?;
            }
            lookup::traverse(call, &merged)
        }
    };
    let Some(found) = found else { return Ok(call.get("default")) };
    // Salt leaves a URL as it is if its profile is not configured.
    let profile = found.as_str().and_then(|text| text.strip_prefix("sdb://")?.split('/').next());
    if let Some(profile) = profile
        && (call.job.options().contains_key(profile) || call.job.pillar()?.get(profile).is_some())
    {
        return Err(CallError::failed(format!(
            "'{}' is an sdb:// URL, which is not supported",
            call.text("key")
        )));
    }
    Ok(found)
}

fn option(call: &Call) -> Result<Live, CallError> {
    let (key, default) =
        (call.get("value"), Some(call.get("default")).filter(|default| !default.is_null()));
    if !call.flag("wildcard") {
        return Ok(first(call, &|data| data.get(&key))?.or(default).unwrap_or("".into()));
    }
    let pattern = key.to_string();
    let found = matching(call, Source::wanted(call), &|key| glob::matches(&pattern, key))?;
    Ok(default.filter(|_| !found.is_truthy()).unwrap_or(found))
}

fn matching(
    call: &Call,
    sources: impl DoubleEndedIterator<Item = Source>,
    is_wanted: &dyn Fn(&str) -> bool,
) -> Result<Live, CallError> {
    let found = Live::map();
    for source in sources.rev() {
        let data = source.data(&call.job)?;
        for key in data.keys().into_iter().filter(|key| key.as_str().is_some_and(is_wanted)) {
            found.insert(&key, data.get(&key).unwrap_or_default());
        }
    }
    Ok(found)
}

/// A key's first value, extended by later ones of the same type.
pub(super) fn joined(
    job: &Job,
    key: &str,
    sources: impl Iterator<Item = Source>,
) -> Result<Option<Live>, CallError> {
    let mut joined: Option<Live> = None;
    for source in sources {
        let Some(next) = source.data(job)?.get(key).filter(|value| !value.is_null()) else {
            continue;
        };
        joined = Some(match joined {
            None => next,
            Some(old) if old.is_map() && next.is_map() => {
                next.entries().into_iter().chain(old.entries()).collect()
            }
            Some(old) if old.is_list() && next.is_list() => {
                Live::list(old.items().into_iter().chain(next.items()))
            }
            Some(old) => old,
        });
    }
    Ok(joined)
}

fn manage_mode(call: &Call) -> Result<Reply, CallError> {
    let digits = |mode: String| {
        format!("{:0>4}", mode.replace("0o", "0").trim_matches(['"', '\'']).trim_start_matches('0'))
    };
    Ok(Value::from(call.optional_text("mode").map(digits)).into())
}
