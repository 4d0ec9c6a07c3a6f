"""The one way to the host, and what becomes of a denial."""

import sys
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import saltern
from saltern import _host

P = ParamSpec("P")
T = TypeVar("T")


class Denial(BaseException):
    """A refused host call.

    Code that was written for no sandbox takes an `OSError` to mean "not there" and carries on with
    a wrong answer, so this is no `Exception`. Even if a bare `except` catches it, the call fails.
    """


# The first of the running call.
denial: Denial | None = None
# Work that Python's interfaces let us put off, but that must be done before anything can see it.
_postponed: dict[object, Callable[[], None]] = {}


def call(function: Callable[P, T], /, *arguments: P.args, **keywords: P.kwargs) -> T:
    """Calls a function of the SDK."""
    global denial
    if denial and not _is_handling_denial():
        raise denial
    catch_up()
    try:
        return function(*arguments, **keywords)
    except saltern.Denied as error:
        denial = denial or Denial(str(error))
        raise denial from None


def call_binding(function: Callable[..., Any], /, *arguments: object) -> Any:
    """Calls a host function that the SDK does not wrap."""
    return call(_host.call, function, *arguments)


def postpone(owner: object, work: Callable[[], None]) -> None:
    _postponed[owner] = work


def cancel(owner: object) -> None:
    _postponed.pop(owner, None)


def catch_up() -> None:
    if _postponed:
        due = list(_postponed.values())
        _postponed.clear()
        for work in due:
            work()


def _is_handling_denial() -> bool:
    """`finally` and `with` may still tidy up."""
    error = sys.exception()
    while error and not isinstance(error, Denial):
        error = error.__context__
    return error is not None


def is_present() -> bool:
    """False while the component is built."""
    return _host.is_present
