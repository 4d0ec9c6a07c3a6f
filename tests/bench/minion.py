"""A masterless minion in a folder of its own, for one side of one benchmark."""

import getpass
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from .suite import Run

# No setting stops Salt from looking up its own name; this makes a DNS miss instant.
ENVIRONMENT = {**os.environ, "RES_OPTIONS": "attempts:0"}


class WrongAnswer(Exception):
    """A command failed or gave the wrong result, so its time means nothing."""


class Minion:
    def __init__(self, commands: Path, folder: Path) -> None:
        self.commands = commands
        self.folder = folder
        self.root_dir = folder / "root"
        self.states = folder / "salt"
        self.pillar = folder / "pillar"
        for made in (self.root_dir, self.states, self.pillar):
            made.mkdir(parents=True)
        config = {
            "id": "bench",
            "user": getpass.getuser(),
            "file_client": "local",
            "root_dir": str(self.root_dir),
            "file_roots": {"base": [str(self.states)]},
            "pillar_roots": {"base": [str(self.pillar)]},
            "enable_fqdns_grains": False,
        }
        (folder / "minion").write_text(as_yaml(config))

    def set_pillar(self, text: str) -> None:
        (self.pillar / "top.sls").write_text("base:\n  '*':\n    - data\n")
        (self.pillar / "data.sls").write_text(text, encoding="utf-8")

    def salt_call(self, *arguments: str, out: str = "json") -> list[str]:
        program = str(self.commands / "salt-call")
        return [program, "-c", str(self.folder), "--local", f"--out={out}", *arguments]

    def call(self, arguments: Sequence[str]) -> tuple[float, Any]:
        """Runs salt-call; returns the seconds from its start to its exit, and its answer."""
        command = self.salt_call(*arguments)
        started = time.perf_counter()
        done = subprocess.run(command, env=ENVIRONMENT, capture_output=True, check=False)
        seconds = time.perf_counter() - started
        try:
            done.check_returncode()
            return seconds, json.loads(done.stdout)["local"]
        except (subprocess.CalledProcessError, ValueError, KeyError) as error:
            said = (done.stderr + done.stdout).decode(errors="replace")
            raise WrongAnswer(f"{error}\n{said[:2000]}") from None


def new_minions(run: Run) -> Callable[[str], Minion]:
    """Gives a side another minion each time."""
    return lambda side: Minion(run.sides[side], Path(tempfile.mkdtemp(dir=run.scratch)))


def as_yaml(mapping: dict[str, Any], indent: str = "") -> str:
    """Block mappings, as people write them, with JSON for everything else."""
    return "".join(
        f"{indent}{key}:\n{as_yaml(value, indent + '  ')}"
        if isinstance(value, dict) and value
        else f"{indent}{key}: {json.dumps(value)}\n"
        for key, value in mapping.items()
    )
