"""A fleet on a real disk, with the means to weigh its processes, for the suites of large inputs."""

import json
import os
import select
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .fleet import Fleet, returns_in
from .minion import ENVIRONMENT, WrongAnswer
from .rows import growth
from .suite import Run
from .workloads import expect

MINION = "one"
PATIENCE_SECONDS = 600
LINEAR, CONSTANT = 12, 1.5
"""The most that a figure may grow by with ten times the input."""


@dataclass(frozen=True)
class Figure:
    value: float
    unit: str
    most_growth: float | None = LINEAR


Figures = dict[str, Figure]


@dataclass(frozen=True)
class Done:
    milliseconds: float
    peak_mib: float
    printed: str

    @property
    def returns(self) -> dict[str, Any]:
        return returns_in(self.printed)


class Lab(Fleet):
    def __init__(self, commands: Path, folder: Path) -> None:
        super().__init__(commands, folder, 4506)
        self.master_address = "127.0.0.1"

    def _to_master(self) -> dict[str, Any]:
        return {**super()._to_master(), "master": self.master_address}

    def write(self, files: Mapping[str, str]) -> None:
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)

    def start_pair(self) -> None:
        self.start_master(auto_accept=True)
        self.start_minion(MINION)
        self.wait_for(1)

    def restart_master(self, **settings: Any) -> float:
        """The milliseconds until it answers a command."""
        self.kill("master")
        started = time.perf_counter()
        self.start_master(**settings)
        ask = self.on_master("salt", "nobody", "test.ping")
        until(lambda: b"not running" not in subprocess.run(ask, capture_output=True).stderr)
        return (time.perf_counter() - started) * 1000

    def on_minion(self, *arguments: str) -> list[str]:
        program, home = self.commands / "salt-call", self.folder / MINION
        return [str(program), "-c", str(home), "--out=json", "--out-indent=-1", *arguments]

    def watch(self, command: list[str]) -> Done:
        """Runs a command, which must succeed. The peaks of the daemons start again with it."""
        for daemon in self.daemons.values():
            Path(f"/proc/{daemon.pid}/clear_refs").write_text("5")
        with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
            started, peak = time.perf_counter(), 0.0
            child = subprocess.Popen(command, env=ENVIRONMENT, stdout=out, stderr=errors)
            # What `wait4` tells of a child's memory includes that of this process.
            ended = os.pidfd_open(child.pid)
            while not select.select([ended], [], [], 0.005)[0]:
                with suppress(IndexError, ProcessLookupError):
                    peak = _peak_mib(child.pid)
            milliseconds = (time.perf_counter() - started) * 1000
            os.close(ended)
            out.seek(0)
            errors.seek(0)
            if child.wait():
                said = errors.read(1000) + out.read(1000)
                raise WrongAnswer(f"{' '.join(command):.300} exited with {child.wait()}:\n{said}")
            return Done(milliseconds, peak, out.read())

    def job(self, *arguments: str) -> tuple[Done, Any]:
        """With the return of the one real minion."""
        done = self.watch(self.salt_command(MINION, *arguments))
        return done, done.returns[MINION]

    def runner(self, *arguments: str) -> tuple[Done, Any]:
        done = self.watch(self.on_master("salt-run", "--out=json", *arguments))
        return done, json.loads(done.printed)

    def peak(self, daemon: str) -> float:
        """The most MiB that it had in memory, the program's own pages included."""
        return _peak_mib(self.daemons[daemon].pid)

    def cpu_seconds(self, daemon: str) -> float:
        fields = Path(f"/proc/{self.daemons[daemon].pid}/stat").read_text().split(")")[-1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def costs(self, name: str, done: Done, memory_growth: float = LINEAR) -> Figures:
        """The time of the last command, and the peak memory of each process in it."""
        peaks = {"command": done.peak_mib, "master": self.peak("master")}
        if MINION in self.daemons:
            peaks["minion"] = self.peak(MINION)
        memory = {f"{name}: {who}": Figure(mib, "MiB", memory_growth) for who, mib in peaks.items()}
        return {name: Figure(done.milliseconds, "ms"), **memory}


def _peak_mib(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


def until(is_done: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not is_done():
        if time.monotonic() > deadline:
            raise WrongAnswer(f"still waiting after {PATIENCE_SECONDS} s")


def expect_states(states: Any, count: int, changed: int) -> None:
    if not isinstance(states, dict):
        raise WrongAnswer(f"no state ran: {states!r:.500}")
    expect("the failures", [s["comment"] for s in states.values() if not s["result"]], [])
    expect("the states", len(states), count)
    expect("the changed states", sum(bool(s["changes"]) for s in states.values()), changed)


@contextmanager
def lab_of(run: Run, side: str = "ours") -> Iterator[Lab]:
    with tempfile.TemporaryDirectory(dir=run.scratch) as folder:
        lab = Lab(run.sides[side], Path(folder))
        try:
            yield lab
        finally:
            lab.stop()


def tenfold(run: Run, title: str, full: int, measure: Callable[[Lab, int], Figures]) -> None:
    """Reports a tenth of the size beside the whole, each in a new lab. `title` has `{}` for it."""
    tenth, results = run.size(full // 10), []
    for size in (tenth, 10 * tenth):
        with lab_of(run) as lab:
            results.append(measure(lab, size))
    small, large = results
    for name, figure in large.items():
        row = f"{title.format(f'{tenth:,}')}: {name}"
        growth(row, small[name].value, figure.value, figure.unit, figure.most_growth)
