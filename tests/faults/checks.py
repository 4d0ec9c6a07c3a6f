"""What must hold after a fault. `sabotage` shows that each of these can fail."""

import re
import sqlite3
from collections import Counter
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path

from .stage import Node, attempt, require
from .traffic import RUNS


def stored_marks(master: Node) -> set[str]:
    path = master.home / "var/cache/salt/master/jobs.db"
    with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as store:
        replies = b" ".join(reply for (reply,) in store.execute("SELECT reply FROM returns"))
    return set(re.findall(r"mark-\d+-", replies.decode("latin-1")))


def none_is_lost(master: Node, marks: Iterable[str]) -> None:
    lost = sorted(set(marks) - stored_marks(master))
    require(not lost, f"returns are missing from the job store: {lost[:5]}")


def none_ran_twice() -> None:
    twice = [mark for mark, runs in Counter(RUNS.read_text().split()).items() if runs > 1]
    require(not twice, f"jobs ran twice: {twice[:5]}")


def databases_are_sound(master: Node) -> None:
    for path in master.home.glob("var/cache/salt/master/*.db"):
        try:
            with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as database:
                verdict = database.execute("PRAGMA integrity_check").fetchone()[0]
        except sqlite3.DatabaseError as error:
            verdict = str(error)
        require(verdict == "ok", f"{path} is damaged: {verdict}")


def keys_are_whole(*nodes: Node) -> dict[Path, str]:
    """Gives the keys that it has found."""
    patterns = ("*.pem", "*.pub", "minions/[!.]*", "minions_pre/[!.]*")
    keys = {}
    for path in (path for node in nodes for it in patterns for path in node.pki.glob(it)):
        with suppress(FileNotFoundError):  # A pending key may just have been accepted.
            keys[path] = path.read_text()
    for path, text in keys.items():
        pem = r"-----BEGIN ([A-Z ]+)-----\n[\w+/=\n]{300,}-----END \1-----\n?"
        require(re.fullmatch(pem, text), f"{path} is not a whole key")
    return keys


def keys_are_kept(keys: dict[Path, str]) -> None:
    for path, text in keys.items():
        require(path.exists() and path.read_text() == text, f"{path} was lost or replaced")


def pair_matches(node: Node) -> None:
    public = attempt("openssl", "rsa", "-pubout", "-in", node.pki / f"{node.role}.pem").stdout
    is_own = public.strip() == (node.pki / f"{node.role}.pub").read_text().strip()
    require(is_own, f"the public key of {node.name} is not that of its private key")


def files_are_whole(folder: Path, versions: Iterable[bytes], earlier: Iterable[Path]) -> None:
    whole = set(versions)
    for path in {*earlier, *folder.glob("[!.]*")}:
        require(path.exists(), f"{path} is gone")
        require(path.read_bytes() in whole, f"{path} is half written")
        require(path.stat().st_mode & 0o777 == 0o640, f"{path} lacks its mode")


def litter(*folders: Path) -> list[str]:
    return sorted(str(path) for folder in folders for path in folder.rglob(".*"))


def no_litter(*folders: Path) -> None:
    found = litter(*folders)
    require(not found, f"{len(found)} temporary files are left, such as {found[:3]}")


def packages_are_one_of(*sets: dict[str, str]) -> dict[str, str]:
    """Gives the installed version of each package."""
    verdict = attempt("spm", "verify")
    require(verdict.returncode == 0, f"a package is damaged: {verdict.stdout}{verdict.stderr}")
    installed = dict(re.findall(r"^(\S+) (\d+)-1: ok$", verdict.stdout, re.MULTILINE))
    require(installed in sets, f"the installed packages are {installed}, and not one of {sets}")
    return installed


def stays_flat(what: str, before: float, after: float, allowance: float) -> None:
    require(after <= before + allowance, f"{what} grew from {before:g} to {after:g}")
