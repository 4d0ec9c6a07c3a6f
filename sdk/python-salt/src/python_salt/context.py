"""`__context__`. Each file has an interpreter of its own, so only data can be shared."""

from typing import Any

from wit_world.imports import surroundings

from . import values

entries: dict[Any, Any] = {}
# Set once a source names `__context__`, which spares all others the copying.
is_used = False

_shared = "{}"


def receive() -> None:
    """Takes over what other files changed. An entry that they left alone stays the same object."""
    global _shared
    if not is_used or (text := surroundings.shared_context() or "{}") == _shared:
        return
    before, after, _shared = values.decode(_shared), values.decode(text), text
    for key in before.keys() - after.keys():
        entries.pop(key, None)
    entries.update(
        {k: value for k, value in after.items() if k not in before or before[k] != value}
    )


def share() -> None:
    global _shared
    if is_used:
        data = {k: value for k, value in entries.items() if k != "retcode" and _is_data({k: value})}
        if (text := values.encode(data)) != _shared:
            surroundings.share_context(_shared := text)


def _is_data(value: Any, depth: int = 0) -> bool:
    """Whether it would come back from the host as it is."""
    if depth > 32:
        return False
    if type(value) is dict:
        return all(_is_data(part, depth + 1) for pair in value.items() for part in pair)
    if type(value) is list:
        return all(_is_data(item, depth + 1) for item in value)
    return type(value) in (str, bytes, int, float, bool, type(None))
