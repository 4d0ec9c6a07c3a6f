"""Debian packages for a case, kept in the cache as the changes that they make to a root."""

import fcntl
import hashlib
import shlex
import shutil
import time
from collections.abc import Iterable
from pathlib import Path

from . import root
from .case import Case
from .places import TESTS, cache

_SCRIPT = TESTS / "harness/layer.sh"
_DPKG_STATUS = Path("/var/lib/dpkg/status")
_LISTS_LAST_SECONDS = 24 * 60 * 60


def is_needed(case: Case) -> bool:
    return bool(case.packages or case.installable or case.network)


def is_possible() -> bool:
    return _DPKG_STATUS.exists()


def provide(case: Case) -> Path | None:
    """The case's layer, made now if the cache has none that fits this machine."""
    if not is_needed(case):
        return None
    return with_packages(case.packages, case.installable, case.network)


def with_packages(
    packages: Iterable[str], installable: Iterable[str] = (), network: bool = False
) -> Path:
    arguments = [" ".join(sorted(names)) for names in (packages, installable)]
    arguments.append("online" if network else "offline")
    script = shlex.join(["bash", str(_SCRIPT), *arguments])
    key = hashlib.sha256(repr(arguments).encode() + _SCRIPT.read_bytes()).hexdigest()[:16]
    layer = cache() / "layers" / f"{key}.tar"
    layer.parent.mkdir(parents=True, exist_ok=True)
    with layer.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not _is_fresh(layer, network):
            with root.exchange_folder() as exchange:
                root.run(exchange, script, timeout=900, network=True)
                partial = layer.with_suffix(".partial")
                shutil.copy(exchange / "layer.tar", partial)
                partial.replace(layer)
    return layer


def _is_fresh(layer: Path, online: bool) -> bool:
    if not layer.exists():
        return False
    made = layer.stat().st_mtime
    # A layer holds a copy of dpkg's database, which must not predate the machine's.
    return made > _DPKG_STATUS.stat().st_mtime and (
        not online or made > time.time() - _LISTS_LAST_SECONDS
    )
