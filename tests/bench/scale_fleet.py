"""One master under a crowd: bursts, targets, a full job store, and as many minions as it takes."""

import json
import os
import resource
import shutil
import sqlite3
import statistics
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from .rows import bound
from .scale_crowd import Crowd
from .scale_lab import MINION, Figure, Figures, Lab, lab_of, tenfold
from .suite import Run
from .workloads import INPUTS, expect

FLEET = 10_000
PINGS = 100
SPARE_DESCRIPTORS = 600
"""The master keeps 512 from its minions."""
PORTS = range(4600, 65536)

TARGETS: dict[str, tuple[list[str], Callable[[int], bool]]] = {
    "a grain target": (["-G", "role:db"], lambda n: n % 3 == 1),
    "a pillar target": (["-I", "network:rack:7"], lambda n: n % 10 == 7),
    "a compound target": (
        ["-C", "( G@role:web or P@role:^c.che$ ) and not I@network:rack:0 and load*"],
        lambda n: n % 3 != 1 and n % 10 != 0,
    ),
}
"""Each with which of the load generator's minions it means, by their numbers."""


def start_crowd(lab: Lab, count: int) -> Crowd:
    shutil.copytree(INPUTS / "fleet-pillar", lab.folder / "pillar", dirs_exist_ok=True)
    lab.restart_master()
    return Crowd(lab, count)


def bursts(lab: Lab, count: int) -> Figures:
    crowd = start_crowd(lab, count)
    figures = {"all come back after a restart": Figure(crowd.come_back(), "s")}
    figures["the master's peak meanwhile"] = Figure(lab.peak("master"), "MiB")
    for name in ("first pillars", "unchanged pillars"):
        figures[name] = Figure(crowd.ask_for_pillars(), "s")
    figures["the master's peak in pillars"] = Figure(lab.peak("master"), "MiB")
    for name, (words, is_meant) in TARGETS.items():
        done = lab.watch(lab.salt_command(*words, "test.ping"))
        meant = [minion for number, minion in enumerate(crowd.ids, 1) if is_meant(number)]
        expect(name, sorted(done.returns), meant)
        figures[f"test.ping of {name}"] = Figure(done.milliseconds, "ms")
    return figures


def full_store(lab: Lab, returns: int) -> Figures:
    crowd = start_crowd(lab, max(1, returns // PINGS))
    pings = [crowd.ping() for _ in range(PINGS)]
    figures = lab.costs("a new job for all", pings[-1])
    early, late = ([done.milliseconds for done in part] for part in (pings[:10], pings[-10:]))
    slowing = statistics.median(late) / statistics.median(early)
    figures["the last jobs' time over the first"] = Figure(slowing, "times", None)

    done, jobs = lab.runner("jobs.list_jobs", "search_function=test.ping")
    figures["jobs.list_jobs"] = Figure(done.milliseconds, "ms")
    expect("the jobs", len(jobs), PINGS)
    jid = sorted(jobs)[PINGS // 2]
    done, found = lab.runner("jobs.lookup_jid", jid)
    figures |= lab.costs("jobs.lookup_jid", done)
    expect("the returns", found, dict.fromkeys(crowd.ids, True))
    done, found = lab.runner("jobs.list_job", jid)
    figures["jobs.list_job"] = Figure(done.milliseconds, "ms")
    expect("the statuses", found["Status"], dict.fromkeys(crowd.ids, "returned"))
    done, found = lab.runner("jobs.active")
    figures["jobs.active"] = Figure(done.milliseconds, "ms")
    expect("the active jobs", found, {})

    lab.kill("crowd")
    figures["the master's start"] = Figure(lab.restart_master(auto_accept=True), "ms")
    return figures | expiry(lab)


def expiry(lab: Lab) -> Figures:
    """A master that finds all of its store expired, with `salt-call` sending it returns."""
    lab.start_minion(MINION)
    lab.target = MINION
    lab.wait_for(1)
    lab.kill(MINION)
    with closing(sqlite3.connect(lab.folder / "master/var/cache/salt/master/jobs.db")) as store:
        (latest,) = store.execute("SELECT max(jid) FROM jobs").fetchone()
        any_left = "SELECT jid FROM targets WHERE jid <= ? LIMIT 1"
        time.sleep(1)
        started, waits = time.perf_counter(), list[float]()
        lab.restart_master(keep_jobs_seconds=1, loop_interval=3600)
        while not waits or store.execute(any_left, [latest]).fetchall():
            done = lab.watch(lab.on_minion("test.ping"))
            expect("salt-call's answer", json.loads(done.printed), {"local": True})
            waits.append(done.milliseconds)
        seconds = time.perf_counter() - started
        (kept,) = store.execute("SELECT count(*) FROM returns").fetchone()
    expect("the returns that are left", kept, len(waits))
    return {
        "expiry of all": Figure(seconds, "s"),
        "the slowest salt-call meanwhile": Figure(max(waits), "ms", 3),
    }


def at_size(lab: Lab, count: int) -> None:
    lab.restart_master()
    empty = lab.memory("master")
    crowd = start_crowd(lab, count)
    works: dict[str, Callable[[], float]] = {
        "sign-ins": crowd.come_back,
        "returns": lambda: crowd.ping().milliseconds / 1000,
        "pillars": crowd.ask_for_pillars,
    }
    for name, work in works.items():
        # The master that signs them in is a new process.
        before = 0 if name == "sign-ins" else lab.cpu_seconds("master")
        seconds = work()
        cpu = lab.cpu_seconds("master") - before
        bound(f"{count:,} minions: {name}", count / seconds, "a second")
        share = 100 * cpu / seconds / len(os.sched_getaffinity(0))
        bound(f"{count:,} minions: {name}: master's share of all cores", share, "%")
        if name == "returns":
            each = (lab.memory("master") - empty) * 1024 / count
            bound(f"{count:,} minions: master's memory for each", each, "KiB")
    bound(f"{count:,} minions: master's peak", lab.peak("master"), "MiB")


def limits(run: Run) -> None:
    """Doubles the crowd up to the limit on open files, or on the ports of one address."""
    Path("/proc/sys/net/ipv4/ip_local_port_range").write_text(f"{PORTS[0]} {PORTS[-1]}")
    descriptors = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    bound("open files allowed", descriptors, "")
    most = min(descriptors, len(PORTS)) - SPARE_DESCRIPTORS
    for part in (4, 2, 1):
        with lab_of(run) as lab:
            at_size(lab, run.size(most // part))


def crowd_bursts(run: Run) -> None:
    tenfold(run, "{} minions", FLEET, bursts)


def job_store(run: Run) -> None:
    tenfold(run, "{} stored returns", FLEET * PINGS, full_store)
