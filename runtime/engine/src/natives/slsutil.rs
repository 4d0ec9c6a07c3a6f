//! The `slsutil` execution module: helpers for templates.

use saltern_core::pytext::Wrapping;
use saltern_core::{Arguments, CallError, Job as _, Reply, Template};
use saltern_render::{Live, Request};
use saltern_value::{Map, Value, json};
use saltern_yaml::Flow;

use super::{Call, Native};
use crate::roots::{normalize, split_saltenv};

const BANNER_TITLE: &str = "THIS FILE IS MANAGED BY SALT - DO NOT EDIT";
const BANNER_TEXT: &str = "The contents of this file are managed by Salt. Any changes to this file \
                           may be overwritten automatically and without warning.";
/// The widest banner, and the deepest indentation of JSON.
const MAX_WIDTH: usize = 10_000;

pub(super) const FUNCTIONS: &[Native] = &[
    Native::live(
        "slsutil.update(dest, upd, recursive_update=True, merge_lists=False)",
        "Merges `upd` into `dest`, which it changes and returns.",
        |call| {
            let (dest, upd) = (call.mapping("dest")?, call.mapping("upd")?);
            match call.flag("recursive_update") {
                true => dest.update(&upd, call.flag("merge_lists"))?,
                false => upd.entries().into_iter().for_each(|(key, value)| dest.insert(key, value)),
            }
            Ok(dest)
        },
    ),
    Native::live(
        "slsutil.merge(obj_a, obj_b, strategy='smart', renderer='yaml', merge_lists=False)",
        "A new mapping with `obj_b` merged over `obj_a`. `strategy` is smart, recurse, overwrite, list or none.",
        |call| merge(call, call.get("obj_a"), call.get("obj_b")),
    ),
    Native::live(
        "slsutil.merge_all(lst, strategy='smart', renderer='yaml', merge_lists=False)",
        "As slsutil.merge, over a list of mappings in order.",
        |call| {
            let list = Some(call.get("lst"))
                .filter(Live::is_list)
                .ok_or_else(|| call.wrong_type("lst", "a list"))?;
            list.items().into_iter().try_fold(Live::map(), |merged, next| merge(call, merged, next))
        },
    ),
    Native::data(
        "slsutil.renderer(path=None, string=None, default_renderer='jinja|yaml', **kwargs)",
        "Renders the file or URL `path`, or the text `string`. Further keywords become variables.",
        render,
    ),
    Native::data(
        "slsutil.serialize(serializer, obj, **mod_kwargs)",
        "`obj` as yaml or json. Further keywords are options, such as `default_flow_style`, `indent` and `sort_keys`.",
        serialize,
    ),
    Native::data(
        "slsutil.deserialize(serializer, stream_or_string, **mod_kwargs)",
        "Reads a text of yaml or json.",
        deserialize,
    ),
    Native::data(
        "slsutil.file_exists(path, saltenv='base')",
        "Whether `salt://PATH` is a file.",
        |call| Ok(is_file(call, &call.text("path"))?.into()),
    ),
    Native::data(
        "slsutil.dir_exists(path, saltenv='base')",
        "Whether `salt://PATH` is a folder.",
        |call| Ok(is_folder(call, &call.text("path"))?.into()),
    ),
    Native::data(
        "slsutil.path_exists(path, saltenv='base')",
        "Whether `salt://PATH` is a file or a folder.",
        |call| Ok(exists(call, &call.text("path"))?.into()),
    ),
    Native::data(
        "slsutil.findup(startpath, filenames, saltenv='base')",
        "The first of `filenames` in the `salt://` folder `startpath`, or in the nearest one above it.",
        find_up,
    ),
    Native::data(
        "slsutil.banner(width=72, commentchar='#', borderchar='#', blockstart=None, blockend=None, title=None, text=None, newline=False)",
        "A comment block for the top of a managed file.",
        banner,
    ),
    Native::live(
        "slsutil.boolstr(value, true='true', false='false')",
        "`true` or `false`, as `value` is.",
        |call| Ok(call.get(if call.flag("value") { "true" } else { "false" })),
    ),
];

