import difflib
import re
from collections.abc import Iterable
from typing import Any


def to_str(s: object, encoding: str | None = None, errors: str = "strict") -> str:
    if not isinstance(s, str | bytes | bytearray):
        raise TypeError(f"expected str, bytes, or bytearray not {type(s)}")
    return s if isinstance(s, str) else s.decode(encoding or "utf-8", errors)


to_unicode = to_str


def to_bytes(s: object, encoding: str | None = None, errors: str = "strict") -> bytes:
    if isinstance(s, bytes | bytearray):
        return bytes(s)
    return to_str(s).encode(encoding or "utf-8", errors)


def to_num(text: Any) -> Any:
    for kind in int, float:
        try:
            return kind(text)
        except ValueError:
            pass
    return text


def to_none(text: Any) -> Any:
    return None if str(text).lower() == "none" else text


def to_bool(text: Any) -> Any:
    return {"true": True, "false": False}.get(str(text).strip().lower(), text)


def is_quoted(value: object) -> str:
    """The quote that is on both ends, if one is."""
    return value[0] if isinstance(value, str) and re.fullmatch(r"(?s)(['\"]).*\1", value) else ""


def dequote(value: Any) -> Any:
    return value[1:-1] if is_quoted(value) else value


def is_hex(value: str) -> bool:
    return bool(re.fullmatch(r"(?i)\s*[-+]?(0x)?[0-9a-f]+\s*", value))


def contains_whitespace(text: str) -> bool:
    return any(map(str.isspace, text))


def get_diff(a: str | Iterable[str], b: str | Iterable[str], *more: Any, **options: Any) -> str:
    old, new = (side.splitlines(True) if isinstance(side, str) else list(side) for side in (a, b))
    return "".join(difflib.unified_diff(old, new, *more, **options))
