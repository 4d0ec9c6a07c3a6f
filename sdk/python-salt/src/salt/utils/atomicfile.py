import contextlib
import os
import tempfile
from collections.abc import Iterator
from typing import IO, Any


@contextlib.contextmanager
def atomic_open(filename: str, mode: str = "w") -> Iterator[IO[Any]]:
    """The file is replaced in one step, and keeps its mode and owner."""
    if mode not in ("w", "wb", "w+", "wb+", "w+b"):
        raise TypeError("Read or append modes don't work with atomic_open")
    descriptor, draft = tempfile.mkstemp(prefix=".___atomic_write", dir=os.path.dirname(filename))
    try:
        with open(descriptor, mode) as file:
            yield file
        with contextlib.suppress(FileNotFoundError):
            old = os.stat(filename)
            os.chown(draft, old.st_uid, old.st_gid)
            os.chmod(draft, old.st_mode)
        os.replace(draft, filename)
    except BaseException:
        os.remove(draft)
        raise
