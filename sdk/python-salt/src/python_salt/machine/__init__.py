"""The standard library's ways to the machine, rebuilt on host calls.

Importing a submodule replaces its functions. What builds on them, such as `pathlib`, `shutil`,
`glob`, `tempfile` and `subprocess.run`, is Python's own.
"""

import random
import sys

from .. import host
from . import accounts, clock, descriptors, environment, errors, files, programs, sockets

__all__ = ["begin_call", "clock", "descriptors", "end_call", "files", "install", "sockets"]


def install() -> None:
    errors.use_linux_numbers()
    sys.modules.update(pwd=accounts.pwd, grp=accounts.grp)
    import tempfile

    # It would find the folder by writing to each candidate.
    tempfile.tempdir = "/tmp"


def start() -> None:
    errors.renumber_subclasses()
    # Every instance begins as a copy of the same snapshot.
    random.seed()


def begin_call() -> None:
    environment.refresh()


def end_call() -> None:
    programs.release_unawaited()
    host.catch_up()
