"""The functions that the module has anyway. The options that are passed change nothing."""

from typing import Any

from python_salt import functions, sources, stores


def minion_mods(*_: object, **__: object) -> Any:
    return functions.salt


def utils(*_: object, **__: object) -> Any:
    return sources.GLOBALS["__utils__"]


def grains(*_: object, **__: object) -> dict[str, Any]:
    return stores.grains.value()
