#!/usr/bin/env python3
"""Checks that the crates depend on each other as the table in docs/architecture.md says."""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

REPO = Path(__file__).resolve().parents[1]
PAGE = "docs/architecture.md"
SANDBOX = "runtime/sandbox"
DAEMONS = {"runtime/master", "runtime/minion"}
RUNTIME_CRATE = re.compile(r"(wasmtime|cranelift)(-.*)?")


def table() -> list[str]:
    """The folders of crates, from the lowest."""
    folders = re.findall(r"^\| `([\w/-]+?)/?` \|", (REPO / PAGE).read_text(), re.MULTILINE)
    return [folder for folder in folders if folder != "wit"]


def crates() -> dict[str, set[str]]:
    """Each crate's dependencies of every kind: ours by folder, others by name."""
    command = ["cargo", "metadata", "--no-deps", "--offline", "--format-version=1"]
    packages = json.loads(subprocess.check_output(command, cwd=REPO))["packages"]
    return {
        str(Path(package["manifest_path"]).parent.relative_to(REPO)): {
            str(Path(used["path"]).relative_to(REPO)) if "path" in used else used["name"]
            for used in package["dependencies"]
        }
        for package in packages
    }


def faults(order: list[str], uses: dict[str, set[str]]) -> Iterator[str]:
    for folder in sorted(set(order) ^ set(uses)):
        yield f"{folder} is a crate or a row of the table, but not both"
    for place, folder in enumerate(order):
        for used in sorted(uses.get(folder, ())):
            if used in order[place + 1 :]:
                yield f"{folder} depends on {used}, which is below it in the table"
            if {folder, used} == DAEMONS:
                yield f"{folder} depends on the other daemon"
            if RUNTIME_CRATE.fullmatch(used) and folder != SANDBOX:
                yield f"{folder} depends on {used}, which only {SANDBOX} may"


if __name__ == "__main__":
    if found := list(faults(table(), crates())):
        sys.exit("\n".join([*found, f"hint: see the layout in {PAGE}"]))
