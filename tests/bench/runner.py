"""Runs one suite in a process of its own, and hands over its rows as they come."""

import pickle
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from pathlib import Path

from harness import layer, root
from harness.places import TESTS, cache

from . import rows
from .minion import WrongAnswer
from .suite import Run, Suite

TIMEOUT_SECONDS = 3600


class SuiteFailed(Exception):
    """The rows that it gave before still hold."""


def rows_of(suite: Suite, run: Run) -> Iterator[rows.Row]:
    """The suite gets a new folder within `run.scratch`."""
    with tempfile.TemporaryDirectory(prefix="saltern-bench-", dir=run.scratch) as folder:
        exchange = Path(folder)
        seen_as = root.INSIDE if suite.needs_root else exchange
        (exchange / "scratch").mkdir()
        for name, source in suite.given.items():
            _copy(source, exchange / "scratch" / name)
        (exchange / "rows").touch()
        order = (suite.work, replace(run, scratch=seen_as / "scratch"))
        (exchange / "order").write_bytes(pickle.dumps(order))
        with ThreadPoolExecutor(1) as pool, (exchange / "rows").open(encoding="utf-8") as lines:
            child = pool.submit(_start, suite, exchange, seen_as)
            while wait([child], timeout=1).not_done:
                yield from map(rows.parse, lines)
            yield from map(rows.parse, lines)
            child.result()


def _copy(source: Path, copy: Path) -> None:
    if source.is_dir():
        shutil.copytree(source, copy, symlinks=True, ignore=shutil.ignore_patterns(".git"))
    else:
        shutil.copy(source, copy)


def _start(suite: Suite, exchange: Path, seen_as: Path) -> None:
    command = ["env", f"PYTHONPATH={TESTS}", f"SALTERN_CACHE={cache()}", sys.executable]
    command += ["-m", "bench.runner", str(seen_as)]
    if not suite.needs_root:
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            raise SuiteFailed(done.stderr.strip())
        return
    try:
        packages = layer.with_packages(suite.packages) if suite.packages else None
        root.run(exchange, shlex.join(command), timeout=TIMEOUT_SECONDS, layer=packages)
    except root.RootError as error:
        raise SuiteFailed(error) from None


def _carry_out(exchange: Path) -> None:
    work, run = pickle.loads((exchange / "order").read_bytes())
    try:
        with rows.reporting_to(exchange / "rows"):
            work(run)
    except WrongAnswer as error:
        sys.exit(f"wrong answer: {error}")


if __name__ == "__main__":
    _carry_out(Path(sys.argv[1]))
