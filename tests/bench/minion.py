"""A masterless minion in a folder of its own, for one side of one benchmark."""

import getpass
import json
import os
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any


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

    def call(self, arguments: Sequence[str]) -> tuple[float, Any]:
        """Runs salt-call; returns the seconds from its start to its exit, and its answer."""
        program = str(self.commands / "salt-call")
        command = [program, "-c", str(self.folder), "--local", "--out=json", *arguments]
        # No setting stops Salt from looking up its own name; this makes a DNS miss instant.
        environment = {**os.environ, "RES_OPTIONS": "attempts:0"}
        started = time.perf_counter()
        done = subprocess.run(command, env=environment, capture_output=True, check=False)
        seconds = time.perf_counter() - started
        try:
            done.check_returncode()
            return seconds, json.loads(done.stdout)["local"]
        except (subprocess.CalledProcessError, ValueError, KeyError) as error:
            said = (done.stderr + done.stdout).decode(errors="replace")
            raise WrongAnswer(f"{error}\n{said[:2000]}") from None


def as_yaml(mapping: dict[str, Any], indent: str = "") -> str:
    """Block mappings, as people write them, with JSON for everything else."""
    return "".join(
        f"{indent}{key}:\n{as_yaml(value, indent + '  ')}"
        if isinstance(value, dict) and value
        else f"{indent}{key}: {json.dumps(value)}\n"
        for key, value in mapping.items()
    )
