"""Saltern modules in Python.

A module marks its functions with `function`, or subclasses `Driver`, and reaches the machine
through the submodules, which know nothing of how functions are found and exported.
"""

from . import accounts, fs, http, job, log, net, process, regex, sources, system, watch
from ._declare import Device, Driver, function, operation, query
from ._errors import (
    AlreadyExists,
    Denied,
    Error,
    InvalidArguments,
    NoSuchFunction,
    NotFound,
    TimedOut,
)
from ._outcome import Outcome, Reply, change, failed, unchanged
from ._stream import Reader

__all__ = [
    "AlreadyExists",
    "Denied",
    "Device",
    "Driver",
    "Error",
    "InvalidArguments",
    "NoSuchFunction",
    "NotFound",
    "Outcome",
    "Reader",
    "Reply",
    "TimedOut",
    "accounts",
    "change",
    "failed",
    "fs",
    "function",
    "http",
    "job",
    "log",
    "net",
    "operation",
    "process",
    "query",
    "regex",
    "sources",
    "system",
    "unchanged",
    "watch",
]
