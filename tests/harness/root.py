"""Disposable roots: copy-on-write views of this machine, with their own processes and network."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .places import REPO, TARGET, TESTS, cache

INSIDE = Path("/run/harness")
"""Where a root sees its exchange folder."""

SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_NETWORK_SETTINGS = ("_PROXY", "_CERT", "_CERT_FILE", "_CERT_DIR", "_CA_BUNDLE", "_CAINFO")


class RootError(Exception):
    """A root could not be made, or its script failed or ran out of time."""


@contextmanager
def exchange_folder() -> Iterator[Path]:
    """A temporary folder for one root's input and output."""
    with tempfile.TemporaryDirectory(prefix="saltern-") as private:
        folder = Path(private, "exchange")
        folder.mkdir()
        # Commands that a case runs as other users must reach it too.
        folder.chmod(0o755)
        yield folder


def run(
    exchange: Path,
    script: str,
    *,
    timeout: int,
    network: bool = False,
    layer: Path | None = None,
) -> None:
    """Runs a bash script in a new root, and ends every process that it left."""
    (exchange / "script").write_text(script, encoding="utf-8")
    shutil.copy("/etc/hosts", exchange)
    # A signal that is ignored here, as under `nohup`, would be ignored by every program within.
    command = ["env", "--default-signal"]
    command += ["unshare", "--mount", "--uts", "--ipc", "--pid", "--fork", "--kill-child"]
    command += [] if network else ["--net"]
    command += ["bash", str(TESTS / "harness/root.sh"), str(exchange)]
    command += ["shared" if network else "private", str(layer or ""), *_needed_folders()]
    try:
        done = subprocess.run(
            command,
            env=_environment(network),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=timeout,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise RootError(f"timed out after {timeout} s") from None
    if done.returncode:
        said = done.stdout.decode(errors="replace").strip()
        raise RootError(f"exit status {done.returncode}: {said}")


def obstacle() -> str | None:
    """Why no root can be made here, if that is so."""
    if os.geteuid() != 0:
        return "a disposable root takes root privileges"
    for tool in ("unshare", "setpriv", "pivot_root", "ip"):
        if not shutil.which(tool, path=SYSTEM_PATH):
            return f"a disposable root needs `{tool}`; install util-linux and iproute2"
    try:
        with exchange_folder() as exchange:
            run(exchange, "true", timeout=60)
    except RootError as error:
        return f"cannot make a disposable root: {error}"
    return None


def _toolchain() -> dict[str, str]:
    homes = {"CARGO_HOME": ".cargo", "RUSTUP_HOME": ".rustup"}
    return {key: os.environ.get(key, str(Path.home() / name)) for key, name in homes.items()}


def _needed_folders() -> list[str]:
    folders = [REPO, TARGET, cache(), Path(sys.base_prefix), *map(Path, _toolchain().values())]
    return sorted(str(f.resolve()) for f in folders if f.is_dir() and any(f.iterdir()))


def _environment(network: bool) -> dict[str, str]:
    programs = [sys.executable, shutil.which("cargo")]
    path = [SYSTEM_PATH, *(str(Path(program).parent) for program in programs if program)]
    inherited = {k: v for k, v in os.environ.items() if k.upper().endswith(_NETWORK_SETTINGS)}
    return {
        **(inherited if network else {}),
        **_toolchain(),
        "PATH": ":".join(path),
        "HOME": "/root",
        "USER": "root",
        "LOGNAME": "root",
        "SHELL": "/bin/bash",
        "LANG": "C.UTF-8",
    }
