"""Turns a file's source into a module that has Salt's globals."""

import contextlib
import functools
import importlib.util
import inspect
import linecache
import sys
from collections.abc import Iterator, Mapping
from types import ModuleType
from typing import Any

from wit_world.imports import surroundings

from . import context, functions, host, stores
from .functions import Function

_PACKAGE = "salt.loaded.ext"
_FOLDERS = {"_modules": "module"}


class Declined(Exception):
    """`__virtual__` refused, for this reason."""


def execute(module: ModuleType, path: str, source: bytes) -> None:
    code = compile(source, path, "exec", dont_inherit=True)
    lines = importlib.util.decode_source(source).splitlines(keepends=True)
    linecache.cache[path] = (len(source), None, lines, path)
    if b"__context__" in source:
        context.is_used = True
        context.receive()
    module.__file__ = path
    vars(module).update(GLOBALS | vars(module))
    exec(code, vars(module))


class Loaded:
    """A file that is loaded as Salt's loader would: its name, and its public functions."""

    def __init__(self, path: str, source: bytes, extra_globals: Mapping[str, object] = {}) -> None:
        folder, *_, stem = path.removesuffix(".py").removesuffix("/__init__").split("/")
        self.name = stem
        module = ModuleType(f"{_PACKAGE}.{_FOLDERS.get(folder, folder.lstrip('_'))}.{stem}")
        self.globals = vars(module)
        self.globals.update(extra_globals)
        if path.endswith("/__init__.py"):
            module.__path__, module.__package__ = [path.rpartition("/")[0]], module.__name__
        else:
            module.__package__ = _package(module.__name__.rpartition(".")[0], folder)
        sys.modules[module.__name__] = module
        execute(module, path, source)
        if callable(initialise := self.globals.get("__init__")):
            initialise(stores.opts)
        if callable(virtual := self.globals.get("__virtual__")):
            self._take_name(virtual())
        self.aliases = list(self.globals.get("__virtual_aliases__", ()))
        aliases = self.globals.get("__func_alias__", {})
        self.functions: dict[str, Function] = {
            aliases.get(name, name): member
            for name in self.globals.get("__load__", sorted(self.globals))
            if not name.startswith("_") and _is_own_function(member := self.globals[name])
        }

    def by_full_name(self) -> dict[str, Function]:
        return {f"{self.name}.{name}": function for name, function in self.functions.items()}

    def outputters(self) -> Iterator[tuple[str, object]]:
        """`__outputter__` knows a function by the name that it was defined with."""
        table = self.globals.get("__outputter__", {})
        for name, function in self.functions.items():
            defined = getattr(function, "__name__", name)
            if isinstance(table, Mapping) and defined in table:
                yield name, table[defined]
            elif hasattr(function, "__outputter__"):
                yield name, function.__outputter__

    def _take_name(self, answer: Any) -> None:
        answer, reason = (*answer, "")[:2] if isinstance(answer, tuple) else (answer, "")
        if not answer:
            raise Declined(reason or "")
        self.name = (
            answer if isinstance(answer, str) else self.globals.get("__virtualname__", self.name)
        )


def _package(name: str, folder: str) -> str:
    """The package that `from . import sibling` means."""
    package = sys.modules.setdefault(name, ModuleType(name))
    package.__path__ = [folder]
    return name


def _is_own_function(member: object) -> bool:
    """An imported function is not published."""
    if isinstance(member, functools.partial):
        member = member.func
    return inspect.isfunction(member) and str(member.__module__).startswith(_PACKAGE)


class _Utils(functions.Functions):
    """`__utils__`: the files of `_utils`, and then `salt.utils`."""

    def __init__(self) -> None:
        super().__init__()
        self._unloaded: list[str] | None = None

    def find(self, name: str) -> Function | None:
        module, _, function = name.partition(".")
        self._load(f"_utils/{module}.py")
        self._load(f"_utils/{module}/__init__.py")
        built_in = getattr(sys.modules.get(f"salt.utils.{module}"), function, None)
        if name not in self.local and not built_in:
            self.names()  # Any file may have chosen this name.
        return self.local.get(name, built_in)

    def names(self) -> list[str]:
        for path in list(self._paths()):
            self._load(path, or_skip=Exception)
        return list(self.local)

    def _paths(self) -> list[str]:
        if self._unloaded is None:
            paths = host.call_binding(surroundings.list_sources, "_utils")
            self._unloaded = [p for p in paths if p.removesuffix("/__init__.py").count("/") == 1]
        return self._unloaded

    def _load(self, path: str, or_skip: type[Exception] = Declined) -> None:
        if path in self._paths():
            self._paths().remove(path)
            with contextlib.suppress(or_skip):
                self.local |= Loaded(path, surroundings.read_source(path) or b"").by_full_name()


GLOBALS: dict[str, object] = {
    "__context__": context.entries,
    "__grains__": stores.grains,
    "__opts__": stores.opts,
    "__pillar__": stores.pillar,
    "__salt__": functions.salt,
    "__utils__": _Utils(),
}
