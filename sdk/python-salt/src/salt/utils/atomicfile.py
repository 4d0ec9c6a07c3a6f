import contextlib
import io
from collections.abc import Iterator
from typing import IO, Any

from python_salt.machine.errors import system_call
from python_salt.machine.paths import absolute
from saltern import fs


@contextlib.contextmanager
def atomic_open(filename: str, mode: str = "w") -> Iterator[IO[Any]]:
    """The file is replaced in one step, and keeps its mode and owner."""
    if mode not in ("w", "wb"):
        raise TypeError("Read or append modes don't work with atomic_open")
    draft = io.BytesIO() if "b" in mode else io.StringIO()
    yield draft
    system_call(filename, fs.write, absolute(filename), draft.getvalue())
