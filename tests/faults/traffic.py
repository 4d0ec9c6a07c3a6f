"""Jobs, sent through salt-api because that costs no process for each."""

import http.client
import json
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count
from typing import Any

from .stage import CASE, Node, new_master, new_minion, wait_until

RUNS = CASE / "runs"
"""Each marked job adds its mark to this file, and returns it."""


class Api:
    def __init__(self) -> None:
        self.token = ""
        self.of_thread = threading.local()
        wait_until(self._log_in, "salt-api")

    def _log_in(self) -> bool:
        session = self._post(
            "/login", {"username": "trial", "password": "secret", "eauth": "sharedsecret"}
        )
        self.token = session["token"] if session else ""
        return bool(session)

    def _post(self, path: str, body: object) -> Any:
        if not hasattr(self.of_thread, "connection"):
            self.of_thread.connection = http.client.HTTPConnection("127.0.0.1", 8000)
        connection = self.of_thread.connection
        headers = {"Content-Type": "application/json", "X-Auth-Token": self.token}
        try:
            connection.request("POST", path, json.dumps(body).encode(), headers)
            response = connection.getresponse()
            answer = response.read()
        except (OSError, http.client.HTTPException):
            connection.close()
            return None
        return json.loads(answer)["return"][0] if response.status == 200 else None

    def call(self, function: str, *arguments: object, **options: object) -> Any:
        """The return of the minion `web`, or None or False if none came."""
        job = {"client": "local", "tgt": "web", "fun": function, "arg": arguments, **options}
        returns = self._post("/", job)
        return returns if "client" in options else (returns or {}).get("web")

    def wait_for_minion(self) -> None:
        wait_until(lambda: self.call("test.ping", timeout=1) is True, "the minion to answer")


def start_fleet() -> tuple[Node, Node, Api]:
    master, minion = new_master(), new_minion()
    master.start()
    master.start("api")
    minion.start()
    api = Api()
    api.wait_for_minion()
    return master, minion, api


class MarkedJobs:
    def __init__(self, api: Api) -> None:
        self.api, self.numbers = api, count()
        self.answered: list[str] = []
        RUNS.touch()

    def send(self, then: str = "true", timeout: int = 1) -> bool:
        mark = f"mark-{next(self.numbers)}-"
        script = f"echo {mark} >> {RUNS}; {then}; echo {mark}"
        is_answered = bool(self.api.call("cmd.run", script, timeout=timeout) == mark)
        self.answered += [mark] * is_answered
        return is_answered

    def wait_for_more(self) -> None:
        before = len(self.answered)
        wait_until(lambda: len(self.answered) > before, "jobs to flow again")


@contextmanager
def repeating(*steps: Callable[[], bool]) -> Iterator[None]:
    """Repeats each step on a thread of its own. One that got nowhere gives the daemons a moment."""
    done = threading.Event()

    def repeat(step: Callable[[], bool]) -> None:
        while not done.wait(0 if step() else 0.02):
            pass

    with ThreadPoolExecutor(len(steps)) as pool:
        loops = [pool.submit(repeat, step) for step in steps]
        try:
            yield
        finally:
            done.set()
    for loop in loops:
        loop.result()
