"""The record of the cases that stock Salt has passed, each as it was then.

Stock Salt is pinned, so running it on a case again shows nothing new until the case changes.
"""

import fcntl
import hashlib
from pathlib import Path

from .case import name_of
from .places import TESTS

RECORD = TESTS / "stock-passes.txt"


def digest(folder: Path) -> str:
    """Of all that git keeps of a case, so that every checkout agrees."""
    whole = hashlib.sha256()
    for path in sorted(folder.rglob("*")):
        name = str(path.relative_to(folder))
        if path.is_symlink():
            whole.update(repr((name, str(path.readlink()))).encode())
        elif path.is_file():
            is_program = bool(path.stat().st_mode & 0o100)
            whole.update(repr((name, is_program, path.read_bytes())).encode())
    return whole.hexdigest()[:32]


def has_passed(folder: Path) -> bool:
    with RECORD.open() as record:
        fcntl.flock(record, fcntl.LOCK_SH)
        return f"{name_of(folder)} {digest(folder)}\n" in record


def note_pass(folder: Path) -> None:
    with RECORD.open("r+") as record:
        fcntl.flock(record, fcntl.LOCK_EX)
        digests = dict(line.split() for line in record) | {name_of(folder): digest(folder)}
        record.seek(0)
        record.writelines(f"{name} {digests[name]}\n" for name in sorted(digests))
        record.truncate()
