"""salt-ssh and the `ssh` type of resource, against sshd on loopback."""

import shutil
import sys
import time
from functools import partial
from random import Random

from harness.places import TESTS

from .fleet import Fleet, fleet_of
from .minion import Minion, as_yaml, new_minions
from .rows import bound, compare
from .sites import Sites
from .suite import Run
from .timing import Case, Job, command, execute, medians, race
from .workloads import INPUTS, expect

PACKAGES = ["openssh-server"]
HOSTS = 500
MANAGER = "manager"
LOGIN = {"host": "127.0.0.1", "priv": "/case/ssh/key"}


def start_sshd() -> None:
    execute(sys.executable, TESTS / "bin/sshlab.py", "up")


def configure(place: Minion) -> Minion:
    roots = {"file_roots": place.states, "pillar_roots": place.pillar}
    settings = {key: {"base": [str(folder)]} for key, folder in roots.items()}
    own = {"root_dir": str(place.root_dir), "ssh_minion_opts": {"enable_fqdns_grains": False}}
    (place.folder / "master").write_text(as_yaml({**own, **settings}))
    (place.folder / "roster").write_text(as_yaml({"web": LOGIN}))
    shutil.copytree(INPUTS / "files", place.states, dirs_exist_ok=True)
    return place


def salt_ssh(place: Minion, *arguments: str) -> list[object]:
    return [place.commands / "salt-ssh", "-c", place.folder, "--out=json", "web", *arguments]


def ping(place: Minion, _size: int, _chance: Random) -> Job:
    check = partial(expect, "the return", expected={"web": True})
    return command(salt_ssh(place, "test.ping"), check)


def dry_run(place: Minion, states: int, chance: Random) -> Job:
    sites = Sites(place.folder / "target", states, chance)
    place.set_pillar(sites.pillar())
    call = salt_ssh(place, "state.apply", "sites", "test=True")
    return command(call, lambda answer: sites.check_dry_run(answer["web"]))


CASES: list[Case[Minion]] = [
    Case("salt-ssh: test.ping", ping, target=5),
    Case("salt-ssh: dry run of {} states", dry_run, 100),
]


def over_ssh(run: Run) -> None:
    """The first contact starts with nothing on either machine."""
    start_sshd()
    places = {side: configure(new_minions(run)(side)) for side in run.sides}
    first = {side: ping(place, 0, run.chance("ping"))() for side, place in places.items()}
    compare("salt-ssh: first contact", first, "ms", 1)
    race(run, CASES, places.__getitem__)
    if "ours" in run.sides:
        with fleet_of(run.ours) as fleet:
            start_manager(fleet, 1)
            warm_jobs(fleet, run.runs)


def start_manager(fleet: Fleet, count: int) -> None:
    """All its hosts are this machine, which so also runs every sshd and every job."""
    hosts = {f"host{number}": LOGIN for number in range(count)}
    (fleet.folder / "pillar/top.sls").write_text(as_yaml({"base": {MANAGER: ["data"]}}))
    (fleet.folder / "pillar/data.sls").write_text(as_yaml({"resources": {"ssh": {"hosts": hosts}}}))
    fleet.start_master(auto_accept=True)
    fleet.wait_until_up()
    fleet.start_minion(MANAGER)
    fleet.wait_for(count + 1, patience_seconds=900)


def warm_jobs(fleet: Fleet, runs: int) -> None:
    """The whole `salt` command, through the master and the minion, beside a bare `ssh`."""
    ssh = ["ssh", "-oControlMaster=auto", "-oControlPath=/tmp/bare", "-oControlPersist=600"]
    ssh += ["-i", LOGIN["priv"], LOGIN["host"], "echo pong"]

    def job(answer: object, *words: str) -> Job:
        check = partial(expect, words[0], expected={"host0": answer})
        return command(fleet.salt_command("host0", *words), check)

    jobs = {
        "bare": command(ssh, partial(expect, "the output", expected="pong\n"), parse=str),
        "test.ping": job(True, "test.ping"),
        "ssh_cmd.run": job(
            {"stdout": "pong", "stderr": "", "retcode": 0}, "ssh_cmd.run", "printf pong"
        ),
        "file.file_exists": job(True, "file.file_exists", "/etc/passwd"),
    }
    times = medians(jobs, runs)
    bare = times.pop("bare")
    bound("ssh: a bare multiplexed command", bare, "ms")
    for name, milliseconds in times.items():
        bound(f"ssh resource: {name}, over bare", milliseconds / bare, "times", 2)


def resources(run: Run) -> None:
    start_sshd()
    count = run.size(HOSTS)
    name = f"{count} ssh resources"
    with fleet_of(run.ours) as fleet:
        started = time.perf_counter()
        start_manager(fleet, count)
        kernels = fleet.salt("grains.get", "kernel")[1]
        expect("the kernels", list(kernels.values()), ["Linux"] * (count + 1))
        bound(f"{name}: start and first job", time.perf_counter() - started, "s")
        seconds, returns = fleet.salt("test.ping")
        expect("the returns", list(returns.values()), [True] * (count + 1))
        bound(f"{name}: test.ping", seconds, "s")
        # OpenSSH's shared connections have left the minion's session, and are not counted.
        bound(f"{name}: minion's memory", fleet.memory(MANAGER), "MiB")
