"""The host's regular expressions, which built-in modules use. Python's own `re` works too."""

from wit_world.imports import regex

from . import _host

# Where a match or a group lies in the UTF-8 text, in bytes.
Span = regex.Span


def find(pattern: str, text: str, limit: int = 0) -> list[list[Span | None]]:
    """The first `limit` matches, or all for 0. Each is the whole match and then its groups."""
    return _host.call(regex.find, pattern, text, limit)


def replace(pattern: str, text: str, template: str, limit: int = 0) -> tuple[str, int]:
    """Replaces the first `limit` matches, or all for 0, and counts them."""
    return _host.call(regex.replace, pattern, text, template, limit)


def escape(text: str) -> str:
    return _host.call(regex.escape, text)
