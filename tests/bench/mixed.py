"""States of many modules that edit what is there, with guards, requisites and `extend`."""

import configparser
import json
import shutil
from ipaddress import IPv4Address
from pathlib import Path
from random import Random
from typing import Any

from . import words
from .minion import Minion, as_yaml, new_minions
from .suite import Run
from .timing import Case, Job, command, race
from .workloads import INPUTS, empty, expect

HOSTS = Path("/etc/hosts")
PARTS = ("line", "append", "serialize", "ini", "host", "reload", "guarded", "watch")
Service = dict[str, Any]


def new_service(number: int, chance: Random) -> Service:
    return {
        "parts": ["port", "link", *chance.sample(PARTS, chance.randint(3, 7))],
        "port": chance.randrange(1024, 65536),
        "address": str(IPv4Address("10.0.0.1") + number),
        "owner": words.word(chance),
        "peers": words.names(chance, chance.randint(1, 6)),
        "releases": chance.sample(range(1000), 3),
        "data": words.tree(chance, chance.randint(2, 20)),
        "notes": [f"# {words.phrase(chance)}" for _ in range(chance.randint(1, 40))],
    }


def check_files(home: Path, service: Service, hosts: list[list[str]]) -> None:
    parts, peers = service["parts"], service["peers"]
    lines = [f"port {service['port']}"]
    lines += [f"owner {service['owner'].title()}"] if "line" in parts else []
    lines += service["notes"]
    if "append" in parts:
        lines += [f"peer {number} {peer.upper()}" for number, peer in enumerate(sorted(peers), 1)]
    expect("main.conf", (home / "main.conf").read_text().splitlines(), lines)
    expect("the link", str((home / "current").readlink()), f"releases/{max(service['releases'])}")
    if "serialize" in parts:
        expect("data.json", json.loads((home / "data.json").read_text()), service["data"])
    if "ini" in parts:
        ini = configparser.ConfigParser()
        ini.read(home / "main.ini")
        options = {"owner": service["owner"], "peers": ",".join(map(str.capitalize, peers))}
        expect("main.ini", dict(ini["server"]), {"kept": "yes", **options})
    if "reload" in parts:
        expect("the command's file", (home / "reloaded").read_text(), f"{service['port']}\n")
    listed = [service["address"], f"{home.name}.example.com"] in hosts
    expect(f"whether {home.name} is a host", listed, "host" in parts)


def apply(minion: Minion, count: int, chance: Random) -> Job:
    target = minion.folder / "target"
    services = {name: new_service(n, chance) for n, name in enumerate(words.names(chance, count))}
    shutil.copytree(INPUTS / "mixed", minion.states / "mixed")
    minion.set_pillar(as_yaml({"target": str(target), "services": services}))
    own_hosts = [line for line in HOSTS.read_text().splitlines() if "example.com" not in line]

    def reset() -> None:
        empty(target)
        HOSTS.write_text("\n".join([*own_hosts, ""]))
        for name, service in services.items():
            (target / name).mkdir()
            (target / name / "main.conf").write_text("\n".join(["port 1", *service["notes"], ""]))
            (target / name / "main.ini").write_text("[server]\nkept = yes\nowner = nobody\n")

    def check(answer: Any) -> None:
        found = [(s["__id__"], s["result"], bool(s["changes"])) for s in answer["local"].values()]
        wanted = [
            (f"{name}-{part}", True, part != "guarded")
            for name, service in services.items()
            for part in service["parts"]
        ]
        expect("the id, the result and whether changed", sorted(found), sorted(wanted))
        hosts = [line.split() for line in HOSTS.read_text().splitlines()]
        for name, service in services.items():
            check_files(target / name, service, hosts)

    return command(minion.salt_call("state.apply", "mixed"), check, reset)


def mixed(run: Run) -> None:
    race(run, [Case("salt-call: mixed states of {} services", apply, 30)], new_minions(run))
