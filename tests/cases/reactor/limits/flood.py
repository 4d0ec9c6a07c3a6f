"""Fires large events at a master, and prints how much its memory grew over the second half."""

import subprocess
import sys
from pathlib import Path


def resident_mib() -> int:
    status = Path(f"/proc/{sys.argv[1]}/status").read_text()
    return int(status.split("RssAnon:")[1].split()[0]) >> 10


def flood() -> int:
    command = ["salt-run", "--out=quiet", "state.orchestrate", "flood"]
    subprocess.run(command, check=True)
    return resident_mib()


before = flood()
print("bounded" if flood() - before < 40 else "growing")
