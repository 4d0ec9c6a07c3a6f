"""Readies the interpreter for its snapshot, after which it has only what was imported."""

import contextlib
import gc
import importlib
import inspect
import linecache
import pkgutil
import platform
import sys
from types import ModuleType
from typing import Any

import salt
import six
from salt import ext

from . import logs, machine
from .machine import controls, tls, web

# What needs a terminal, an event loop, another process or the interpreter's own files.
_LEFT_OUT = """
    antigravity asyncio bdb cProfile cmd code compileall curses dbm doctest ensurepip idlelib
    modulefinder multiprocessing pdb profile pstats pyclbr pydoc pydoc_data rlcompleter shelve
    socketserver tabnanny this tkinter trace turtle turtledemo unittest venv webbrowser wsgiref
    zipapp zoneinfo
"""
_PACKAGES = "collections concurrent.futures email encodings json urllib xml"
_SUBMODULES = """
    _ast_unparse _pylong _strptime _suggestions _threading_local
    http.client http.cookiejar http.cookies html.parser importlib.metadata
    logging.config logging.handlers xmlrpc.client
    jinja2 jinja2.debug jinja2.ext jinja2.meta jinja2.nativetypes jinja2.sandbox
    looseversion packaging.specifiers packaging.version
"""


def prepare() -> None:
    logs.install()
    machine.install()
    web.install()
    _import_all()
    importlib.import_module("python_salt.retired").install()


def seal() -> None:
    # Last, since a library that found these would take them for the real ones.
    sys.modules.update(ssl=tls, fcntl=controls)
    _forget_files()
    vars(sys)["platform"] = "linux"
    _spare_grants()
    # The collector would otherwise write to every page of the snapshot, and so copy it.
    gc.collect()
    gc.freeze()


def _import_all() -> None:
    for name in sorted(sys.stdlib_module_names - set(_LEFT_OUT.split())):
        if not name.startswith("_"):
            _import_if_built(name)
    for package in map(importlib.import_module, _PACKAGES.split()):
        for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if not found.name.endswith(("__main__", ".tool", ".process", ".interpreter")):
                _import_if_built(found.name)
    for name in _SUBMODULES.split():
        importlib.import_module(name)
    for found in pkgutil.walk_packages(salt.__path__, "salt."):
        importlib.import_module(found.name)
    for move in vars(six)["_moved_attributes"]:
        if isinstance(move, six.MovedModule):
            _import_if_built(f"six.moves.{move.name}", only_if=move.mod in sys.modules)
    for name in "parse", "request", "error", "response":
        importlib.import_module(f"six.moves.urllib.{name}")
    vars(ext)["six"] = six
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] == "six":
            sys.modules[f"salt.ext.{name}"] = module


def _import_if_built(name: str, only_if: bool = True) -> None:
    """Python for WebAssembly lacks some native code, and no Python has every system's."""
    with contextlib.suppress(ImportError):
        if only_if:
            importlib.import_module(name)


def _spare_grants() -> None:
    """These would read files or run programs for something that they can do without."""
    sys.modules["mimetypes"].knownfiles.clear()
    sys.modules["uuid"]._GETTERS.clear()
    vars(platform)["_Processor"].get = str
    # It holds what the build's machine answered.
    vars(platform)["_uname_cache"] = None


def _forget_files() -> None:
    """Tracebacks and `inspect` would look on the machine for the interpreter's source."""

    def module_of(member: Any, _file: object = None) -> ModuleType | None:
        name = (
            member.f_globals["__name__"]
            if inspect.isframe(member)
            else getattr(member, "__module__", "")
        )
        return member if inspect.ismodule(member) else sys.modules.get(name)

    vars(linecache).update(checkcache=lambda *_: None, updatecache=lambda *_: [])
    vars(inspect).update(getsourcefile=inspect.getfile, getmodule=module_of)
