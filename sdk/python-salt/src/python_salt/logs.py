"""`logging` with Salt's additions, and `print`, both to the host's log."""

import functools
import logging
import sys
import warnings
from typing import Any

import saltern
from saltern import _host
from wit_world.imports import surroundings

_LEVELS = {"garbage": 1, "trace": 5, "profile": 15}


class Screen(saltern.log._Printed):
    """A runner's standard output. With nobody watching, it goes to the log."""

    def __init__(self) -> None:
        super().__init__(saltern.log.PRINTED[0]._level)

    def flush(self) -> None:
        text = _host.printable("".join(self._pending))
        if text and surroundings.print_line(text.removesuffix("\n")):
            self._pending.clear()
        super().flush()


def install() -> None:
    sys.stdout, sys.stderr = saltern.log.PRINTED
    logging.logProcesses = False
    logging.basicConfig(level=1, format="%(message)s", handlers=[saltern.log.Handler()])
    for name, level in _LEVELS.items():
        logging.addLevelName(level, name.upper())
        setattr(logging, name.upper(), level)
        setattr(logging.Logger, name, functools.partialmethod(logging.Logger.log, level))
    plain_log = logging.Logger._log

    def log(*arguments: Any, exc_info_on_loglevel: object = None, **keywords: Any) -> None:
        plain_log(*arguments, **keywords)

    logging.Logger._log = log  # type: ignore[method-assign]
    # The Python that Salt ships says nothing of `"\d"`, which many modules have.
    warnings.simplefilter("ignore", SyntaxWarning)
    warnings.simplefilter("ignore", DeprecationWarning)
