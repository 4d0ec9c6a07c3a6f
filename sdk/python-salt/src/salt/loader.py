"""The functions that the module has anyway. The options that are passed change nothing."""

from typing import Any

from python_salt import functions, sources, stores


def minion_mods(*_: object, **__: object) -> Any:
    """On a master, they run there, through the runner `salt.cmd`."""
    return functions.OnMaster() if stores.is_on_master else functions.salt


def utils(*_: object, **__: object) -> Any:
    return sources.GLOBALS["__utils__"]


def grains(*_: object, **__: object) -> dict[str, Any]:
    return stores.grains.value()
