"""The working directory and the umask, which are the module's own and not the minion's."""

import contextlib
import errno
import os
from typing import Any

from saltern import fs

from .errors import error, system_call
from .replacing import replaces

AnyPath = str | bytes | os.PathLike[Any]

directory = "/"
# None leaves it to the host.
mask: int | None = None


def absolute(path: AnyPath) -> str:
    """`..` stays, since only the host knows where it leads."""
    if not (text := os.fsdecode(path)):
        raise error(errno.ENOENT, text)
    return os.path.join(directory, text)


def ask_to_write(path: AnyPath) -> None:
    """Changes nothing. Before a look that precedes a write, it makes a denial name `write`."""
    with contextlib.suppress(OSError):
        system_call(path, fs.set_attributes, absolute(path), follow=False)


def creation_mode(asked: int, default: int) -> int | None:
    if mask is None and asked == default:
        return None
    return asked & ~(0o022 if mask is None else mask)


@replaces(os)
def getcwd() -> str:
    return directory


@replaces(os)
def chdir(path: AnyPath) -> None:
    global directory
    found = system_call(os.fspath(path), fs.stat, absolute(path))
    if not found or found.kind is not fs.FileKind.DIRECTORY:
        raise error(errno.ENOTDIR if found else errno.ENOENT, os.fspath(path))
    directory = system_call(os.fspath(path), fs.real_path, absolute(path))


@replaces(os)
def umask(new: int) -> int:
    global mask
    old, mask = mask, new & 0o777
    return 0o022 if old is None else old
