"""Arguments as their annotations ask, from values that YAML often types other than users meant."""

import enum
import pathlib
import typing
from collections import abc
from collections.abc import Callable
from types import NoneType, UnionType
from typing import Any, NamedTuple


class Type(NamedTuple):
    # For people: "text", "a mapping".
    name: str
    # Raises ValueError for a value that does not fit.
    convert: Callable[[Any], Any]


def type_of(hint: Any) -> Type:
    hint = getattr(hint, "__value__", hint)  # What a `type` statement names.
    origin, parts = _origin(hint), typing.get_args(hint)
    if hint in _SCALARS:
        return _SCALARS[hint]
    if origin in (typing.Union, UnionType):
        return _either(parts)
    if origin is typing.Literal:
        return _choice({str(part): part for part in parts})
    if isinstance(hint, enum.EnumType):
        members: list[enum.Enum] = list(hint)
        return _choice({str(member.value): member for member in members})
    if origin in (list, abc.Sequence, abc.Iterable):
        return _list(type_of(parts[0] if parts else Any))
    if origin in (dict, abc.Mapping):
        return _mapping(*map(type_of, parts or (Any, Any)))
    raise TypeError(
        f"{hint} cannot be an argument's type\n"
        "hint: use str, int, float, bool, bytes, Path, Literal, an Enum, list, dict, a union or Any"
    )


def shown(value: object) -> str:
    """What an error says of a value. It shows no text, which may be a secret."""
    if isinstance(value, int | float):
        return str(value)
    return "null" if value is None else type_of(type(value)).name.replace(_ANY_LIST, "a list")


def _origin(hint: Any) -> Any:
    return typing.get_origin(hint) or hint


def _text(value: object) -> str:
    if isinstance(value, bytes):
        return value.decode()
    if not isinstance(value, str | int | float):
        raise ValueError
    return str(value)


def _truth(value: object) -> bool:
    if value is None or isinstance(value, int):
        return bool(value)
    word = _text(value).lower()
    if word not in ("true", "yes", "on", "1", "false", "no", "off", "0", "none", ""):
        raise ValueError
    return word in ("true", "yes", "on", "1")


def _bytes(value: object) -> bytes:
    return value if isinstance(value, bytes) else _text(value).encode()


def _either(hints: tuple[Any, ...]) -> Type:
    types = {hint: type_of(hint) for hint in hints if hint is not NoneType}

    def convert(value: object) -> Any:
        if value is None and NoneType in hints:
            return None
        # The value's own type comes first, so that `str | int` leaves a number alone.
        for hint in sorted(types, key=lambda hint: _origin(hint) is not type(value)):
            try:
                return types[hint].convert(value)
            except ValueError:
                continue
        raise ValueError

    return Type(" or ".join(one.name for one in types.values()), convert)


def _choice(choices: dict[str, Any]) -> Type:
    def convert(value: object) -> Any:
        if _text(value) not in choices:
            raise ValueError
        return choices[_text(value)]

    return Type(f"one of {', '.join(choices)}", convert)


def _list(item: Type) -> Type:
    def convert(value: object) -> list[Any]:
        items = value if isinstance(value, list) else [] if value is None else [value]
        return [item.convert(one) for one in items]

    return Type(f"{item.name}, or a list of such", convert)


def _mapping(key: Type, item: Type) -> Type:
    def convert(value: object) -> dict[Any, Any]:
        # SLS files often give a mapping as a list of mappings.
        parts = _list(_ANY).convert(value)
        if not all(isinstance(part, dict) for part in parts):
            raise ValueError
        return {key.convert(k): item.convert(v) for part in parts for k, v in part.items()}

    is_plain = key is _ANY or (key is _SCALARS[str] and item is _ANY)
    return Type("a mapping" if is_plain else f"a mapping from {key.name} to {item.name}", convert)


_ANY = Type("any value", lambda value: value)
_ANY_LIST = _list(_ANY).name
_SCALARS: dict[Any, Type] = {
    Any: _ANY,
    object: _ANY,
    str: Type("text", _text),
    bool: Type("true or false", _truth),
    int: Type("an integer", lambda value: int(_text(value))),
    float: Type("a number", lambda value: float(_text(value))),
    bytes: Type("bytes", _bytes),
    pathlib.Path: Type("a path", lambda value: pathlib.Path(_text(value))),
}
