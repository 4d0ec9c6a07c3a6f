import functools
from collections.abc import Callable
from typing import Any

from salt.exceptions import CommandNotFoundError
from salt.utils import path

from . import Function


def _needing(programs: list[str], complaint: str) -> Callable[[Function], Function]:
    def guard(function: Function) -> Function:
        @functools.wraps(function)
        def guarded(*arguments: object, **keywords: object) -> Any:
            if not path.which_bin(programs):
                raise CommandNotFoundError(complaint)
            return function(*arguments, **keywords)

        return guarded

    return guard


def which(exe: str) -> Callable[[Function], Function]:
    return _needing([exe], f"The '{exe}' binary was not found in $PATH.")


def which_bin(exes: list[str]) -> Callable[[Function], Function]:
    return _needing(exes, f"None of provided binaries({exes}) were found in $PATH.")
