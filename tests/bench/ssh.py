"""salt-ssh and the `ssh` type of resource. `./x bench` runs this in a disposable root."""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from harness.places import TESTS

from .fleet import ENVIRONMENT, Fleet, fleet_of
from .minion import as_yaml
from .rows import bound, compare
from .table import print_row
from .workloads import expect

PACKAGES = ["openssh-server"]
HOSTS = 500
MANAGER = "manager"
LOGIN = {"host": "127.0.0.1", "priv": "/case/ssh/key"}


def timed(*command: object) -> tuple[float, str]:
    """Milliseconds, and stdout."""
    words = [str(word) for word in command]
    started = time.perf_counter()
    done = subprocess.run(
        words,
        env=ENVIRONMENT,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    milliseconds = (time.perf_counter() - started) * 1000
    expect(f"the exit status of {words}, after {done.stdout + done.stderr!r}", done.returncode, 0)
    return milliseconds, done.stdout


def medians(works: dict[str, Callable[[], float]], runs: int) -> dict[str, float]:
    """They take turns, and the first run of each is not counted."""
    rounds = [{name: work() for name, work in works.items()} for _ in range(runs + 1)]
    return {name: statistics.median(times[name] for times in rounds[1:]) for name in works}


def salt_ssh(sides: dict[str, Path], runs: int) -> None:
    """The first contact starts with nothing on either machine."""

    def pinger(side: str, commands: Path) -> Callable[[], float]:
        folder = Path("/tmp", side)
        folder.mkdir()
        settings = {"root_dir": str(folder), "ssh_minion_opts": {"enable_fqdns_grains": False}}
        (folder / "master").write_text(as_yaml(settings))
        (folder / "roster").write_text(as_yaml({"web": LOGIN}))

        def ping() -> float:
            command = [commands / "salt-ssh", "-c", folder, "--out=json", "web", "test.ping"]
            milliseconds, printed = timed(*command)
            expect("the return", json.loads(printed), {"web": True})
            return milliseconds

        return ping

    pings = {side: pinger(side, commands) for side, commands in sides.items()}
    compare("salt-ssh-first", {side: ping() for side, ping in pings.items()}, "ms", 1)
    compare("salt-ssh-warm", medians(pings, runs), "ms", 5)


def warm_jobs(fleet: Fleet, runs: int) -> None:
    """The whole `salt` command, through the master and the minion, beside a bare `ssh`."""
    shared = ["-oControlMaster=auto", "-oControlPath=/tmp/bare", "-oControlPersist=600"]

    def job(*words: str) -> Callable[[], float]:
        command = [fleet.commands / "salt", "-c", fleet.folder / "master", "host0", *words]
        return lambda: timed(*command)[0]

    times = medians(
        {
            "bare": lambda: timed("ssh", *shared, "-i", LOGIN["priv"], LOGIN["host"], "true")[0],
            "ping": job("test.ping"),
            "raw": job("ssh_cmd.run", "exit 0"),
            "function": job("file.file_exists", "/etc/passwd"),
        },
        runs,
    )
    bare = times.pop("bare")
    bound("ssh-bare", bare, "ms")
    for name, milliseconds in times.items():
        ratio = milliseconds / bare
        cells = [f"{milliseconds:.1f} ms", f"{ratio:.1f}x", "at most 2x ssh-bare"]
        print_row(f"ssh-resource-{name}", "-", *cells, "met" if ratio <= 2 else "MISSED")


def resources(commands: Path, runs: int) -> None:
    """All are this machine, so it also runs every sshd and every job."""
    hosts = {f"host{number}": LOGIN for number in range(HOSTS)}
    with fleet_of(commands) as fleet:
        (fleet.folder / "pillar/top.sls").write_text(as_yaml({"base": {MANAGER: ["data"]}}))
        pillar = as_yaml({"resources": {"ssh": {"hosts": hosts}}})
        (fleet.folder / "pillar/data.sls").write_text(pillar)
        fleet.start_master(auto_accept=True)
        fleet.wait_until_up()
        started = time.perf_counter()
        fleet.start_minion(MANAGER)
        fleet.wait_for(HOSTS + 1, patience_seconds=900)
        kernels = fleet.salt("grains.get", "kernel")[1]
        expect("the kernels", list(kernels.values()), ["Linux"] * (HOSTS + 1))
        bound(f"ssh-{HOSTS}-first", time.perf_counter() - started, "s")
        seconds, returns = fleet.salt("test.ping")
        expect("the returns", list(returns.values()), [True] * (HOSTS + 1))
        bound(f"ssh-{HOSTS}-ping", seconds, "s")
        # OpenSSH's shared connections have left the minion's session, and are not counted.
        bound(f"ssh-{HOSTS}-minion", fleet.memory(MANAGER), "MiB")
        warm_jobs(fleet, runs)


def over_ssh(sides: dict[str, Path], runs: int) -> None:
    timed(sys.executable, TESTS / "bin/sshlab.py", "up")
    salt_ssh(sides, runs)
    if "ours" in sides:
        resources(sides["ours"], runs)
