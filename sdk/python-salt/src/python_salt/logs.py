"""`logging` with Salt's additions, and `print`, both to the host's log."""

import functools
import logging
import sys
import warnings
from typing import Any

import saltern

_LEVELS = {"garbage": 1, "trace": 5, "profile": 15}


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
