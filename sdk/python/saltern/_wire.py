"""Values as they cross to and from the host: JSON, with tags for what JSON cannot say."""

import base64
import dataclasses
import datetime
import enum
import json
import math
import os
from collections.abc import Iterable, Mapping
from typing import Any

_EXACT_INTEGER_LIMIT = 2**53
_DEPTH_LIMIT = 127


def encode(value: object) -> str:
    text = json.dumps(_tag(value, 0), ensure_ascii=False, separators=(",", ":"))
    if not text.isascii():
        text.encode()  # Refuses half of a surrogate pair, on which the bindings would trap.
    return text


def decode(text: str) -> Any:
    return json.loads(text, object_hook=_untag)


def _tag(value: object, depth: int) -> object:
    if depth > _DEPTH_LIMIT:
        raise ValueError(f"a value nests more than {_DEPTH_LIMIT} deep, or holds itself")
    match value:
        case enum.Enum():
            return _tag(value.value, depth)
        case int() if abs(value) > _EXACT_INTEGER_LIMIT:
            return {"$int": str(value)}
        case float() if not math.isfinite(value):
            return {"$float": str(value)}
        case None | str() | int() | float():
            return value
        case bytes() | bytearray() | memoryview():
            return {"$bytes": base64.b64encode(value).decode()}
        case Mapping() if _looks_tagged(value) or not all(isinstance(key, str) for key in value):
            return {"$map": [_tag(pair, depth) for pair in value.items()]}
        case Mapping():
            return {key: _tag(item, depth + 1) for key, item in value.items()}
        case os.PathLike():
            return _tag(os.fspath(value), depth)
        case datetime.date() | datetime.time():
            return value.isoformat()
        case Iterable():
            return [_tag(item, depth + 1) for item in value]
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        fields = dataclasses.fields(value)
        return _tag({field.name: getattr(value, field.name) for field in fields}, depth)
    raise TypeError(f"a value of type {type(value).__name__} is not data that Salt can hold")


def _looks_tagged(mapping: Mapping[Any, Any]) -> bool:
    return len(mapping) == 1 and str(next(iter(mapping))).startswith("$")


def _untag(mapping: dict[str, Any]) -> object:
    if len(mapping) == 1:
        match mapping:
            case {"$bytes": text}:
                return base64.b64decode(text)
            case {"$int": digits}:
                return int(digits)
            case {"$float": word}:
                return float(word)
            case {"$map": pairs}:
                return {_hashable(key): item for key, item in pairs}
    return mapping


def _hashable(key: object) -> object:
    return tuple(map(_hashable, key)) if isinstance(key, list) else key
