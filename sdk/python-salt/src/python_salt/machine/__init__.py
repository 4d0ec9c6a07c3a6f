"""The standard library's ways to the machine, rebuilt on host calls.

Importing a submodule replaces its functions. What builds on them, such as `pathlib`, `shutil`,
`glob`, `tempfile` and `subprocess.run`, is Python's own.
"""

import random
import sys

from .. import host
from . import accounts, clock, descriptors, environment, errors, files, paths, programs, sockets

__all__ = ["begin_call", "clock", "descriptors", "end_call", "files", "install", "sockets"]


def install() -> None:
    errors.use_linux_numbers()
    sys.modules.update(pwd=accounts.pwd, grp=accounts.grp)
    _prepare_tempfile()


def _prepare_tempfile() -> None:
    import tempfile

    # It would find the folder by writing to each candidate.
    tempfile.tempdir = "/tmp"
    settle = vars(tempfile)["_sanitize_params"]

    def settle_and_ask(*given: object) -> object:
        """A denial should name the folder, and not one random name in it."""
        _prefix, _suffix, folder, _kind = settled = settle(*given)
        paths.ask_to_write(folder or ".")
        return settled

    vars(tempfile)["_sanitize_params"] = settle_and_ask


def start() -> None:
    errors.renumber_subclasses()
    # Every instance begins as a copy of the same snapshot.
    random.seed()


def begin_call() -> None:
    environment.refresh()


def end_call() -> None:
    programs.release_unawaited()
    host.catch_up()
