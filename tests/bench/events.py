"""The events on a master's bus."""

import json
import queue
import subprocess
import threading
from datetime import UTC, datetime
from typing import Any

from .fleet import Fleet
from .minion import ENVIRONMENT, WrongAnswer

Events = queue.Queue[tuple[str, dict[str, Any]]]
PATIENCE_SECONDS = 120


def listen(fleet: Fleet) -> Events:
    """The bus's events, until the fleet stops. The fleet must have a minion."""
    command = fleet.on_master("salt-run", "state.event")
    environment = {**ENVIRONMENT, "PYTHONUNBUFFERED": "1"}
    reader = subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, start_new_session=True
    )
    fleet.daemons["reader"] = reader
    events: Events = queue.Queue()

    def read() -> None:
        for line in reader.stdout or []:
            tag, _, data = line.decode().partition("\t")
            if data:
                events.put((tag, json.loads(data)))

    threading.Thread(target=read, daemon=True).start()
    while events.empty():
        fleet.salt("test.ping")
    return events


def next_event(events: Events) -> tuple[str, dict[str, Any], float]:
    """Its tag, its data, and the master's stamp in milliseconds since 1970."""
    try:
        tag, data = events.get(timeout=PATIENCE_SECONDS)
    except queue.Empty:
        raise WrongAnswer(f"no event came in {PATIENCE_SECONDS} s") from None
    return tag, data, datetime.fromisoformat(data["_stamp"]).replace(tzinfo=UTC).timestamp() * 1000
