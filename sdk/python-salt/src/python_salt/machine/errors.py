"""The host's errors as `OSError`s, with the numbers that Linux has and WASI does not."""

import errno
import gc
import os
from collections.abc import Callable
from typing import ParamSpec, TypeVar

import saltern

from .. import host

P = ParamSpec("P")
T = TypeVar("T")

# Each run of names counts up from its first number.
_LINUX = {
    1: """EPERM ENOENT ESRCH EINTR EIO ENXIO E2BIG ENOEXEC EBADF ECHILD EAGAIN ENOMEM EACCES EFAULT
        ENOTBLK EBUSY EEXIST EXDEV ENODEV ENOTDIR EISDIR EINVAL ENFILE EMFILE ENOTTY ETXTBSY EFBIG
        ENOSPC ESPIPE EROFS EMLINK EPIPE EDOM ERANGE EDEADLK ENAMETOOLONG ENOLCK ENOSYS ENOTEMPTY
        ELOOP""",
    11: "EWOULDBLOCK",
    61: "ENODATA",
    88: """ENOTSOCK EDESTADDRREQ EMSGSIZE EPROTOTYPE ENOPROTOOPT EPROTONOSUPPORT ESOCKTNOSUPPORT
        EOPNOTSUPP EPFNOSUPPORT EAFNOSUPPORT EADDRINUSE EADDRNOTAVAIL ENETDOWN ENETUNREACH ENETRESET
        ECONNABORTED ECONNRESET ENOBUFS EISCONN ENOTCONN ESHUTDOWN ETOOMANYREFS ETIMEDOUT
        ECONNREFUSED EHOSTDOWN EHOSTUNREACH EALREADY EINPROGRESS ESTALE""",
    95: "ENOTSUP",
    122: "EDQUOT",
}
_texts: dict[int, str] = {}
# The interpreter's table of which subclass `OSError(number, text)` makes has no name.
(_subclasses,) = (
    table
    for table in gc.get_referrers(FileNotFoundError)
    if type(table) is dict and table.get(errno.ENOENT) is FileNotFoundError
)
_renumbered: dict[int, type] = {}


def use_linux_numbers() -> None:
    numbers = {
        n: code for first, run in _LINUX.items() for code, n in enumerate(run.split(), first)
    }
    translated = {getattr(errno, n): code for n, code in numbers.items() if hasattr(errno, n)}
    _texts.update({code: os.strerror(old) for old, code in translated.items()})
    _renumbered.update({translated[n]: kind for n, kind in _subclasses.items() if n in translated})
    for name in [name for name in vars(errno) if name.startswith("E")]:
        delattr(errno, name)
    vars(errno).update(numbers, errorcode={code: n for n, code in reversed(numbers.items())})
    vars(os)["strerror"] = lambda code: _texts.get(code, f"Unknown error {code}")


def renumber_subclasses() -> None:
    """Only after the build, whose own imports get WASI's numbers."""
    _subclasses.clear()
    _subclasses.update(_renumbered)


def error(code: int, path: object = None) -> OSError:
    return OSError(code, os.strerror(code), *([] if path is None else [path]))


def system_call(
    path: object, function: Callable[P, T], /, *arguments: P.args, **keywords: P.kwargs
) -> T:
    """Calls the host about `path`, which the error names."""
    try:
        return host.call(function, *arguments, **keywords)
    except saltern.Error as failure:
        cause = str(failure).rpartition(": ")[2]
        if code := next((code for code, text in _texts.items() if text == cause), None):
            raise error(code, path) from None
        kinds: dict[object, int] = {
            saltern.NotFound: errno.ENOENT,
            saltern.AlreadyExists: errno.EEXIST,
            saltern.TimedOut: errno.ETIMEDOUT,
        }
        raise OSError(kinds.get(type(failure), errno.EIO), str(failure)) from None