fn merge(call: &Call, first: Live, second: Live) -> Result<Live, CallError> {
    first.merged(&second, call.text("strategy").parse()?, call.flag("merge_lists"))
}

fn render(call: &Call) -> Result<Reply, CallError> {
    let context: Live = call.extra.iter().map(|(name, value)| (name.as_str(), value)).collect();
    let mut saltenv = context.remove("saltenv").map_or("base".into(), |name| name.to_string());
    let sls = context.remove("sls").map(|name| name.to_string()).unwrap_or_default();
    let path = call.text("path");
    let template = match (call.flag("path"), call.flag("string"), path.strip_prefix("salt://")) {
        (false, false, _) => return Err(CallError::invalid("Must pass path or string.")),
        (true, true, _) => return Err(CallError::invalid("Must not pass both path and string.")),
        (false, true, _) => Template::Text { name: "<string>".into(), text: call.text("string") },
        (true, false, Some(url)) => {
            let (source, named) = split_saltenv(url, &saltenv);
            let template = Template::Source(source.into());
            saltenv = named.into();
            template
        }
        // Reaching the machine's files and the network is a component's work.
        (true, false, None) => {
            let text = call
                .job
                .call(
                    "cp.get_file_str",
                    Arguments::new([Value::from(&path)], Map::new()),
                    &call.scope,
                )?
                .value;
            let Value::Str(text) = text else {
                return Err(CallError::failed(format!("cannot read {path}")));
            };
            Template::Text { name: path, text }
        }
    };
    let request = Request { template, saltenv, sls: Some(sls), context };
    Ok(call.job.render_for_caller(&request, &call.text("default_renderer"), &call.scope)?.into())
}

fn unknown_serializer(name: &str) -> CallError {
    CallError::failed(format!("Serializer '{name}' not found.\nhint: use yaml or json"))
}

fn serialize(call: &Call) -> Result<Reply, CallError> {
    let (format, value) = (call.text("serializer"), call.value("obj")?);
    let mut yaml = saltern_yaml::Style { allow_unicode: false, ..Default::default() };
    let mut json = json::Style::default();
    for (name, option) in call.extra.iter().filter(|(_, option)| !option.is_null()) {
        let number = || {
            let number = option.as_int().and_then(|number| usize::try_from(number).ok());
            number.ok_or_else(|| {
                CallError::invalid(format!("`{name}` must be a whole number, not {option:?}"))
            })
        };
        let is_on = option.is_truthy();
        match (format.as_str(), name.as_str()) {
            ("yaml", "default_flow_style") => {
                yaml.flow = if is_on { Flow::Flow } else { Flow::Block }
            }
            ("yaml", "sort_keys") => yaml.sort_keys = is_on,
            ("yaml", "allow_unicode") => yaml.allow_unicode = is_on,
            ("yaml", "explicit_start") => yaml.explicit_start = is_on,
            ("yaml", "explicit_end") => yaml.explicit_end = is_on,
            ("yaml", "indent") => yaml.indent = number()?,
            ("yaml", "width") if option.as_int().is_some_and(|width| width < 0) => {
                yaml.width = usize::MAX
            }
            ("yaml", "width") => yaml.width = number()?,
            ("json", "indent") => json.indent = Some(number()?.min(MAX_WIDTH)),
            ("json", "sort_keys") => json.sort_keys = is_on,
            ("json", "ensure_ascii") => json.ascii_only = is_on,
            ("yaml" | "json", _) => {
                return Err(CallError::invalid(format!(
                    "slsutil.serialize: the {format} option `{name}` is not supported"
                )));
            }
            _ => {}
        }
    }
    match format.as_str() {
        "json" => Ok(json::dump(&value, json).into()),
        "yaml" => {
            let text = saltern_yaml::dump(&value, yaml);
            Ok(text.strip_suffix("\n...\n").or(text.strip_suffix('\n')).unwrap_or(&text).into())
        }
        other => Err(unknown_serializer(other)),
    }
}

