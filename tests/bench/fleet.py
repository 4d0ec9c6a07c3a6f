"""A master and its minions in a folder of their own, for one side of a benchmark."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from .minion import ENVIRONMENT, WrongAnswer, as_yaml
from .suite import Run
from .workloads import INPUTS

STATES = 100
ROOTS = {"file": "salt", "pillar": "pillar"}


class Fleet:
    """Every setting that bears on speed or memory is at its default."""

    def __init__(self, commands: Path, folder: Path, port: int) -> None:
        self.commands, self.folder, self.port = commands, folder, port
        self.daemons: dict[str, subprocess.Popen[bytes]] = {}
        self.minions: list[str] = []
        self.target, self.timeout = "*", 60
        shutil.copytree(INPUTS / "files", folder / "salt")
        (folder / "pillar").mkdir()
        sites = {f"site{n}": {"port": 8000 + n} for n in range(STATES // 10)}
        (folder / "pillar/top.sls").write_text("base:\n  '*':\n    - data\n")
        (folder / "pillar/data.sls").write_text(
            as_yaml({"target": str(folder / "target"), "sites": sites})
        )

    def start_master(self, **settings: Any) -> None:
        roots = {f"{k}_roots": {"base": [str(self.folder / v)]} for k, v in ROOTS.items()}
        ports = {"interface": "127.0.0.1", "publish_port": self.port - 1, "ret_port": self.port}
        self._start("master", "master", {**roots, **ports, **settings})

    def start_minion(self, name: str) -> None:
        self.minions.append(name)
        self._start("minion", name, {"id": name, **self._to_master()})

    def start_proxy(self, name: str, **settings: Any) -> None:
        self.minions.append(name)
        self._start("proxy", name, {**self._to_master(), **settings}, "--proxyid", name)

    def start_api(self) -> None:
        command = self.on_master("salt-api")
        self.daemons["api"] = subprocess.Popen(command, env=ENVIRONMENT, start_new_session=True)

    def on_master(self, program: str, *arguments: object) -> list[str]:
        words = [self.commands / program, "-c", self.folder / "master", *arguments]
        return [str(word) for word in words]

    def _to_master(self) -> dict[str, Any]:
        return {"master": "127.0.0.1", "master_port": self.port, "acceptance_wait_time": 1}

    def start_crowd(self, count: int, *flags: str) -> float:
        """Starts the load generator, and returns the seconds until all its minions signed in."""
        command = [str(self.commands / "examples/load"), "-c", str(self.folder / "master")]
        started = time.perf_counter()
        self.daemons["crowd"] = crowd = subprocess.Popen(
            [*command, "-n", str(count), *flags], stdout=subprocess.PIPE, start_new_session=True
        )
        if not (crowd.stdout and crowd.stdout.readline().startswith(b"ready")):
            raise WrongAnswer(f"{count} minions could not sign in")
        return time.perf_counter() - started

    def _start(self, role: str, name: str, settings: dict[str, Any], *flags: str) -> None:
        home = self.folder / name
        home.mkdir(exist_ok=True)
        settings |= {"root_dir": str(home), "enable_fqdns_grains": False, "log_level": "quiet"}
        (home / role).write_text(as_yaml(settings))
        command = [str(self.commands / f"salt-{role}"), "-c", str(home), *flags]
        self.daemons[name] = subprocess.Popen(command, env=ENVIRONMENT, start_new_session=True)

    def stop(self) -> None:
        for name in [*self.daemons]:
            self.kill(name)

    def kill(self, name: str) -> None:
        self.minions = [minion for minion in self.minions if minion != name]
        if daemon := self.daemons.pop(name, None):
            # It may have ended by itself, which its caller reports.
            with suppress(ProcessLookupError):
                os.killpg(daemon.pid, signal.SIGKILL)
            daemon.wait()

    def salt(self, *arguments: str) -> tuple[float, dict[str, Any]]:
        """The seconds from the start of `salt '*'` to its exit, and each minion's return."""
        command = self.salt_command(self.target, *arguments)
        started = time.perf_counter()
        done = subprocess.run(command, env=ENVIRONMENT, capture_output=True, check=False)
        seconds = time.perf_counter() - started
        return seconds, returns_in(done.stdout.decode())

    def salt_command(self, *arguments: str) -> list[str]:
        return self.on_master(
            "salt", "--out=json", "--out-indent=-1", "-t", self.timeout, *arguments
        )

    def wait_until_up(self) -> None:
        while self.daemons["master"].poll() is None and not [*self.folder.glob("**/run/salt/*/*")]:
            time.sleep(0.1)

    def wait_for(self, count: int, patience_seconds: int = 300) -> None:
        deadline = time.monotonic() + patience_seconds
        while list(self.salt("test.ping")[1].values()) != [True] * count:
            if time.monotonic() > deadline:
                raise WrongAnswer(f"{count} minions did not answer in {patience_seconds} s")
            time.sleep(1)

    def memory(self, name: str) -> float:
        """The proportional set size of a daemon's processes together, in MiB."""
        kib = 0
        for process in Path("/proc").glob("[0-9]*"):
            try:
                if os.getsid(int(process.name)) == self.daemons[name].pid:
                    rollup = (process / "smaps_rollup").read_text()
                    kib += int(rollup.split("\nPss:")[1].split()[0])
            except (ProcessLookupError, FileNotFoundError):
                continue
        return kib / 1024


def returns_in(printed: str) -> dict[str, Any]:
    lines = [line for line in printed.splitlines() if line.startswith("{")]
    return {name: value for line in lines for name, value in json.loads(line).items()}


@contextmanager
def fleets_of(run: Run, port: int = 4506) -> Iterator[dict[str, Fleet]]:
    """One for each side, on ports of its own."""
    with ExitStack() as running:
        yield {
            side: running.enter_context(fleet_of(commands, port + 10 * number))
            for number, (side, commands) in enumerate(run.sides.items())
        }


@contextmanager
def fleet_of(commands: Path, port: int = 4506) -> Iterator[Fleet]:
    with tempfile.TemporaryDirectory(prefix="saltern-bench-") as scratch:
        fleet = Fleet(commands, Path(scratch), port)
        try:
            yield fleet
        finally:
            fleet.stop()
