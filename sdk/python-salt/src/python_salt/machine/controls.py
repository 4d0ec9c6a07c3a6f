"""`fcntl`. A module that imports it loads, and only the functions that use it fail."""

from typing import NoReturn

LOCK_SH, LOCK_EX, LOCK_NB, LOCK_UN = 1, 2, 4, 8
F_GETFD, F_SETFD, F_GETFL, F_SETFL = 1, 2, 3, 4
FD_CLOEXEC = 1


def _refuse(*_: object) -> NoReturn:
    raise NotImplementedError("the sandbox has no file locks, fcntl or ioctl")


fcntl = flock = ioctl = lockf = _refuse
