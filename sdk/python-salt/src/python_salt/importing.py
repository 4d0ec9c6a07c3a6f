"""Imports at run time: a file's neighbours, `_utils`, and Salt's own modules by their functions."""

import sys
from collections.abc import Sequence
from importlib.machinery import BuiltinImporter, FrozenImporter, ModuleSpec
from types import ModuleType

from wit_world.imports import surroundings

from . import functions, host, sources

# Where a top-level name is looked for. The loaded file's own folder joins them.
folders = ["_utils"]

_BUILT_IN = {"salt.modules": functions.salt, "salt.states": functions.states}
_FILE_NAMES = {"cmdmod": "cmd", "aptpkg": "pkg", "yumpkg": "pkg", "useradd": "user"}
_QUIET_COMMANDS = {"_run_quiet": "run", "_run_all_quiet": "run_all", "_retcode_quiet": "retcode"}


class _Sources:
    def find_spec(
        self, name: str, path: Sequence[str] | None, _: object = None
    ) -> ModuleSpec | None:
        # A package of the snapshot has absolute paths, and all of it that there is was imported.
        for folder in [f for f in (folders if path is None else path) if not f.startswith("/")]:
            stem = f"{folder}/{name.rpartition('.')[2]}"
            for file in f"{stem}/__init__.py", f"{stem}.py":
                if (source := host.call_binding(surroundings.read_source, file)) is not None:
                    return self._spec(name, file, source, [stem] if file != f"{stem}.py" else None)
            if host.call_binding(surroundings.list_sources, stem):
                return self._spec(name, stem, b"", [stem])
        return None

    def _spec(self, name: str, file: str, source: bytes, below: list[str] | None) -> ModuleSpec:
        spec = ModuleSpec(name, self, origin=file, loader_state=source)  # type: ignore[arg-type]
        spec.submodule_search_locations = below
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ and module.__spec__.origin
        sources.execute(module, module.__spec__.origin, module.__spec__.loader_state)


class _SaltModules:
    """`salt.modules.file.file_exists` is `__salt__["file.file_exists"]`."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        is_known = name.rpartition(".")[0] in _BUILT_IN
        return ModuleSpec(name, self) if is_known else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        package, _, name = module.__name__.rpartition(".")
        members = functions.Module(_BUILT_IN[package], _FILE_NAMES.get(name, name))
        vars(module)["__getattr__"] = lambda member: getattr(
            members, _QUIET_COMMANDS.get(member) or member
        )


def install() -> None:
    """The files that the interpreter was built from are gone after its snapshot."""
    sys.path.clear()
    sys.meta_path[:] = [BuiltinImporter, FrozenImporter, _SaltModules(), _Sources()]
