//! `salt://` files, which need `sources` in the manifest, and rendering.

use saltern_value::wire;

use crate::export::decode;
use crate::fs::{Entry, Metadata};
use crate::wit::sources::{self, Template};
use crate::{FromValue, Map, Reader, Result};

pub fn metadata(url: &str) -> Result<Option<Metadata>> {
    Ok(sources::stat(url)?)
}

pub fn open(url: &str) -> Result<Reader> {
    Ok(Reader(sources::open(url)?))
}

/// Everything below a folder, at any depth, named relative to it and sorted.
pub fn list_tree(url: &str) -> Result<Vec<Entry>> {
    Ok(sources::list_tree(url)?)
}

/// Renders a source: `jinja` gives text, and `jinja|yaml` data. `context` has further variables.
pub fn render<T: FromValue>(url: &str, renderer: &str, context: &Map) -> Result<T> {
    decode(&sources::render(&Template::Url(url.into()), renderer, &wire::encode_map(context))?)
}

/// As [`render`], for text that errors will call `name`.
pub fn render_text<T: FromValue>(
    name: &str,
    text: &str,
    renderer: &str,
    context: &Map,
) -> Result<T> {
    decode(&sources::render(
        &Template::Text((name.into(), text.into())),
        renderer,
        &wire::encode_map(context),
    )?)
}
