"""Times the way from an event to its reaction, by the master's own clock."""

import json
import queue
import statistics
import subprocess
import threading
from datetime import datetime
from pathlib import Path
from typing import Any

from .fleet import ENVIRONMENT, Fleet, fleet_of
from .table import print_row
from .workloads import expect

TARGET_MS = 20
REACTION = """\
echo:
  local.test.echo:
    - tgt: {{ data['id'] }}
    - args:
      - text: {{ data['data']['text'] }}
"""
Event = tuple[str, dict[str, Any]]


def listen(fleet: Fleet) -> queue.Queue[Event]:
    """The bus's events, until the fleet stops."""
    command = [str(fleet.commands / "salt-run"), "-c", str(fleet.folder / "master"), "state.event"]
    environment = {**ENVIRONMENT, "PYTHONUNBUFFERED": "1"}
    reader = subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, start_new_session=True
    )
    fleet.daemons["reader"] = reader
    events: queue.Queue[Event] = queue.Queue()

    def read() -> None:
        for line in reader.stdout or []:
            tag, _, data = line.decode().partition("\t")
            if data:
                events.put((tag, json.loads(data)))

    threading.Thread(target=read, daemon=True).start()
    while events.empty():
        fleet.salt("test.ping")
    return events


def react(fleet: Fleet, events: queue.Queue[Event], text: str) -> tuple[float, float]:
    """Milliseconds from a minion's event to the reaction's job, and to that job's return."""
    fleet.salt("event.send", "bench/go", f"text={text}")
    stamps: dict[str, float] = {}
    while len(stamps) < 3:
        tag, data = events.get(timeout=120)
        stamp = datetime.fromisoformat(data["_stamp"]).timestamp() * 1000
        if tag == "bench/go":
            stamps["event"] = stamp
        elif data.get("fun") == "test.echo" and tag.endswith("/new"):
            stamps["job"] = stamp
        elif data.get("fun") == "test.echo" and "/ret/" in tag:
            expect("the reaction's return", data["return"], text)
            stamps["return"] = stamp
    return stamps["job"] - stamps["event"], stamps["return"] - stamps["event"]


def event_to_reaction(sides: dict[str, Path], runs: int) -> None:
    medians = {}
    for side, commands in sides.items():
        with fleet_of(commands) as fleet:
            (fleet.folder / "salt/react.sls").write_text(REACTION)
            fleet.start_master(auto_accept=True, reactor=[{"bench/go": ["salt://react.sls"]}])
            fleet.start_minion("minion0")
            fleet.wait_for(1)
            events = listen(fleet)
            times = [react(fleet, events, f"run{n}") for n in range(runs + 1)][1:]
            medians[side] = [statistics.median(column) for column in zip(*times, strict=True)]
    for column, name in enumerate(("reactor-publish", "reactor-return")):
        figures = {side: all[column] for side, all in medians.items()}
        cells = [
            f"{figures[side]:.1f} ms" if side in figures else "-" for side in ("stock", "ours")
        ]
        ratio = f"{figures['stock'] / figures['ours']:.1f}x" if len(figures) == 2 else ""
        verdict = (
            "" if "ours" not in figures else "met" if figures["ours"] < TARGET_MS else "MISSED"
        )
        print_row(name, *cells, ratio, f"under {TARGET_MS} ms", verdict)
