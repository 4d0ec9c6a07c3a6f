"""A master and ten minions: the commands that reach them, and the daemons' memory."""

import statistics
import time
from dataclasses import replace
from functools import partial
from random import Random
from typing import Any

from . import words
from .fleet import Fleet, fleet_of, fleets_of, returns_in
from .minion import as_yaml
from .rows import bound, compare, growth
from .sites import Sites
from .suite import Run
from .timing import Case, Job, command, medians, race
from .workloads import expect

CROWD = 10_000
# Each takes two of the master's 20,000 descriptors.
STOCK_CROWD = 9_000
PAUSE_SECONDS = 0.5
FIRST = "minion0"


def ping(fleet: Fleet, count: int) -> float:
    seconds, returns = fleet.salt("test.ping")
    expect("the returns", list(returns.values()), [True] * count)
    return seconds


def ping_all(fleet: Fleet, _size: int, _chance: Random) -> Job:
    check = partial(expect, "the returns", expected=dict.fromkeys(fleet.minions, True))
    return command(fleet.salt_command(fleet.target, "test.ping"), check, parse=returns_in)


def echo_all(fleet: Fleet, kilobytes: int, chance: Random) -> Job:
    text = words.text(chance, 1000 * kilobytes)
    check = partial(expect, "the returns", expected=dict.fromkeys(fleet.minions, text))
    return command(fleet.salt_command(fleet.target, "test.echo", text), check, parse=returns_in)


def new_sites(fleet: Fleet, states: int, chance: Random) -> Sites:
    sites = Sites(fleet.folder / "target", states, chance)
    (fleet.folder / "pillar/data.sls").write_text(sites.pillar())
    return sites


def dry_run(fleet: Fleet, _size: int, chance: Random) -> Job:
    sites = new_sites(fleet, 100, chance)

    def check(returns: dict[str, Any]) -> None:
        expect("the minions", sorted(returns), sorted(fleet.minions))
        for states in returns.values():
            sites.check_dry_run(states)

    call = fleet.salt_command("*", "state.apply", "sites", "test=True")
    return command(call, check, parse=returns_in)


def manage_up(fleet: Fleet, _size: int, _chance: Random) -> Job:
    call = fleet.on_master("salt-run", "--out=json", "manage.up")
    return command(call, lambda up: expect("the minions", sorted(up), sorted(fleet.minions)))


def call_through_master(fleet: Fleet, states: int, chance: Random) -> Job:
    sites = new_sites(fleet, states, chance)
    call = [fleet.commands / "salt-call", "-c", fleet.folder / FIRST, "--out=json"]
    call += ["state.apply", "sites", "test=True"]
    return command(call, lambda answer: sites.check_dry_run(answer["local"]))


def lookup_jid(fleet: Fleet, kilobytes: int, chance: Random) -> Job:
    text = words.text(chance, 1000 * kilobytes)
    jids: list[str] = []
    call = fleet.salt_command("--verbose", "*", "test.echo", text)
    command(call, jids.append, parse=lambda printed: printed.split("jid ")[1].split()[0])()
    check = partial(expect, "the returns", expected=dict.fromkeys(fleet.minions, text))
    return command(fleet.on_master("salt-run", "--out=json", "jobs.lookup_jid", *jids), check)


def orchestrate(fleet: Fleet, count: int, chance: Random) -> Job:
    """Each step echoes its own name on some minion."""
    steps = {name: chance.choice(fleet.minions) for name in words.names(chance, count)}
    plan = {
        name: {"salt.function": [{"name": "test.echo"}, {"tgt": minion}, {"arg": [name]}]}
        for name, minion in steps.items()
    }
    (fleet.folder / f"salt/plan{count}.sls").write_text(as_yaml(plan))

    def check(answer: Any) -> None:
        (states,) = answer["data"].values()
        found = {state["__id__"]: state["changes"]["ret"] for state in states.values()}
        expect("the steps", found, {name: {minion: name} for name, minion in steps.items()})

    call = fleet.on_master("salt-run", "--out=json", "state.orchestrate", f"plan{count}")
    return command(call, check)


def copy(fleet: Fleet, kilobytes: int, chance: Random) -> Job:
    source, copied = fleet.folder / "source", fleet.folder / "copied"
    source.write_text(text := words.text(chance, 1000 * kilobytes))

    def check(answer: Any) -> None:
        expect("the answer", answer, {FIRST: {str(copied): True}})
        expect("the copy", copied.read_text(), text)

    call = fleet.on_master("salt-cp", "--out=json", FIRST, source, copied)
    return command(call, check, lambda: copied.unlink(missing_ok=True))


