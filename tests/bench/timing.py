"""Times the sides in turns, on an input of the usual size and on one ten times as large."""

import json
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any, Generic, TypeVar

from .minion import ENVIRONMENT, WrongAnswer
from .rows import bound, compare, growth
from .suite import Run

Job = Callable[[], float]
"""Does the work once, checks it, and gives the milliseconds that it took."""

Place = TypeVar("Place")
"""Where one side works, such as a Minion or a Fleet."""

PATIENCE_MS = 1500
"""A side gets no further run once it has taken this for each of `--runs`."""


@dataclass(frozen=True)
class Case(Generic[Place]):
    name: str
    """With `{}` for the size."""
    make: Callable[[Place, int, Random], Job]
    """Writes an input of that size. Each side gets the same random numbers."""
    size: int = 0
    """The usual size, if the input has one."""
    target: float | None = None
    """How many times faster ours must be, at the usual size."""


def execute(*command: object, folder: Path | None = None) -> tuple[float, str]:
    """The milliseconds from a command's start to its exit, and its stdout."""
    words = [str(word) for word in command]
    started = time.perf_counter()
    done = subprocess.run(
        words,
        cwd=folder,
        env=ENVIRONMENT,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=False,
    )
    milliseconds = (time.perf_counter() - started) * 1000
    if done.returncode:
        said = (done.stdout[-1500:] + done.stderr[-1500:]).decode(errors="replace")
        raise WrongAnswer(f"{' '.join(words):.300} exited with {done.returncode}:\n{said}")
    return milliseconds, done.stdout.decode()


def command(
    words: Sequence[object],
    check: Callable[[Any], None],
    reset: Callable[[], object] = lambda: None,
    parse: Callable[[str], Any] = json.loads,
) -> Job:
    """`reset` runs before the clock starts, and `check` gets the parsed output after it stops."""

    def job() -> float:
        reset()
        milliseconds, printed = execute(*words)
        try:
            check(parse(printed))
        except (ValueError, LookupError, TypeError, AttributeError, FileNotFoundError) as error:
            raise WrongAnswer(f"{error!r}, after the output {printed!r:.1000}") from None
        return milliseconds

    return job


def medians(jobs: Mapping[str, Job], runs: int, pause: float = 0) -> dict[str, float]:
    """The sides take turns, so that a busy moment costs both. Their first run is not counted."""
    times: dict[str, list[float]] = {side: [] for side in jobs}
    for _ in range(runs + 1):
        for side, job in jobs.items():
            if sum(times[side][1:]) < PATIENCE_MS * runs:
                times[side].append(_once(side, job, pause))
    return {side: statistics.median(taken[1:]) for side, taken in times.items()}


def _once(side: str, job: Job, pause: float) -> float:
    try:
        milliseconds = job()
    except WrongAnswer as error:
        raise WrongAnswer(f"{side}: {error}") from None
    if side == "stock":
        time.sleep(pause)
    return milliseconds


def race(
    run: Run,
    cases: Iterable[Case[Place]],
    place: Callable[[str], Place],
    pause: float = 0,
    sides: Iterable[str] = (),
) -> None:
    """Reports each case, and goes on after one that fails.

    `place` is asked for each side and input. `pause` is the seconds that stock Salt's job
    processes get to end, since they outlast their returns and would slow the other side.
    """
    failures = []
    for case in cases:
        try:
            _time(run, case, place, pause, list(sides or run.sides))
        except WrongAnswer as error:
            failures.append(f"{case.name.format('N')}: {error}")
    if failures:
        raise WrongAnswer("\n".join(failures))


def _time(
    run: Run, case: Case[Place], place: Callable[[str], Place], pause: float, sides: list[str]
) -> None:
    def job(side: str, size: int) -> Job:
        return case.make(place(side), size, run.chance(case.name))

    size, alone = run.size(case.size), sides == ["ours"] and case.target is None
    usual = medians({side: job(side, size) for side in sides}, run.runs, pause)
    if not alone:
        compare(case.name.format(f"{size:,}"), usual, "ms", case.target)
    elif not case.size:
        bound(case.name, usual["ours"], "ms")
    if not case.size:
        return
    large = {}
    for side in sides:
        work = job(side, 10 * size)
        # Stock Salt is slow at this size, and the runs above have warmed it.
        once = side == "stock"
        large[side] = _once(side, work, pause) if once else medians({side: work}, run.runs)[side]
    if sides != ["ours"]:
        compare(case.name.format(f"{10 * size:,}"), large, "ms")
    if "ours" in sides:
        growth(case.name.format(f"{size:,}"), usual["ours"], large["ours"], "ms")
