"""Jobs through salt-api over TLS, alone and among many clients."""

import http.client
import json
import ssl
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from random import Random
from typing import Any

from . import words
from .daemons import PAUSE_SECONDS
from .fleet import Fleet, fleets_of
from .master import key_folder, public_key
from .minion import WrongAnswer
from .rows import bound
from .suite import Run
from .timing import Case, Job, command, race
from .workloads import expect

CLIENTS = 100
PINGS_EACH = 3
PING = {"client": "local", "tgt": "minion", "fun": "test.ping", "timeout": 120}
ABSENT = "absent"
LOGIN = {"username": "bench", "password": "sesame", "eauth": "sharedsecret"}


class Api:
    """A master, one minion and salt-api. Each request has a connection of its own."""

    def __init__(self, fleet: Fleet) -> None:
        self.fleet, self.port = fleet, fleet.port + 1
        self.jids: list[str] = []
        key, certificate = fleet.folder / "api.key", fleet.folder / "api.crt"
        make = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=api"]
        make += ["-addext", "subjectAltName=IP:127.0.0.1"]
        subprocess.run(
            [*make, "-keyout", key, "-out", certificate], check=True, capture_output=True
        )
        self.tls = ssl.create_default_context(cafile=certificate)
        listen = {"host": "127.0.0.1", "port": self.port}
        fleet.start_master(
            auto_accept=True,
            sharedsecret=LOGIN["password"],
            external_auth={"sharedsecret": {"bench": [".*"]}},
            netapi_enable_clients=["local", "local_async"],
            rest_cherrypy=listen | {"ssl_crt": str(certificate), "ssl_key": str(key)},
        )
        fleet.start_minion("minion")
        fleet.wait_for(1)
        fleet.start_api()
        for _ in range(600):
            with suppress(ConnectionRefusedError):
                self.token: str = self.post("/login", LOGIN)[0]["token"]
                return
            time.sleep(0.1)
        raise WrongAnswer("salt-api did not start")

    def post(self, path: str, data: Any, token: str = "") -> Any:
        connection = http.client.HTTPSConnection(
            "127.0.0.1", self.port, timeout=150, context=self.tls
        )
        headers = {"Content-Type": "application/json", "X-Auth-Token": token}
        try:
            connection.request("POST", path, json.dumps(data), headers)
            response = connection.getresponse()
            expect("the status", response.status, 200)
            return json.load(response)["return"]
        finally:
            connection.close()

    def call(self, expected: Any, **job: Any) -> float:
        started = time.perf_counter()
        expect("the return", self.post("/", PING | job, self.token), [{"minion": expected}])
        return (time.perf_counter() - started) * 1000

    def ping(self) -> float:
        return self.call(True)

    def crowd(self, clients: int) -> tuple[float, int]:
        """The seconds that all the clients take together, and how many pings fail."""

        def fails(_: int) -> bool:
            with suppress(WrongAnswer, OSError, http.client.HTTPException):
                self.ping()
                return False
            return True

        started = time.perf_counter()
        with ThreadPoolExecutor(clients) as pool:
            errors = sum(pool.map(fails, range(clients * PINGS_EACH)))
        return time.perf_counter() - started, errors


def ping(api: Api, _size: int, _chance: Random) -> Job:
    return api.ping


def echo(api: Api, kilobytes: int, chance: Random) -> Job:
    text = words.text(chance, 1000 * kilobytes)
    return partial(api.call, text, fun="test.echo", arg=[text])


def list_jobs(api: Api, count: int, chance: Random) -> Job:
    """Here since the API is the quick way to fill a store. The jobs' minion never comes."""
    (key_folder(api.fleet, "minions") / ABSENT).write_text(public_key(chance))
    job = {"client": "local_async", "tgt": ABSENT, "fun": "test.echo"}
    jobs = [job | {"arg": [words.phrase(chance)]} for _ in range(count - len(api.jids))]
    api.jids += [answer["jid"] for answer in api.post("/", jobs, api.token)]
    call = api.fleet.on_master(
        "salt-run", "--out=json", "jobs.list_jobs", f"search_target={ABSENT}"
    )
    return command(call, lambda listed: expect("the jobs", sorted(listed), sorted(api.jids)))


CASES: list[Case[Api]] = [
    Case("salt-api: test.ping, new TLS connection", ping, target=20),
    Case("salt-api: echo {} kB", echo, 10),
    Case("salt-run: list_jobs, {} jobs", list_jobs, 30),
]


def through_api(run: Run) -> None:
    with fleets_of(run) as fleets:
        apis = {side: Api(fleet) for side, fleet in fleets.items()}
        race(run, CASES, apis.__getitem__, PAUSE_SECONDS)
        # So many clients would keep Salt busy for minutes.
        if "ours" in apis:
            clients = run.size(CLIENTS)
            seconds, errors = apis["ours"].crowd(clients)
            bound(f"salt-api: {PINGS_EACH} pings each from {clients} clients", seconds * 1000, "ms")
            bound("salt-api: errors among those", errors, "", 0)
