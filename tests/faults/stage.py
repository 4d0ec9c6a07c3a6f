"""What every trial uses: its dice, commands, daemons, and waiting."""

import json
import random
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

CASE = Path("/case")
PATIENCE_SECONDS = 120


class Broken(Exception):
    """Saltern did not keep a promise."""


def require(holds: object, complaint: str) -> None:
    if not holds:
        raise Broken(complaint)


@dataclass
class Trial:
    dice: random.Random
    rounds: int
    is_verbose: bool
    round: int = 0

    def each_round(self) -> Iterator[int]:
        for number in range(1, self.rounds + 1):
            self.round = number
            yield number

    def pause_within(self, seconds: float) -> float:
        """Chooses the moment of a fault. `seconds` is measured, so it suits any machine."""
        pause = self.dice.uniform(0, seconds)
        time.sleep(pause)
        return pause

    def note(self, text: str) -> None:
        if self.is_verbose:
            print(text, flush=True)


def wait_until(
    is_done: Callable[[], object], what: str, patience: float = PATIENCE_SECONDS
) -> None:
    deadline, pause = time.monotonic() + patience, 0.002
    while not is_done():
        require(time.monotonic() < deadline, f"gave up waiting for {what}")
        time.sleep(pause)
        pause = min(pause * 1.3, 0.1)


def timed(work: Callable[[], object]) -> float:
    started = time.monotonic()
    work()
    return time.monotonic() - started


def attempt(*command: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, check=False, capture_output=True, text=True)


def run(*command: str | Path) -> str:
    done = attempt(*command)
    said = (done.stdout + done.stderr)[-2000:]
    require(done.returncode == 0, f"`{' '.join(map(str, command))}` failed:\n{said}")
    return done.stdout


class Node:
    """A master or a minion, whose config folder and `root_dir` are /case/NAME."""

    def __init__(self, name: str, role: str, **settings: object) -> None:
        self.name, self.role, self.home = name, role, CASE / name
        self.pki = self.home / "etc/salt/pki" / role
        self.settings = {
            "id": name,
            "root_dir": str(self.home),
            "log_level": "quiet",
            "log_level_logfile": "warning",
            "enable_fqdns_grains": False,
            "file_roots": {"base": [str(CASE / "salt")]},
            **settings,
        }
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self.reset()

    def reset(self) -> None:
        """Leaves it nothing but its config."""
        if self.home.exists():
            shutil.rmtree(self.home)
        self.home.mkdir()
        self.configure()

    def configure(self, **settings: object) -> None:
        self.settings |= settings
        (self.home / self.role).write_text(json.dumps(self.settings))

    def start(self, role: str | None = None, prefix: tuple[str, ...] = ()) -> None:
        role = role or self.role
        with (self.home / "output").open("a") as output:
            command = [*prefix, f"salt-{role}", "-c", str(self.home)]
            self.processes[role] = subprocess.Popen(command, stdout=output, stderr=output)

    def kill(self) -> None:
        process = self.processes[self.role]
        require(process.poll() is None, f"{self.name} had exited, with {process.returncode}")
        process.kill()
        process.wait()

    def stop(self) -> None:
        """Ends each of its daemons as an operator would."""
        while self.processes:
            role, process = self.processes.popitem()
            process.terminate()
            require(process.wait(PATIENCE_SECONDS) == 0, f"SIGTERM did not end salt-{role} with 0")
        left = [path for path in self.home.glob("var/run/**/*") if not path.is_dir()]
        require(not left, f"a daemon that was stopped left {left}")


def new_master(name: str = "master", **settings: object) -> Node:
    usual = {
        "interface": "127.0.0.1",
        "auto_accept": True,
        "sharedsecret": "secret",
        "external_auth": {"sharedsecret": {"trial": [".*"]}},
        "netapi_enable_clients": ["local", "local_async"],
        "rest_cherrypy": {"host": "127.0.0.1", "port": 8000, "disable_ssl": True},
    }
    return Node(name, "master", **(usual | settings))


def new_minion(name: str = "web", **settings: object) -> Node:
    # By default, a minion whose master keeps dying waits longer each time, up to 10 seconds.
    usual = {"master": "127.0.0.1", "acceptance_wait_time": 1, "recon_max": 100}
    return Node(name, "minion", **(usual | settings))
