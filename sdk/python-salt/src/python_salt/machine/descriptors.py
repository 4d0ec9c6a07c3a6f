"""Open files. The host has no descriptors: it streams a file, appends to it, or rewrites it."""

import builtins
import errno
import io
import itertools
import os
import sys
from collections.abc import Callable
from typing import Any

import saltern
from saltern import fs

from .. import host
from .errors import error, system_call
from .paths import AnyPath, absolute, ask_to_write, creation_mode
from .replacing import replaces

_NULL = "/dev/null"
_FLAGS = {
    "r": 0,
    "w": os.O_CREAT | os.O_TRUNC,
    "a": os.O_CREAT | os.O_APPEND,
    "x": os.O_CREAT | os.O_EXCL,
}


class OpenFile:
    """Reading from start to end, and writing at the end, hold nothing in memory."""

    def __init__(self, name: AnyPath, flags: int, mode: int) -> None:
        # None once the file has no name.
        self.path: str | None = absolute(name)
        self.can_write = flags & os.O_ACCMODE in (os.O_WRONLY, os.O_RDWR)
        self.can_read = flags & os.O_ACCMODE != os.O_WRONLY
        self.position = 0
        self._appends = bool(flags & os.O_APPEND)
        self._content: bytearray | None = None
        self._is_saved = True
        self._stream: saltern.Reader | None = None
        # Known while nothing but this has written the file.
        self._size: int | None = None
        shown = os.fspath(name)
        if self.path == _NULL:
            self.path, self._content = None, bytearray()
        elif self.can_write or flags & os.O_CREAT:
            self._begin_writing(self.path, shown, flags, mode)
        else:
            self._stream = system_call(shown, fs.open, self.path)

    def _begin_writing(self, path: str, shown: object, flags: int, mode: int) -> None:
        permissions = creation_mode(mode & 0o666 if mode == 0o777 else mode, 0o666)
        found = None
        if not flags & os.O_CREAT or flags & os.O_EXCL or permissions is not None:
            ask_to_write(path)
            found = system_call(shown, fs.stat, path, follow=not flags & os.O_EXCL)
            if found and flags & os.O_EXCL:
                raise error(errno.EEXIST, shown)
            if not found and not flags & os.O_CREAT:
                raise error(errno.ENOENT, shown)
        if not found and (permissions is not None or flags & os.O_EXCL):
            system_call(shown, _create, path, not flags & os.O_EXCL, permissions)
            self._size = 0
            return
        system_call(shown, fs.write_in_place, path, b"", append=not flags & os.O_TRUNC)
        if flags & os.O_TRUNC:
            self._size = 0
        elif self._appends:
            self.position = self.size()

    def size(self) -> int:
        if self._content is not None:
            return len(self._content)
        found = system_call(self.path, fs.stat, self.path or "")
        return found.size if found else 0

    def read(self, limit: int) -> bytes:
        """A negative limit reads to the end."""
        if self._stream:
            piece = system_call(self.path, self._stream.read, limit) or b""
        else:
            end = None if limit < 0 else self.position + limit
            piece = bytes(self._whole()[self.position : end])
            if not piece and self.path and self._is_saved:
                self._content = None  # A program may yet add to it.
        self.position += len(piece)
        return piece

    def write(self, piece: bytes) -> int:
        if not self.can_write:
            raise error(errno.EBADF)
        if self.path and self._is_saved and (self._appends or self.position == self._size):
            system_call(self.path, fs.write_in_place, self.path, piece, append=True)
            self._content, self._size = None, self.position + len(piece)
        else:
            content = self._change()
            self.position = len(content) if self._appends else self.position
            content.extend(bytes(max(0, self.position - len(content))))
            content[self.position : self.position + len(piece)] = piece
        self.position += len(piece)
        return len(piece)

    def seek(self, offset: int, whence: int) -> int:
        origin = self.size() if whence == os.SEEK_END else self.position * (whence == os.SEEK_CUR)
        if origin + offset < 0:
            raise error(errno.EINVAL)
        if origin + offset != self.position:
            self._drop_stream()
        self.position = origin + offset
        return self.position

    def truncate(self, size: int) -> None:
        content = self._change()
        content[:] = content[:size].ljust(size, b"\0")

    def lose_name(self) -> None:
        """Called before the file is removed or replaced. A stream goes on by itself."""
        if not self._stream:
            self._content = self._whole() if self.can_read else bytearray()
        self.path = None

    def save(self) -> None:
        host.cancel(self)
        if self.path and self._content is not None and not self._is_saved:
            self._is_saved, self._size = True, len(self._content)
            system_call(self.path, fs.write_in_place, self.path, bytes(self._content))

    def close(self) -> None:
        self._drop_stream()
        self.save()

    def _whole(self) -> bytearray:
        if self._content is None:
            self._content = bytearray(system_call(self.path, fs.read_bytes, self.path or ""))
        return self._content

    def _change(self) -> bytearray:
        content, self._is_saved = self._whole(), False
        host.postpone(self, self.save)
        return content

    def _drop_stream(self) -> None:
        if self._stream:
            self._stream.close()
            self._stream = None


