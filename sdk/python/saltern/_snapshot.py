"""Readies the interpreter for its snapshot, after which it can read no more source."""

import ast
import contextlib
import importlib
import importlib.util
import linecache
import logging
import sys
import time
from collections.abc import Iterator
from types import ModuleType

from . import log, system
from ._exports import ROOT

# What the standard library imports only when it is first needed.
_LATE_IMPORTS = """
    _strptime _suggestions annotationlib copy difflib encodings.ascii encodings.cp1252
    encodings.idna encodings.latin_1 encodings.raw_unicode_escape encodings.unicode_escape
    encodings.utf_16 encodings.utf_16_be encodings.utf_16_le encodings.utf_32 encodings.utf_8_sig
    heapq locale string tokenize unicodedata warnings
"""


def redirect() -> None:
    """Sends `print`, `logging` and `time.sleep` to the host."""
    sys.stdout, sys.stderr = log.PRINTED
    logging.basicConfig(level=logging.DEBUG, format="%(message)s", handlers=[log.Handler()])
    vars(time)["sleep"] = system.sleep


def complete() -> None:
    """Loads what the project's functions import, and its source for tracebacks."""
    for name in _LATE_IMPORTS.split():
        importlib.import_module(name)
    seen: set[str] = set()
    while names := sys.modules.keys() - seen:
        seen |= names
        for name in sorted(names):
            _complete_module(sys.modules[name])
    # It would find that each file is gone, and forget its lines.
    vars(linecache)["checkcache"] = lambda filename=None: None


def _complete_module(module: ModuleType) -> None:
    path = getattr(module, "__file__", None) or ""
    if not path.startswith(f"{ROOT}src/"):
        return
    for name in _imports("".join(linecache.getlines(path))):
        # The name may be no module, or one that the function can do without.
        with contextlib.suppress(ImportError):
            importlib.import_module(importlib.util.resolve_name(name, module.__package__))


def _imports(source: str) -> Iterator[str]:
    """Each module that an import statement may mean. `from a import b` may mean `a.b`."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            prefix = "." * node.level + (f"{node.module}." if node.module else "")
            yield from (prefix + alias.name for alias in node.names)
