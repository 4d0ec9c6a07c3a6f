import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from typing import IO, Any


def fopen(*arguments: Any, binary: bool | None = None, **keywords: Any) -> IO[Any]:
    """Text keeps its line endings, as in Salt."""
    mode = arguments[1] if len(arguments) > 1 else keywords.get("mode", "r")
    if "b" not in mode and not keywords.get("newline"):
        keywords["newline"] = ""
    file: IO[Any] = open(*arguments, **keywords)  # noqa: SIM115
    return file


def mkstemp(*arguments: Any, close_fd: bool = True, **keywords: Any) -> Any:
    """Only the path, unless `close_fd` is false."""
    keywords.setdefault("prefix", "__salt.tmp.")
    descriptor, path = tempfile.mkstemp(*arguments, **keywords)
    if not close_fd:
        return descriptor, path
    os.close(descriptor)
    return path


def remove(path: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.remove(path)


def safe_rm(tgt: str) -> None:
    with contextlib.suppress(OSError):
        os.remove(tgt)


def rm_rf(path: str) -> None:
    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path)
    else:
        os.remove(path)


def is_empty(filename: str) -> bool:
    return os.path.exists(filename) and not os.path.getsize(filename)


def normalize_mode(mode: object) -> str | None:
    return None if mode is None else str(mode).strip("\"'").replace("0o", "").lstrip("0").zfill(4)


@contextlib.contextmanager
def set_umask(mask: int | None) -> Iterator[None]:
    with contextlib.ExitStack() as restore:
        if mask is not None:
            restore.callback(os.umask, os.umask(mask))
        yield
