import functools
from collections.abc import Callable
from typing import Any

Function = Callable[..., Any]


def namespaced_function(function: Function, global_dict: dict[str, Any]) -> Function:
    """Every function has Salt's globals already, so this only makes it the calling module's."""

    @functools.wraps(function)
    def adopted(*arguments: object, **keywords: object) -> Any:
        return function(*arguments, **keywords)

    adopted.__module__ = global_dict["__name__"]
    return adopted


def alias_function(fun: Function, name: str, doc: str | None = None) -> Function:
    alias = namespaced_function(fun, {"__name__": fun.__module__})
    alias.__name__ = name
    alias.__doc__ = (
        doc or f"\nThis function is an alias of ``{fun.__name__}``.\n{fun.__doc__ or ''}"
    )
    return alias
