"""The machine's files, by absolute path. Looking needs `read` or `write`; changing needs `write`.

A mode, uid or gid that is left out stays as it is, or gets the system's default on something new.
"""

from os import fspath
from typing import Self

from wit_world.imports import files

from . import _host
from ._errors import NotFound
from ._host import Path
from ._stream import Reader

Entry = files.Entry
FileKind = files.FileKind
Metadata = files.Metadata
Usage = files.Usage


def stat(path: Path, *, follow: bool = True) -> Metadata | None:
    """None if nothing is there."""
    return _host.call(files.stat, fspath(path), follow)


def exists(path: Path) -> bool:
    return stat(path) is not None


def read_bytes(path: Path) -> bytes:
    return _host.call(files.read, fspath(path))


def read_text(path: Path) -> str:
    return read_bytes(path).decode()


def read_text_if_exists(path: Path) -> str | None:
    try:
        return read_text(path)
    except NotFound:
        return None


def open(path: Path) -> Reader:
    return Reader(_host.call(files.open, fspath(path)))


def list_directory(path: Path) -> list[Entry]:
    """Sorted by name."""
    return _host.call(files.list_directory, fspath(path))


def read_link(path: Path) -> str:
    return _host.call(files.read_link, fspath(path))


def real_path(path: Path) -> str:
    """The path with every link followed. Its end need not exist."""
    return _host.call(files.real_path, fspath(path))


def file_system_usage(path: Path) -> Usage:
    return _host.call(files.file_system_usage, fspath(path))


class Replacement:
    """A file's new content, put in place in one step when a `with` block ends without an error."""

    def __init__(
        self,
        path: Path,
        *,
        follow: bool = True,
        mode: int | None = None,
        uid: int | None = None,
        gid: int | None = None,
    ) -> None:
        attributes = files.Attributes(mode, uid, gid)
        self._file: files.Replacement | None
        self._file = _host.call(files.replace, fspath(path), follow, attributes)

    def write(self, content: str | bytes) -> None:
        _host.call(self._open().write, _host.to_bytes(content))

    def copy_from(self, source: Reader) -> None:
        """Writes all that is left of `source`, which does not pass through the module."""
        _host.call(self._open().copy_from, source._open())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        file, self._file = self._open(), None
        if failure is None:
            _host.call(files.Replacement.commit, file)
        else:
            file.__exit__(None, None, None)

    def _open(self) -> files.Replacement:
        if self._file is None:
            raise ValueError("the replacement's `with` block has ended")
        return self._file


def write(
    path: Path,
    content: str | bytes,
    *,
    mode: int | None = None,
    uid: int | None = None,
    gid: int | None = None,
) -> None:
    """Makes or replaces a file in one step."""
    with Replacement(path, mode=mode, uid=uid, gid=gid) as file:
        file.write(content)


def write_in_place(path: Path, content: str | bytes, *, append: bool = False) -> None:
    """For logs, and for `/proc` and `/sys`."""
    _host.call(files.write_in_place, fspath(path), _host.to_bytes(content), append)


def create_directory(
    path: Path, *, mode: int | None = None, uid: int | None = None, gid: int | None = None
) -> None:
    """Fails if something is there, or the parent is not."""
    _host.call(files.create_directory, fspath(path), files.Attributes(mode, uid, gid))


def create_symlink(path: Path, target: Path) -> None:
    _host.call(files.create_symlink, fspath(path), fspath(target))


def create_hard_link(path: Path, target: Path) -> None:
    _host.call(files.create_hard_link, fspath(path), fspath(target))


def rename(path: Path, new_path: Path) -> None:
    _host.call(files.rename, fspath(path), fspath(new_path))


def remove(path: Path) -> None:
    """Removes a file, a link or an empty directory."""
    _host.call(files.remove, fspath(path))


def remove_tree(path: Path) -> None:
    _host.call(files.remove_tree, fspath(path))


def set_attributes(
    path: Path,
    *,
    follow: bool = True,
    mode: int | None = None,
    uid: int | None = None,
    gid: int | None = None,
) -> None:
    _host.call(files.set_attributes, fspath(path), follow, files.Attributes(mode, uid, gid))


def set_times(path: Path, accessed: float, modified: float) -> None:
    _host.call(files.set_times, fspath(path), accessed, modified)


def cache_directory() -> str:
    """The module's own directory, which lasts between jobs. Needs `$cache` under `write`."""
    return _host.call(files.cache_directory)
