"""Many SNMP devices in one process."""

import os
import statistics
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .daemons import ping
from .fleet import Fleet, fleet_of
from .minion import as_yaml
from .rows import bound
from .suite import Run
from .workloads import expect

PACKAGES = ["snmpd"]
DEVICES = 1000
# One socket's buffer would drop most of a burst that real devices receive a datagram each of.
PORTS = range(16100, 16150)
HOST = "host"
DESCRIPTION = "A benchmark's switch"
AGENT = f"""\
agentAddress {",".join(f"udp:127.0.0.1:{port}" for port in PORTS)}
sysDescr {DESCRIPTION}
rocommunity bench
createUser bench SHA auth-secret AES priv-secret
rouser bench priv
"""

Devices = dict[str, dict[str, Any]]


def settings(number: int) -> dict[str, Any]:
    """Every other device speaks v3, signed and encrypted."""
    v3 = {"user": "bench", "auth_password": "auth-secret", "priv_password": "priv-secret"}
    address = {"host": "127.0.0.1", "port": PORTS[number % len(PORTS)]}
    return address | (v3 if number % 2 else {"community": "bench"})


@contextmanager
def agent(folder: Path) -> Iterator[None]:
    (folder / "snmpd.conf").write_text(AGENT)
    command = ["snmpd", "-f", "-C", "-c", "snmpd.conf", "-I", "-smux", "-Lf", "snmpd.log"]
    environment = {**os.environ, "MIBS": "", "SNMP_PERSISTENT_DIR": str(folder / "agent")}
    with subprocess.Popen(command, cwd=folder, env=environment) as snmpd:
        try:
            yield
        finally:
            snmpd.kill()


def write_pillars(fleet: Fleet, pillars: Devices) -> None:
    (fleet.folder / "pillar/top.sls").write_text("base: {'*': [{{ grains.id }}]}\n")
    for name, pillar in pillars.items():
        (fleet.folder / f"pillar/{name}.sls").write_text(as_yaml(pillar))


def start_resources(fleet: Fleet, devices: Devices) -> None:
    write_pillars(fleet, {HOST: {"resources": {"snmp": {"hosts": devices}}}})
    fleet.start_minion(HOST)


def start_deltaproxy(fleet: Fleet, devices: Devices) -> None:
    pillars = {name: {"proxy": {"proxytype": "snmp", **own}} for name, own in devices.items()}
    write_pillars(
        fleet, pillars | {HOST: {"proxy": {"proxytype": "deltaproxy", "ids": [*devices]}}}
    )
    fleet.start_proxy(HOST, metaproxy="deltaproxy")


def measure(name: str, start: Callable[[Fleet, Devices], None], run: Run) -> None:
    """The memory is the whole process's, after all its jobs, divided among the devices."""
    count = run.size(DEVICES)
    devices = {f"switch{number}": settings(number) for number in range(count)}
    with fleet_of(run.ours) as fleet, agent(fleet.folder):
        fleet.start_master(auto_accept=True)
        fleet.wait_until_up()
        start(fleet, devices)
        fleet.wait_for(count + 1)
        answers = fleet.salt("snmp.get", "sysDescr.0")[1]
        expect("the descriptions", [answers.get(n) for n in devices], [DESCRIPTION] * count)
        seconds = statistics.median(ping(fleet, count + 1) for _ in range(run.runs))
        bound(f"{count:,} SNMP {name}: test.ping", seconds * 1000, "ms", 2000)
        bound(
            f"{count:,} SNMP {name}: memory for each", fleet.memory(HOST) * 1024 / count, "KiB", 512
        )


def snmp_devices(run: Run) -> None:
    measure("resources", start_resources, run)
    measure("proxies", start_deltaproxy, run)
