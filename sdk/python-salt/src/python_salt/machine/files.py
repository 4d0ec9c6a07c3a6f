"""The functions of `os` and `os.path` that take a path."""

import errno
import os
import posixpath
import stat as modes
import time
from collections.abc import Callable, Iterator
from typing import Any, Self

from saltern import accounts, fs
from saltern.fs import FileKind

from .. import host
from . import descriptors
from .errors import error, system_call
from .paths import AnyPath, absolute, ask_to_write, creation_mode
from .replacing import replaces

_TYPES = {
    FileKind.FILE: modes.S_IFREG,
    FileKind.DIRECTORY: modes.S_IFDIR,
    FileKind.SYMLINK: modes.S_IFLNK,
    FileKind.BLOCK_DEVICE: modes.S_IFBLK,
    FileKind.CHARACTER_DEVICE: modes.S_IFCHR,
    FileKind.FIFO: modes.S_IFIFO,
    FileKind.SOCKET: modes.S_IFSOCK,
}
_BLOCK = 4096


def _at(
    path: AnyPath | int, function: Callable[..., Any], *more: object, **keywords: object
) -> Any:
    if isinstance(path, int):
        path = descriptors.find(path).path or ""
    return system_call(os.fspath(path), function, absolute(path), *more, **keywords)


def _like(path: AnyPath, text: str) -> Any:
    """A path in bytes is answered in bytes."""
    return os.fsencode(text) if isinstance(os.fspath(path), bytes) else text


@replaces(os, "stat", "fstat")
def stat(
    path: AnyPath | int, *, dir_fd: None = None, follow_symlinks: bool = True
) -> os.stat_result:
    if isinstance(path, int) and not (file := descriptors.find(path)).path:
        return os.stat_result((modes.S_IFREG | 0o600, 0, 0, 0, 0, 0, file.size(), 0, 0, 0))
    found: fs.Metadata | None = _at(path, fs.stat, follow=follow_symlinks)
    if not found:
        raise error(errno.ENOENT, path if isinstance(path, int) else os.fspath(path))
    times = {"st_atime": found.accessed, "st_mtime": found.modified, "st_ctime": found.changed}
    identity = (_TYPES[found.kind] | found.mode, found.inode, found.device, found.links)
    fields = (*identity, found.uid, found.gid, found.size, *map(int, times.values()))
    exact = {f"{name}_ns": int(seconds * 1e9) for name, seconds in times.items()}
    return os.stat_result(fields, times | exact)


@replaces(os)
def lstat(path: AnyPath, *, dir_fd: None = None) -> os.stat_result:
    return stat(path, follow_symlinks=False)


@replaces(os)
def statvfs(path: AnyPath) -> os.statvfs_result:
    usage: fs.Usage = _at(path, fs.file_system_usage)
    blocks = [
        size // _BLOCK for size in (usage.total_bytes, usage.free_bytes, usage.available_bytes)
    ]
    inodes = (usage.total_inodes, usage.free_inodes, usage.free_inodes)
    return os.statvfs_result((_BLOCK, _BLOCK, *blocks, *inodes, 0, 255))


@replaces(os)
def access(
    path: AnyPath, mode: int, *, effective_ids: bool = False, follow_symlinks: bool = True
) -> bool:
    try:
        found = stat(path, follow_symlinks=follow_symlinks)
    except OSError:
        return False
    uid, gid = host.call(accounts.own_ids)
    if uid == 0:
        return not mode & os.X_OK or bool(found.st_mode & 0o111) or modes.S_ISDIR(found.st_mode)
    shift = 6 if found.st_uid == uid else 3 if found.st_gid in (gid, *os.getgroups()) else 0
    return found.st_mode >> shift & mode == mode


class _Entry:
    def __init__(self, folder: AnyPath, entry: fs.Entry) -> None:
        self.name, self._kind = _like(folder, entry.name), entry.kind
        self.path = os.path.join(os.fspath(folder), self.name)

    def __fspath__(self) -> Any:
        return self.path

    def __repr__(self) -> str:
        return f"<DirEntry {self.name!r}>"

    def is_symlink(self) -> bool:
        return self._kind is FileKind.SYMLINK

    def is_junction(self) -> bool:
        return False

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        follows = follow_symlinks and self.is_symlink()
        return os.path.isdir(self) if follows else self._kind is FileKind.DIRECTORY

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        follows = follow_symlinks and self.is_symlink()
        return os.path.isfile(self) if follows else self._kind is FileKind.FILE

    def stat(self, *, follow_symlinks: bool = True) -> os.stat_result:
        return stat(self, follow_symlinks=follow_symlinks)

    def inode(self) -> int:
        return lstat(self).st_ino


