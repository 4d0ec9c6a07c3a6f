"""The files of the file roots, and rendering. A `salt://` URL needs `sources`."""

from collections.abc import Mapping
from typing import Any

from wit_world.imports import sources

from . import _host, _wire
from ._stream import Reader
from .fs import Entry, Metadata


def stat(url: str) -> Metadata | None:
    """None if there is no such file."""
    return _host.call(sources.stat, url)


def open(url: str) -> Reader:
    return Reader(_host.call(sources.open, url))


def list_tree(url: str) -> list[Entry]:
    """Everything below a folder, named relative to it and sorted."""
    return _host.call(sources.list_tree, url)


def render(url: str, renderer: str = "jinja", context: Mapping[str, Any] | None = None) -> Any:
    """`jinja` gives text, and `jinja|yaml` data. `context` holds further variables."""
    return _render(sources.Template_Url(url), renderer, context)


def render_text(
    text: str,
    renderer: str = "jinja",
    context: Mapping[str, Any] | None = None,
    *,
    name: str = "<text>",
) -> Any:
    """As `render`. Errors call the template `name`."""
    return _render(sources.Template_Text((name, text)), renderer, context)


def _render(template: sources.Template, renderer: str, context: Mapping[str, Any] | None) -> Any:
    return _wire.decode(_host.call(sources.render, template, renderer, _wire.encode(context or {})))
