import copy
from collections.abc import Mapping
from typing import Any

from salt.exceptions import SaltInvocationError


def update(dest: Any, upd: Any, recursive_update: bool = True, merge_lists: bool = False) -> Any:
    """Merges `upd` into `dest`, and returns that."""
    if not isinstance(dest, Mapping) or not isinstance(upd, Mapping):
        raise TypeError("Cannot update using non-dict types in dictupdate.update()")
    target: Any = dest
    for key, new in upd.items():
        old = dest.get(key) if recursive_update else None
        if isinstance(old, Mapping) and isinstance(new, Mapping):
            new = update(old, new, merge_lists=merge_lists)
        elif merge_lists and isinstance(old, list) and isinstance(new, list):
            new = old + [item for item in new if item not in old]
        target[key] = new
    return dest


def merge_recurse(obj_a: Any, obj_b: Any, merge_lists: bool = False) -> Any:
    return update(copy.deepcopy(obj_a), obj_b, merge_lists=merge_lists)


def merge_overwrite(obj_a: Any, obj_b: Any, merge_lists: bool = False) -> Any:
    return update(copy.deepcopy(obj_a), obj_b, recursive_update=False)


def merge(
    obj_a: Any,
    obj_b: Any,
    strategy: str = "smart",
    renderer: str = "yaml",
    merge_lists: bool = False,
) -> Any:
    if strategy == "list":
        return {key: [old, obj_b[key]] if key in obj_b else old for key, old in obj_a.items()}
    if strategy == "overwrite":
        return merge_overwrite(obj_a, obj_b)
    if strategy == "aggregate" or "yamlex" in renderer:
        raise SaltInvocationError("the merge strategy 'aggregate' is not supported")
    return merge_recurse(obj_a, obj_b, merge_lists and strategy != "none")


def _holder(in_dict: Any, keys: str, delimiter: str) -> tuple[Any, str]:
    """The map that is to hold the last of `keys`, made if need be, and that key."""
    *above, last = keys.split(delimiter)
    for key in above:
        if not isinstance(in_dict.get(key), dict):
            in_dict[key] = {}
        in_dict = in_dict[key]
    return in_dict, last


def set_dict_key_value(in_dict: Any, keys: str, value: Any, delimiter: str = ":") -> Any:
    holder, key = _holder(in_dict, keys, delimiter)
    holder[key] = value
    return in_dict


def update_dict_key_value(in_dict: Any, keys: str, value: Any, delimiter: str = ":") -> Any:
    holder, key = _holder(in_dict, keys, delimiter)
    holder.setdefault(key, {}).update(value)
    return in_dict


def extend_dict_key_value(in_dict: Any, keys: str, value: Any, delimiter: str = ":") -> Any:
    holder, key = _holder(in_dict, keys, delimiter)
    holder.setdefault(key, []).extend(value)
    return in_dict


def append_dict_key_value(in_dict: Any, keys: str, value: Any, delimiter: str = ":") -> Any:
    return extend_dict_key_value(in_dict, keys, [value], delimiter)
