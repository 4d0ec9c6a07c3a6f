"""Times a ping through salt-api over TLS, alone and among many clients."""

import http.client
import json
import ssl
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from .fleet import Fleet, fleet_of
from .minion import WrongAnswer
from .rows import bound, compare
from .table import print_row
from .workloads import expect

CLIENTS = 100
PINGS_EACH = 3
PING = {"client": "local", "tgt": "minion", "fun": "test.ping", "timeout": 120}
PONG = [{"minion": True}]
LOGIN = {"username": "bench", "password": "sesame", "eauth": "sharedsecret"}


class Api:
    """A master, one minion and salt-api. Each request has a connection of its own."""

    def __init__(self, fleet: Fleet) -> None:
        self.port = fleet.port + 1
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
            netapi_enable_clients=["local"],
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

    def post(self, path: str, data: dict[str, Any], token: str = "") -> Any:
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

    def ping(self) -> float:
        started = time.perf_counter()
        expect("the return", self.post("/", PING, self.token), PONG)
        return time.perf_counter() - started

    def crowd(self) -> tuple[float, int]:
        """The seconds that all the clients take together, and how many pings fail."""

        def fails(_: int) -> bool:
            with suppress(WrongAnswer, OSError, http.client.HTTPException):
                self.ping()
                return False
            return True

        started = time.perf_counter()
        with ThreadPoolExecutor(CLIENTS) as pool:
            errors = sum(pool.map(fails, range(CLIENTS * PINGS_EACH)))
        return time.perf_counter() - started, errors


def through_api(sides: dict[str, Path], runs: int) -> None:
    with ExitStack() as running:
        apis = {
            side: Api(running.enter_context(fleet_of(commands, 4506 + 10 * number)))
            for number, (side, commands) in enumerate(sides.items())
        }
        times: dict[str, list[float]] = {side: [] for side in apis}
        for _ in range(runs + 1):
            for side, api in apis.items():
                times[side].append(api.ping())
                # Salt's job processes outlast their returns, and would slow the other side.
                time.sleep(0.5)
        medians = {side: statistics.median(all[1:]) * 1000 for side, all in times.items()}
        compare("api-ping", medians, "ms", 20)

        # So many clients would keep Salt busy for minutes.
        if "ours" in apis:
            seconds, errors = apis["ours"].crowd()
            bound("api-crowd", seconds * 1000, "ms")
            print_row(
                "api-crowd-errors", "-", str(errors), "", "none", "MISSED" if errors else "met"
            )
