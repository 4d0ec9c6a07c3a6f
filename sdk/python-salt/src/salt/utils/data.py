from collections.abc import Callable, Iterable, Mapping
from typing import Any

import yaml

from . import stringutils


def is_true(value: Any = None) -> bool:
    """Numbers count from 1, and of words only "true"."""
    try:
        return int(value) > 0
    except (TypeError, ValueError):
        return value.lower() == "true" if isinstance(value, str) else bool(value)


def is_list(value: object) -> bool:
    return isinstance(value, list)


def is_iter(thing: object, ignore: Any = (str,)) -> bool:
    return isinstance(thing, Iterable) and not (ignore and isinstance(thing, ignore))


def is_dictlist(data: object) -> bool:
    return isinstance(data, list) and all(isinstance(i, dict) and len(i) == 1 for i in data)


def repack_dictlist(data: Any) -> dict[Any, Any]:
    """A list of single pairs as one map, where a bare name maps to None. Otherwise empty."""
    items = yaml.safe_load(data) if isinstance(data, str) else data
    if not isinstance(items, list):
        return {}
    pairs = [{item: None} if isinstance(item, str | int | float) else item for item in items]
    return {k: v for pair in pairs for k, v in pair.items()} if is_dictlist(pairs) else {}


def exactly_n(iterable: Iterable[object], amount: int = 1) -> bool:
    return sum(map(bool, iterable)) == amount


def exactly_one(iterable: Iterable[object]) -> bool:
    return exactly_n(iterable)


def sorted_ignorecase(to_sort: Iterable[str]) -> list[str]:
    return sorted(to_sort, key=str.lower)


def stringify(data: Iterable[object]) -> list[str]:
    return [item.decode() if isinstance(item, bytes) else str(item) for item in data]


def compare_dicts(old: Any = None, new: Any = None) -> dict[Any, Any]:
    old, new = old or {}, new or {}
    return {
        key: {"old": old.get(key, ""), "new": new.get(key, "")}
        for key in {**old, **new}
        if key not in old or key not in new or old[key] != new[key]
    }


def compare_lists(old: Any = None, new: Any = None) -> dict[str, list[Any]]:
    sides = {"new": [i for i in new if i not in old], "old": [i for i in old if i not in new]}
    return {side: items for side, items in sides.items() if items}


def traverse_dict_and_list(data: Any, key: Any, default: Any = None, delimiter: str = ":") -> Any:
    steps = key if isinstance(key, list) else str(key).split(delimiter)
    try:
        for step in steps:
            data = _below(data, step)
    except (LookupError, TypeError, ValueError, yaml.YAMLError):
        return default
    return data


def _below(data: Any, step: Any) -> Any:
    if not isinstance(data, list):
        return data[step if step in data else yaml.safe_load(step)]
    key = int(step) if str(step).lstrip("-").isdigit() else step
    holders = [item for item in data if isinstance(item, dict) and key in item]
    return holders[0][key] if holders else data[key]


def traverse_dict(data: Any, key: str, default: Any = None, delimiter: str = ":") -> Any:
    try:
        for step in key.split(delimiter):
            data = data[step]
    except (LookupError, TypeError):
        return default
    return data


def _map_text(data: Any, convert: Callable[[Any], Any], keep: bool, tuples: bool) -> Any:
    def walk(item: Any) -> Any:
        if isinstance(item, Mapping):
            return {walk(key): walk(value) for key, value in item.items()}
        if isinstance(item, list | tuple):
            return (tuple if tuples and isinstance(item, tuple) else list)(map(walk, item))
        try:
            return convert(item) if isinstance(item, str | bytes | bytearray) else item
        except UnicodeError:
            if keep:
                return item
            raise

    return walk(data)


def decode(
    data: Any,
    encoding: str | None = None,
    errors: str = "strict",
    keep: bool = False,
    preserve_tuples: bool = False,
    to_str: bool = False,
) -> Any:
    return _map_text(data, lambda s: stringutils.to_str(s, encoding, errors), keep, preserve_tuples)


def encode(
    data: Any,
    encoding: str | None = None,
    errors: str = "strict",
    keep: bool = False,
    preserve_tuples: bool = False,
) -> Any:
    return _map_text(
        data, lambda s: stringutils.to_bytes(s, encoding, errors), keep, preserve_tuples
    )


decode_dict = decode_list = decode
encode_dict = encode_list = encode