fn deserialize(call: &Call) -> Result<Reply, CallError> {
    let text = match call.value("stream_or_string")? {
        Value::Str(text) => text,
        Value::Bytes(bytes) => String::from_utf8(bytes).map_err(CallError::failed)?,
        _ => return Err(call.wrong_type("stream_or_string", "text")),
    };
    match call.text("serializer").as_str() {
        "json" => json::parse(&text)
            .map(Reply::from)
            .map_err(|error| CallError::failed(format!("invalid JSON: {error}"))),
        "yaml" => saltern_yaml::load(&text)
            .map(Reply::from)
            .map_err(|error| CallError::failed(format!("invalid YAML: {error}"))),
        other => Err(unknown_serializer(other)),
    }
}

/// `saltenv=None` means that of the running state.
fn saltenv(call: &Call) -> String {
    call.optional_text("saltenv").unwrap_or_else(|| call.scope.saltenv().into())
}

fn is_file(call: &Call, path: &str) -> Result<bool, CallError> {
    Ok(call.job.files().find(&saltenv(call), path)?.is_some())
}

fn is_folder(call: &Call, path: &str) -> Result<bool, CallError> {
    call.job.files().has_folder(&saltenv(call), path)
}

fn exists(call: &Call, path: &str) -> Result<bool, CallError> {
    Ok(is_file(call, path)? || is_folder(call, path)?)
}

fn find_up(call: &Call) -> Result<Reply, CallError> {
    let given = call.optional_text("startpath").unwrap_or_default();
    let start = match normalize(&given) {
        Some(start) if exists(call, &start)? => start,
        _ => {
            let message = format!("Starting path not found in the state tree: {given}");
            return Err(CallError::invalid(message));
        }
    };
    let names = call.value("filenames")?;
    for folder in std::path::Path::new(&start).ancestors() {
        for name in names.one_or_many() {
            let path = folder.join(name.to_string()).to_string_lossy().into_owned();
            if exists(call, &path)? {
                return Ok(path.into());
            }
        }
    }
    Err(CallError::failed("File pattern(s) not found in path ancestry"))
}

fn banner(call: &Call) -> Result<Reply, CallError> {
    let width = call.get("width").as_int().and_then(|width| usize::try_from(width).ok());
    let width = width
        .filter(|width| *width <= MAX_WIDTH)
        .ok_or_else(|| call.wrong_type("width", "a number up to 10,000"))?;
    let comment = call.text("commentchar");
    let (left, right, length) =
        (comment.trim_end(), comment.trim(), |text: &str| text.chars().count());
    let inner = (width.checked_sub(length(left) + length(right) + 2).filter(|inner| *inner > 0))
        .ok_or_else(|| CallError::invalid("Width is too small to render banner"))?;
    let fill = String::from_iter(call.text("borderchar").chars().take(1));
    let border = format!("{comment}{}{right}", fill.repeat(inner + 2));
    let spacer =
        format!("{comment}{}{comment}", " ".repeat(width.saturating_sub(2 * length(&comment))));
    let paragraph = |name: &str, default: &str, is_centred: bool| {
        let lines = Wrapping::fill(&call.optional_text(name).unwrap_or(default.into()), inner);
        lines.into_iter().map(move |line| {
            // Python's `center` puts an odd blank on the left when the width is odd.
            let blanks = inner - length(&line);
            let indent = if is_centred { blanks / 2 + (blanks & inner & 1) } else { 0 };
            format!("{left} {}{line}{} {right}", " ".repeat(indent), " ".repeat(blanks - indent))
        })
    };
    let mut lines = Vec::from_iter(call.optional_text("blockstart"));
    lines.extend([border.clone(), spacer.clone()]);
    lines.extend(paragraph("title", BANNER_TITLE, true).chain([spacer]));
    lines.extend(paragraph("text", BANNER_TEXT, false).chain([border]));
    lines.extend(call.optional_text("blockend"));
    lines.extend(call.flag("newline").then(String::new));
    Ok(lines.join("\n").into())
}