class _Entries:
    def __init__(self, entries: Iterator[_Entry]) -> None:
        self._entries = entries

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> _Entry:
        return next(self._entries)

    def __enter__(self) -> Self:
        return self

    def close(self, *_: object) -> None:
        self._entries = iter(())

    __exit__ = close


@replaces(os)
def scandir(path: AnyPath = ".") -> _Entries:
    return _Entries(_Entry(path, entry) for entry in _at(path, fs.list_directory))


@replaces(os)
def listdir(path: AnyPath = ".") -> list[Any]:
    return [entry.name for entry in scandir(path)]


@replaces(os)
def readlink(path: AnyPath) -> Any:
    return _like(path, _at(path, fs.read_link))


@replaces(posixpath)
def realpath(path: AnyPath, *, strict: object = False) -> Any:
    """Python's own would look at every folder from the root down, and so need them granted."""
    if strict is True:
        stat(path)
    return _like(path, _at(path or ".", fs.real_path))


@replaces(os)
def mkdir(path: AnyPath, mode: int = 0o777) -> None:
    _at(path, fs.create_directory, mode=creation_mode(mode, 0o777))


@replaces(os)
def makedirs(name: AnyPath, mode: int = 0o777, exist_ok: bool = False) -> None:
    """Python's own would look at the parent first, which a grant of the folder does not cover."""
    try:
        mkdir(name, mode)
    except FileExistsError:
        if not exist_ok or not os.path.isdir(name):
            raise
    except FileNotFoundError:
        makedirs(os.path.dirname(absolute(name).rstrip("/")), exist_ok=True)
        mkdir(name, mode)


def _remove(path: AnyPath, is_directory: bool) -> None:
    """The host removes either kind, so this checks which was meant."""
    ask_to_write(path)
    if modes.S_ISDIR(lstat(path).st_mode) != is_directory:
        raise error(errno.ENOTDIR if is_directory else errno.EISDIR, os.fspath(path))
    for file in _open_at(path):
        file.lose_name()
    _at(path, fs.remove)


@replaces(os, "remove", "unlink")
def remove(path: AnyPath, *, dir_fd: None = None) -> None:
    _remove(path, is_directory=False)


@replaces(os)
def rmdir(path: AnyPath, *, dir_fd: None = None) -> None:
    _remove(path, is_directory=True)


@replaces(os, "rename", "replace")
def rename(src: AnyPath, dst: AnyPath) -> None:
    moved = _open_at(src)
    for file in set(_open_at(dst)) - set(moved):
        file.lose_name()
    _at(src, fs.rename, absolute(dst))
    for file in moved:
        file.path = absolute(dst)


def _open_at(path: AnyPath) -> list[descriptors.OpenFile]:
    return [file for file in descriptors.open_files.values() if file.path == absolute(path)]


def _check_vacant(link: AnyPath, target: AnyPath) -> None:
    """The host would replace what is there."""
    ask_to_write(link)
    if os.path.lexists(link):
        code = errno.EEXIST
        raise OSError(code, os.strerror(code), os.fspath(target), None, os.fspath(link))


@replaces(os)
def symlink(src: AnyPath, dst: AnyPath, target_is_directory: bool = False) -> None:
    _check_vacant(dst, src)
    _at(dst, fs.create_symlink, os.fsdecode(src))


@replaces(os)
def link(src: AnyPath, dst: AnyPath) -> None:
    _check_vacant(dst, src)
    _at(dst, fs.create_hard_link, absolute(src))


@replaces(os, "chmod", "fchmod")
def chmod(path: AnyPath | int, mode: int, *, follow_symlinks: bool = True) -> None:
    _at(path, fs.set_attributes, follow=follow_symlinks, mode=modes.S_IMODE(mode))


@replaces(os, "chown", "fchown")
def chown(
    path: AnyPath | int, uid: int, gid: int, *, dir_fd: None = None, follow_symlinks: bool = True
) -> None:
    owner = {name: number for name, number in {"uid": uid, "gid": gid}.items() if number != -1}
    _at(path, fs.set_attributes, follow=follow_symlinks, **owner)


@replaces(os)
def lchown(path: AnyPath, uid: int, gid: int) -> None:
    chown(path, uid, gid, follow_symlinks=False)


@replaces(os)
def utime(
    path: AnyPath | int,
    times: tuple[float, float] | None = None,
    *,
    ns: tuple[int, int] | None = None,
    follow_symlinks: bool = True,
) -> None:
    _at(path, fs.set_times, *([n / 1e9 for n in ns] if ns else times or [time.time()] * 2))


@replaces(os)
def truncate(path: AnyPath, length: int) -> None:
    with open(path, "r+b") as file:
        file.truncate(length)
