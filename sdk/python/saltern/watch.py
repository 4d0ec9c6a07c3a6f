"""What happens to files. A path needs `read` or `write`."""

from os import fspath
from typing import Self

from wit_world.imports import watches

from . import _host
from ._host import Path

Change = watches.Change
ChangeKind = watches.ChangeKind


class Watcher:
    """Gathers changes until it is closed, also between calls."""

    def __init__(self) -> None:
        self._watcher: watches.Watcher | None = _host.call(watches.new_watcher)

    def add(self, path: Path, *kinds: ChangeKind) -> None:
        """Watches a file, or a directory and its entries."""
        _host.call(self._open().add, fspath(path), list(kinds))

    def take(self, timeout: float = 0) -> list[Change]:
        """Some of the changes, oldest first. With none, it waits up to `timeout` seconds."""
        return _host.call(self._open().take, timeout)

    def close(self) -> None:
        watcher, self._watcher = self._watcher, None
        if watcher is not None:
            watcher.__exit__(None, None, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _open(self) -> watches.Watcher:
        if self._watcher is None:
            raise ValueError("the watcher is closed")
        return self._watcher
