"""A master with one minion: the reactor, and the start of another minion and of a proxy."""

import statistics
import time
from dataclasses import dataclass
from functools import partial
from random import Random

from . import words
from .daemons import FIRST, PAUSE_SECONDS, grow_to, ping_all
from .events import Events, listen, next_event
from .fleet import Fleet, fleets_of, returns_in
from .minion import as_yaml
from .rows import bound, compare
from .suite import Run
from .timing import Case, Job, command, race
from .workloads import expect

MOST_REACTION_MS = 20
REACTION = """\
echo:
  local.test.echo:
    - tgt: {{ data['id'] }}
    - args:
      - text: {{ data['data']['text'] }}
"""


@dataclass
class Watched:
    fleet: Fleet
    events: Events


def react(watched: Watched, text: str) -> tuple[float, float]:
    """By the master's clock: from a minion's event to the reaction's job, and to its return."""
    watched.fleet.salt("event.send", "bench/go", f"text={text}")
    stamps: dict[str, float] = {}
    while len(stamps) < 3:
        tag, data, stamp = next_event(watched.events)
        if tag == "bench/go":
            stamps["event"] = stamp
        elif data.get("fun") == "test.echo" and tag.endswith("/new"):
            stamps["job"] = stamp
        elif data.get("fun") == "test.echo" and "/ret/" in tag:
            expect("the reaction's return", data["return"], text)
            stamps["return"] = stamp
    return stamps["job"] - stamps["event"], stamps["return"] - stamps["event"]


def reactions(run: Run, sides: dict[str, Watched]) -> None:
    published, returned = {}, {}
    for side, watched in sides.items():
        texts = words.names(run.chance("reactor"), run.runs + 1)
        columns = zip(*[react(watched, text) for text in texts][1:], strict=True)
        published[side], returned[side] = map(statistics.median, columns)
    compare("reactor: from an event to its job", published, "ms")
    compare("reactor: from an event to its job's return", returned, "ms")
    if "ours" in sides:
        bound("reactor: from an event to its job", published["ours"], "ms", MOST_REACTION_MS)


def start(watched: Watched, values: int, chance: Random, *, proxy: bool = False) -> Job:
    """Until its start event, from which it takes jobs. Its first run makes its key."""
    fleet, mark = watched.fleet, chance.randrange(10**9)
    name = "new-proxy" if proxy else "new-minion"
    pillar = {"proxy": {"proxytype": "dummy"}} if proxy else {}
    pillar_file = fleet.folder / "pillar/data.sls"
    pillar_file.write_text(as_yaml({**pillar, "mark": mark, "data": words.tree(chance, values)}))
    check = partial(expect, "the first answer", expected={name: mark})
    ask = command(
        fleet.salt_command(name, "pillar.get", "mark", "unmask=True"), check, parse=returns_in
    )

    def job() -> float:
        started, tag, stamp = time.time() * 1000, "", 0.0
        (fleet.start_proxy if proxy else fleet.start_minion)(name)
        try:
            while not tag.endswith(f"/{name}/start"):
                tag, _, stamp = next_event(watched.events)
            ask()
        finally:
            fleet.kill(name)
        return stamp - started

    return job


CASES: list[Case[Watched]] = [
    Case("salt-minion: start, {} pillar values", start, 1000),
    Case("salt-proxy: start, {} pillar values", partial(start, proxy=True), 1000),
]


def minions(run: Run) -> None:
    with fleets_of(run) as fleets:
        for fleet in fleets.values():
            (fleet.folder / "salt/react.sls").write_text(REACTION)
            fleet.start_master(auto_accept=True, reactor=[{"bench/go": ["salt://react.sls"]}])
            fleet.target = FIRST
            grow_to(fleet, 1)
        sides = {side: Watched(fleet, listen(fleet)) for side, fleet in fleets.items()}
        reactions(run, sides)
        race(run, CASES, sides.__getitem__)
        for fleet in fleets.values():
            (fleet.folder / "pillar/data.sls").write_text("proxy: {proxytype: dummy}\n")
            fleet.kill(FIRST)
            fleet.target = "device"
            fleet.start_proxy(fleet.target)
            fleet.wait_for(1)
        race(run, [Case("salt-proxy: test.ping", ping_all)], fleets.__getitem__, PAUSE_SECONDS)
