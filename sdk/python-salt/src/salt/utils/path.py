import os
import shutil
from collections.abc import Iterable

from salt.exceptions import CommandNotFoundError

islink, readlink, os_walk = os.path.islink, os.readlink, os.walk


def which(exe: str | None = None) -> str | None:
    return shutil.which(exe) if exe else None


def which_bin(exes: Iterable[str]) -> str | None:
    return next(filter(None, map(which, exes)), None)


def check_or_die(command: str) -> None:
    if not which(command):
        raise CommandNotFoundError(f"'{command}' is not in the path")


def join(root: str, *parts: str, use_posixpath: bool = False) -> str:
    """A later part stays below the first, even if it starts with a slash."""
    return os.path.normpath(os.path.join(root, *(part.lstrip("/") for part in parts)))
