"""Puts a function in place of one of the standard library's."""

import functools
from collections.abc import Callable
from types import ModuleType
from typing import Any, TypeVar

from .. import host

F = TypeVar("F", bound=Callable[..., Any])


class _Replacement:
    """The build still imports from files of its own, and so gets the original."""

    def __init__(self, original: Callable[..., Any] | None, hosted: Callable[..., Any]) -> None:
        self._original, self._hosted = original or hosted, hosted
        functools.update_wrapper(self, hosted)

    def __call__(self, /, *arguments: object, **keywords: object) -> Any:
        return (self._hosted if host.is_present() else self._original)(*arguments, **keywords)


def replaces(module: ModuleType, *names: str) -> Callable[[F], F]:
    """Without `names`, the function's own name is meant."""

    def replace(function: F) -> F:
        for name in names or [function.__name__]:
            setattr(module, name, _Replacement(getattr(module, name, None), function))
        return function

    return replace
