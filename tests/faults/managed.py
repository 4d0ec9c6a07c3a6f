"""A folder of managed files, whose state has two versions."""

import os
import signal
import subprocess
import time
from pathlib import Path

from .stage import CASE

FOLDER = CASE / "site"
VERSIONS = {"a": b"first\n" * 50_000, "b": b"second\n" * 40_000}
FILES = 12

_STATES = """
{% for number in range(FILES) %}
FOLDER/{{ number }}:
  file.managed:
    - source: salt://VERSION.txt
    - mode: '0640'
    - show_changes: false
{% endfor %}
"""


def write_states() -> None:
    """`state.apply a` and `state.apply b` each replace all that the other wrote."""
    FOLDER.mkdir()
    for version, content in VERSIONS.items():
        states = _STATES.replace("FILES", str(FILES)).replace("FOLDER", str(FOLDER))
        (CASE / f"salt/{version}.sls").write_text(states.replace("VERSION", version))
        (CASE / f"salt/{version}.txt").write_bytes(content)


def other_version() -> str:
    first = FOLDER / "0"
    return "b" if first.exists() and first.read_bytes() == VERSIONS["a"] else "a"


def files() -> list[Path]:
    return list(FOLDER.glob("[!.]*"))


def stop_in_a_write(process: subprocess.Popen[bytes]) -> None:
    """Tries to leave it stopped with a draft open, which a moment chosen by time seldom hits."""
    descriptors, deadline = Path(f"/proc/{process.pid}/fd"), time.monotonic() + 2
    while time.monotonic() < deadline:
        process.send_signal(signal.SIGSTOP)
        if process.returncode is not None:
            return
        os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        if any(path.readlink().match(f"{FOLDER}/.*") for path in descriptors.iterdir()):
            return
        process.send_signal(signal.SIGCONT)
        time.sleep(0.0002)


def is_at(version: str) -> bool:
    return [path.read_bytes() for path in files()] == [VERSIONS[version]] * FILES
