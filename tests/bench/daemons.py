"""Times and weighs the daemons. `./x bench` runs this in a disposable root."""

import statistics
import time
from collections.abc import Callable
from contextlib import ExitStack

from .fleet import STATES, Fleet, fleet_of
from .rows import bound, compare
from .suite import Run
from .workloads import expect

MINIONS = [f"minion{n}" for n in range(10)]
CROWD = 10_000
# Each takes two of the master's 20,000 descriptors.
STOCK_CROWD = 9_000


def ping(fleet: Fleet, count: int = len(MINIONS)) -> float:
    seconds, returns = fleet.salt("test.ping")
    expect("the returns", list(returns.values()), [True] * count)
    return seconds


def dry_run(fleet: Fleet) -> float:
    seconds, returns = fleet.salt("state.apply", "sites", "test=True")
    expect("the minions", sorted(returns), MINIONS)
    for states in returns.values():
        expect("the return's type", type(states), dict)
        expect("the results", [state["result"] for state in states.values()], [None] * STATES)
    return seconds


def ten_minions(run: Run) -> None:
    """The sides take turns, and memory is read after all their jobs."""
    with ExitStack() as running:
        fleets = {}
        for number, (side, commands) in enumerate(run.sides.items()):
            fleets[side] = fleet = running.enter_context(fleet_of(commands, 4506 + 10 * number))
            fleet.start_master(auto_accept=True)
            for name in MINIONS:
                fleet.start_minion(name)
            fleet.wait_for(len(MINIONS))

        def timed(work: Callable[[Fleet], float]) -> dict[str, float]:
            times: dict[str, list[float]] = {side: [] for side in fleets}
            for _ in range(run.runs + 1):
                for side, fleet in fleets.items():
                    times[side].append(work(fleet))
                    # Salt's job processes outlast their returns, and would slow the other side.
                    time.sleep(1)
            return {side: statistics.median(all[1:]) * 1000 for side, all in times.items()}

        compare("fleet-ping", timed(ping), "ms", 50)
        compare("fleet-dry-run", timed(dry_run), "ms", 30)
        time.sleep(5)
        compare("master-memory", {s: f.memory("master") for s, f in fleets.items()}, "MiB", 15)
        minion = {s: statistics.mean(map(f.memory, MINIONS)) for s, f in fleets.items()}
        compare("minion-memory", minion, "MiB", 8)


def crowds(run: Run) -> None:
    """Saltern's master under the load generator, with minions of each kind."""
    for name, count, flags in (("crowd", CROWD, []), ("stock-crowd", STOCK_CROWD, ["--stock"])):
        with fleet_of(run.ours) as fleet:
            fleet.start_master()
            fleet.wait_until_up()
            bound(f"{name}-sign-in", fleet.start_crowd(count, *flags), "s")
            fleet.wait_for(count)
            seconds = statistics.median(ping(fleet, count) for _ in range(run.runs))
            bound(f"{name}-ping", seconds * 1000, "ms", None if flags else 2000)
            bound(f"{name}-memory", fleet.memory("master"), "MiB", None if flags else 500)
