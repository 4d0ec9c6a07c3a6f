"""Calls the host. The bindings trap on a value of the wrong type, so each is checked first."""

import dataclasses
import functools
import os
import typing
from collections.abc import Callable
from types import UnionType
from typing import Any, ParamSpec, TypeVar

from componentize_py_types import Err

from ._errors import BY_KIND

P = ParamSpec("P")
T = TypeVar("T")

Path = str | os.PathLike[str]

# False while the build runs the module's top-level code.
is_present = False


def call(function: Callable[P, T], /, *arguments: P.args, **keywords: P.kwargs) -> T:
    if not is_present:
        raise RuntimeError(
            "top-level code runs when the module is built, where there is no host to call\n"
            "hint: move this into a function"
        )
    hints = _hints(getattr(function, "__func__", function))
    for value, (name, hint) in zip(arguments, hints.items(), strict=False):
        check(name, value, hint)
    try:
        return function(*arguments, **keywords)
    except Err as failure:
        raise BY_KIND[failure.value.kind](failure.value.message) from None


def check(name: str, value: Any, hint: Any) -> None:
    """Raises unless the bindings can send `value` as a `hint`."""
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    wanted: Any = (int, float) if hint is float else origin or hint
    if origin in (typing.Union, UnionType):
        check(name, value, type(value) if type(value) in parts else parts[0])
    elif hint is typing.Self:
        pass
    elif not isinstance(value, wanted):
        raise TypeError(f"{name} must be {(origin or hint).__name__}, not {type(value).__name__}")
    elif hint is str and not value.isascii():
        value.encode()  # Refuses half of a surrogate pair.
    elif hint is float:
        float(value)  # Refuses a huge integer.
    elif hint is int:
        # Every integer that a host call takes is unsigned.
        limit = 2**16 if name in ("port", "count") else 2**32
        if not 0 <= value < limit:
            raise ValueError(f"{name} must be from 0 to {limit - 1}, not {value}")
    elif origin is list:
        for item in value:
            check(f"each of {name}", item, parts[0])
    elif origin is tuple:
        for item, part in zip(value, parts, strict=True):
            check(name, item, part)
    elif dataclasses.is_dataclass(hint):
        for field, part in _hints(value.__class__).items():
            check(field, getattr(value, field), part)


def to_bytes(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else memoryview(content).tobytes()


def printable(message: object) -> str:
    """Text that can be sent, whatever it holds."""
    return str(message).encode(errors="backslashreplace").decode()


@functools.cache
def _hints(annotated: Any) -> dict[str, Any]:
    return typing.get_type_hints(annotated)