def _create(path: str, follow: bool, mode: int | None) -> None:
    with fs.Replacement(path, follow=follow, mode=mode):
        pass


open_files: dict[int, OpenFile] = {}
_numbers = itertools.count(3)


def find(descriptor: int) -> OpenFile:
    if descriptor not in open_files:
        raise error(errno.EBADF)
    return open_files[descriptor]


class _RawFile(io.RawIOBase):
    def __init__(self, descriptor: int, name: object, mode: str, closes: bool) -> None:
        self._closes = False
        self._file, self._descriptor, self._closes = find(descriptor), descriptor, closes
        self.name, self.mode = name, mode

    def fileno(self) -> int:
        return self._descriptor

    def readable(self) -> bool:
        return self._file.can_read

    def writable(self) -> bool:
        return self._file.can_write

    def seekable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        view = memoryview(buffer).cast("B")
        piece = self._file.read(len(view))
        view[: len(piece)] = piece
        return len(piece)

    def readall(self) -> bytes:
        return self._file.read(-1)

    def write(self, buffer: Any) -> int:
        return self._file.write(bytes(buffer))

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def truncate(self, size: int | None = None) -> int:
        size = self._file.position if size is None else size
        self._file.truncate(size)
        return size

    def close(self) -> None:
        was_open = not self.closed
        super().close()
        if was_open and self._closes and self._descriptor in open_files:
            close(self._descriptor)


@replaces(builtins, "open")
@replaces(io, "open")
def open_file(
    file: AnyPath | int,
    mode: str = "r",
    buffering: int = -1,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
    closefd: bool = True,
    opener: Callable[[Any, int], int] | None = None,
) -> Any:
    act = "".join(letter for letter in mode if letter not in "bt+")
    if act not in _FLAGS or len(set(mode)) != len(mode):
        raise ValueError(f"invalid mode: {mode!r}")
    if "b" in mode and (encoding or errors or newline):
        raise ValueError("binary mode takes no encoding, errors or newline")
    access = os.O_RDWR if "+" in mode else os.O_RDONLY if act == "r" else os.O_WRONLY
    name = file if isinstance(file, int) else os.fspath(file)
    if isinstance(name, int):
        descriptor = name
    elif opener:
        descriptor = opener(name, access | _FLAGS[act])
    else:
        descriptor = open_descriptor(name, access | _FLAGS[act], 0o666)
    raw = _RawFile(descriptor, name, f"{act}b{'+' * ('+' in mode)}", closefd)
    if buffering == 0 and "b" in mode:
        return raw
    buffer: Any = io.BufferedReader if act == "r" else io.BufferedWriter
    buffered = (io.BufferedRandom if "+" in mode else buffer)(raw)
    if "b" in mode:
        return buffered
    encoding = "utf-8" if encoding in (None, "locale") else encoding
    text = io.TextIOWrapper(buffered, encoding, errors, newline, line_buffering=buffering == 1)
    vars(text)["mode"] = mode
    return text


@replaces(os, "open")
def open_descriptor(path: AnyPath, flags: int, mode: int = 0o777) -> int:
    file, descriptor = OpenFile(path, flags, mode), next(_numbers)
    open_files[descriptor] = file
    return descriptor


@replaces(os)
def close(descriptor: int) -> None:
    file = find(descriptor)
    del open_files[descriptor]
    file.close()


@replaces(os)
def read(descriptor: int, limit: int) -> bytes:
    return find(descriptor).read(limit)


@replaces(os)
def write(descriptor: int, content: bytes) -> int:
    if descriptor in (1, 2):
        (sys.stdout if descriptor == 1 else sys.stderr).write(content.decode(errors="replace"))
        return len(content)
    return find(descriptor).write(memoryview(content).tobytes())


@replaces(os)
def lseek(descriptor: int, offset: int, whence: int) -> int:
    return find(descriptor).seek(offset, whence)


@replaces(os, "fsync", "fdatasync")
def sync(file: Any) -> None:
    find(file if isinstance(file, int) else file.fileno()).save()


@replaces(os)
def ftruncate(descriptor: int, size: int) -> None:
    find(descriptor).truncate(size)