TO_ALL: list[Case[Fleet]] = [
    Case("salt: test.ping, {} minions", ping_all, target=50),
    Case("salt: dry run of 100 states, {} minions", dry_run, target=30),
    Case("salt-run: manage.up, {} minions", manage_up),
]
"""Their size is the fleet's. A hundred stock minions would take 8 GB and minutes to start."""

CASES: list[Case[Fleet]] = [
    Case("salt: echo {} kB, to every minion", echo_all, 10),
    Case("salt-call: dry run of {} states via master", call_through_master, 100),
    Case("salt-run: lookup_jid, returns of {} kB", lookup_jid, 10),
    Case("salt-run: orchestrate {} steps", orchestrate, 2),
    Case("salt-cp: {} kB to one minion", copy, 200),
]


def grow_to(fleet: Fleet, count: int) -> None:
    for number in range(len(fleet.minions), count):
        fleet.start_minion(f"minion{number}")
    fleet.wait_for(count)


def idle_memory(fleets: dict[str, Fleet]) -> dict[str, float]:
    """Reports the daemons', and gives the mean of each side's minions."""
    time.sleep(5)
    count = len(next(iter(fleets.values())).minions)
    masters = {side: fleet.memory("master") for side, fleet in fleets.items()}
    compare(f"salt-master: memory, {count} minions", masters, "MiB", 15)
    minions = {side: statistics.mean(map(f.memory, f.minions)) for side, f in fleets.items()}
    compare("salt-minion: idle memory", minions, "MiB", 8)
    return minions


def memory_after_jobs(fleet: Fleet, count: int, chance: Random) -> float:
    sites = new_sites(fleet, 10, chance)
    for number in range(count):
        text = words.phrase(chance, 100)
        job, answer = [
            (["test.echo", text], text),
            (["grains.get", "id"], FIRST),
            (["cmd.run", f"echo {text}"], text),
            (["state.apply", "sites", "test=True"], None),
        ][number % 4]
        check = partial(expect, job[0], expected=answer) if answer else sites.check_dry_run
        command(fleet.salt_command(FIRST, *job), check, parse=lambda p: returns_in(p)[FIRST])()
    time.sleep(5)
    return fleet.memory(FIRST)


def ten_minions(run: Run) -> None:
    count, jobs = run.size(10), run.size(1000)
    with fleets_of(run) as fleets:
        for fleet in fleets.values():
            fleet.start_master(auto_accept=True)
            grow_to(fleet, count)
        to_all = [replace(case, name=case.name.format(count)) for case in TO_ALL]
        race(run, to_all, fleets.__getitem__, PAUSE_SECONDS)
        idle = idle_memory(fleets)
        if "ours" in fleets:
            idle["ours"] = memory_after_jobs(fleets["ours"], jobs, run.chance("jobs"))
            compare(f"salt-minion: idle memory after {jobs:,} jobs", idle, "MiB", 8)
        race(run, CASES, fleets.__getitem__, PAUSE_SECONDS)


def hundred_minions(run: Run) -> None:
    count, times = run.size(10), []
    with fleet_of(run.ours) as fleet:
        fleet.start_master(auto_accept=True)
        for size in (count, 10 * count):
            grow_to(fleet, size)
            jobs = {case.name: case.make(fleet, size, run.chance(case.name)) for case in TO_ALL}
            times.append(medians(jobs, run.runs))
    for name, small in times[0].items():
        growth(name.format(count), small, times[1][name], "ms")


def crowds(run: Run) -> None:
    """Saltern's master under the load generator, with minions of each kind."""
    for kind, full, flags in (("", CROWD, []), ("stock ", STOCK_CROWD, ["--stock"])):
        count = run.size(full)
        name = f"{count:,} {kind}minions"
        with fleet_of(run.ours) as fleet:
            fleet.start_master()
            fleet.wait_until_up()
            bound(f"{name}: all sign in", fleet.start_crowd(count, *flags), "s")
            fleet.wait_for(count)
            seconds = statistics.median(ping(fleet, count) for _ in range(run.runs))
            bound(f"{name}: test.ping", seconds * 1000, "ms", None if flags else 2000)
            bound(f"{name}: master's memory", fleet.memory("master"), "MiB", None if flags else 500)
