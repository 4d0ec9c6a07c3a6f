"""Many jobs, after which the daemons must be no larger than they were."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from . import checks
from .stage import CASE, Node, Trial, new_master, new_minion, require, timed, wait_until
from .traffic import Api, start_fleet

JOBS_PER_ROUND = 500
CALLERS = 4
# Pools of threads, and the connections of their members, grow and shrink with the load.
ALLOWANCES = {"threads": 16, "descriptors": 8, "MiB": 12}
MOST_FOLLOWED = 256

# Each with its weight, and a test of its return.
JOBS: list[tuple[int, tuple[str, ...], Callable[[Any], bool]]] = [
    (40, ("test.ping",), lambda it: it is True),
    (20, ("test.echo", "x" * 2000), lambda it: it == "x" * 2000),
    (10, ("grains.get", "kernel"), lambda it: it == "Linux"),
    (6, ("file.file_exists", "/etc/passwd"), lambda it: it is True),
    (4, ("cp.get_file_str", "salt://motd"), lambda it: it == "Welcome\n"),
    (3, ("pillar.items",), lambda it: it == {}),
    (3, ("event.send", "soak/tick"), lambda it: it is True),
    (2, ("cmd.run", "echo out"), lambda it: it == "out"),
    (
        1,
        ("state.apply", "motd", "concurrent=True"),
        lambda it: [s["result"] for s in it.values()] == [True],
    ),
    (1, ("cmd.retcode", "exit 3"), lambda it: it == 3),
    (3, ("test.nosuch",), lambda it: "is not available" in it),
    (3, ("test.echo",), lambda it: "invalid arguments" in it),
    (4, ("test.exception", "on purpose"), lambda it: "on purpose" in it),
]


def measure(pid: int) -> dict[str, float]:
    status = dict(
        line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines()
    )
    return {
        "threads": int(status["Threads"]),
        "descriptors": len(list(Path(f"/proc/{pid}/fd").iterdir())),
        "MiB": round(int(status["RssAnon"].split()[0]) / 1024, 1),
    }


def measure_all(*nodes: Node) -> dict[tuple[str, str], float]:
    daemons = [(role, process.pid) for node in nodes for role, process in node.processes.items()]
    return {(role, unit): size for role, pid in daemons for unit, size in measure(pid).items()}


def soak(trial: Trial) -> None:
    master, minion, api = start_fleet()
    total, batches = trial.rounds * JOBS_PER_ROUND, 10

    def perform(job: tuple[int, tuple[str, ...], Callable[[Any], bool]]) -> None:
        answer = api.call(*job[1], timeout=60)
        require(
            answer is not None and answer is not False and job[2](answer),
            f"{job[1][0]} returned {answer!r:.300}",
        )

    samples, seconds = [], 0.0
    with ThreadPoolExecutor(CALLERS) as pool:
        list(pool.map(perform, JOBS))
        for trial.round in range(1, batches + 1):
            jobs = trial.dice.choices(JOBS, [job[0] for job in JOBS], k=total // batches)
            seconds += timed(lambda: list(pool.map(perform, jobs)))  # noqa: B023
            samples.append(measure_all(master, minion))
    trial.note(f"{total} jobs, {total / seconds:.0f} a second; after each tenth of them:")
    for role, unit in samples[0]:
        trial.note(f"{role} {unit}: {' '.join(f'{sample[role, unit]:g}' for sample in samples)}")
    for role, unit in samples[0]:
        # A leak raises the floor. The first tenth fills the caches.
        sizes = [sample[role, unit] for sample in samples]
        checks.stays_flat(
            f"the {role}'s {unit}", min(sizes[1:4]), min(sizes[-3:]), ALLOWANCES[unit]
        )
    minion.stop()
    master.stop()
    print("Memory, threads and descriptors stayed flat.")


def flood_syndic(trial: Trial) -> None:
    """More jobs at once than a syndic has threads for."""
    top = new_master(order_masters=True, syndics={"middle": ["web"]})
    ports = {"ret_port": 4606, "publish_port": 4605}
    middle = new_master("middle", syndic_master="127.0.0.1", syndic_master_port=4506, **ports)
    (middle.home / "minion").write_text(f"id: middle\nroot_dir: {middle.home}\n")
    minion = new_minion(master_port=4606, process_count_max=1)
    for node, role in (
        (top, "master"),
        (top, "api"),
        (middle, "master"),
        (middle, "syndic"),
        (minion, "minion"),
    ):
        node.start(role)
    api = Api()
    api.wait_for_minion()

    gate, marks = CASE / "gate", [f"mark-{number}-" for number in range(MOST_FOLLOWED + 60)]
    syndic = middle.processes["syndic"].pid
    idle = measure(syndic)["threads"]
    api.call("cmd.run", f"until [ -e {gate} ]; do sleep 0.05; done", client="local_async")
    for mark in marks:
        api.call("test.echo", mark, client="local_async")
    wait_until(lambda: len(api.call("saltutil.running") or []) > len(marks), "the jobs to arrive")
    busy = measure(syndic)["threads"]
    checks.stays_flat("the syndic's threads", idle, busy, MOST_FOLLOWED + ALLOWANCES["threads"])
    gate.touch()
    wait_until(lambda: set(marks) <= checks.stored_marks(top), "every return")
    middle.stop()
    trial.note(f"{idle:g} threads at rest, and {busy:g} with {len(marks)} jobs under way")
    print("The syndic's threads are bounded, and every return came up.")
