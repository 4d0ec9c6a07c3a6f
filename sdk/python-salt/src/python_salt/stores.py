"""`__grains__`, `__pillar__` and `__opts__`."""

import copy
import json
from collections.abc import Callable, Iterator, MutableMapping
from typing import Any

import yaml
from saltern import job

from . import host

_ABSENT: Any = object()


class Store(MutableMapping[Any, Any]):
    """Fetches only the keys that are used, so a key that is not granted gives a denial."""

    def __init__(self, look_up: Callable[[str, Any], Any], **inner: "Store") -> None:
        """`inner` are other stores that it has as keys, though not when it is listed."""
        self._look_up, self._inner = look_up, inner
        self._known: dict[Any, Any] = {}
        self._is_whole = False
        self._assigned: dict[Any, Any] = {}

    def refresh(self) -> None:
        self._known, self._is_whole = {}, False

    def value(self) -> dict[Any, Any]:
        """All that the module may see, as a real dict."""
        if not self._is_whole:
            whole = host.call(self._look_up, "", {})
            self._known, self._is_whole = whole | self._known, True
        merged = self._known | self._assigned
        return {key: value for key, value in merged.items() if value is not _ABSENT}

    copy = __copy__ = value

    def __deepcopy__(self, memo: dict[int, Any]) -> dict[Any, Any]:
        return copy.deepcopy(self.value(), memo)

    def __getitem__(self, key: Any) -> Any:
        if key not in self._assigned and key in self._inner:
            return self._inner[key].value()
        if key not in self._assigned and key not in self._known:
            # To the host, other keys would be paths.
            if isinstance(key, str) and key and ":" not in key:
                self._known[key] = host.call(self._look_up, key, _ABSENT)
            else:
                self.value()
        found = self._assigned.get(key, self._known.get(key, _ABSENT))
        if found is _ABSENT:
            raise KeyError(key)
        return found

    def __setitem__(self, key: Any, value: Any) -> None:
        self._assigned[key] = value

    def __delitem__(self, key: Any) -> None:
        self[key]
        self._assigned[key] = _ABSENT

    def __iter__(self) -> Iterator[Any]:
        return iter(self.value())

    def __len__(self) -> int:
        return len(self.value())

    def __repr__(self) -> str:
        return repr(self.value())


def _option(key: str, default: Any) -> Any:
    if key == "test":
        return job.is_dry_run()
    return job.config(key, default) if key else job.config("", {}) | {"test": job.is_dry_run()}


grains, pillar = Store(job.grain), Store(job.pillar)
opts = Store(_option, grains=grains, pillar=pillar)
# True in a runner, where `__salt__` has the other runners.
is_on_master = False


def refresh() -> None:
    for store in grains, pillar, opts:
        store.refresh()


def begin_call() -> None:
    refresh()
    opts._assigned.pop("test", None)


# Older modules dump a store as the dict that it once was.
for _dumper in yaml.Dumper, yaml.SafeDumper:
    _dumper.add_representer(Store, yaml.SafeDumper.represent_dict)

_refuse_for_json = json.JSONEncoder.default
json.JSONEncoder.default = lambda self, o: (  # type: ignore[method-assign]
    o.value() if isinstance(o, Store) else _refuse_for_json(self, o)
)
