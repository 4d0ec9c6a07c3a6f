"""The minion's or master's log, where `logging` and `print` write too."""

import io
import logging

from wit_world.imports import log

from . import _host


def trace(message: object) -> None:
    _write(log.Level.TRACE, message)


def debug(message: object) -> None:
    _write(log.Level.DEBUG, message)


def info(message: object) -> None:
    _write(log.Level.INFO, message)


def warning(message: object) -> None:
    _write(log.Level.WARNING, message)


def error(message: object) -> None:
    _write(log.Level.ERROR, message)


def _write(level: log.Level, message: object) -> None:
    # There is no log while the module is built.
    if _host.is_present:
        log.write(level, _host.printable(message))


class Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Python's levels are the host's, times ten.
        _write(log.Level(min(record.levelno // 10, log.Level.ERROR.value)), self.format(record))


class _Printed(io.TextIOBase):
    def __init__(self, level: log.Level) -> None:
        self._level = level
        self._pending: list[str] = []

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() takes text, not {type(text).__name__}")
        self._pending.append(text)
        if text.endswith("\n"):
            self.flush()
        return len(text)

    def flush(self) -> None:
        text, self._pending = "".join(self._pending), []
        if text:
            _write(self._level, text.removesuffix("\n"))


# Standard output and standard error.
PRINTED = _Printed(log.Level.INFO), _Printed(log.Level.WARNING)


def flush_printed() -> None:
    for stream in PRINTED:
        stream.flush()
