"""Where the checkout, the cache and the two sets of commands are."""

import functools
import os
import subprocess
from pathlib import Path

REPO = Path(__file__).resolve().parents[2]
TESTS = REPO / "tests"
CASES = TESTS / "cases"
TARGET = REPO / os.environ.get("CARGO_TARGET_DIR", "target")


def cache() -> Path:
    """The folder for all that is downloaded or remembered; `x` chooses it."""
    return Path(os.environ["SALTERN_CACHE"])


@functools.cache
def stock_commands() -> Path:
    """The folder of stock Salt's commands, installed on first use."""
    provide = [str(REPO / "scripts/provide.sh"), "stock"]
    return Path(subprocess.check_output(provide, text=True).strip())
