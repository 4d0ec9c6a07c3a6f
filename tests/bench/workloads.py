"""What the workloads share: the folder of their fixed inputs, and the check of an answer."""

import shutil
from pathlib import Path
from typing import Any

from .minion import WrongAnswer

INPUTS = Path(__file__).parent / "inputs"


def expect(what: str, actual: Any, expected: Any) -> None:
    if actual == expected:
        return
    if isinstance(actual, list) and isinstance(expected, list):
        pairs = zip([*actual, "nothing"], [*expected, "nothing"], strict=False)
        actual, expected = next(pair for pair in pairs if pair[0] != pair[1])
    raise WrongAnswer(f"{what}: expected {expected!r:.500}, got {actual!r:.500}")


def empty(folder: Path) -> None:
    if folder.exists():
        shutil.rmtree(folder)
    folder.mkdir()
