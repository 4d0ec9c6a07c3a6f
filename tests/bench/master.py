"""A master with many keys and no minions: its start, and salt-key."""

import base64
import secrets
import socket
import time
from contextlib import suppress
from pathlib import Path
from random import Random
from typing import Any

from . import words
from .fleet import Fleet, fleets_of
from .minion import WrongAnswer
from .suite import Run
from .timing import Case, Job, command, race
from .workloads import empty, expect

PATIENCE_SECONDS = 120
# The DER of a 2048-bit RSA key, around its modulus.
KEY_START = bytes.fromhex("30820122300d06092a864886f70d01010105000382010f003082010a0282010100")
KEY_END = bytes.fromhex("0203010001")
# ZMTP 3.0 with no security, and the READY command of a REQ socket.
GREETING = b"\xff" + bytes(8) + b"\x7f\x03\x00" + b"NULL".ljust(52, b"\x00")
READY = b"\x04\x19\x05READY\x0bSocket-Type\x00\x00\x00\x03REQ"


def public_key(chance: Random) -> str:
    """Well formed, and quick to make, since nobody needs its private half."""
    modulus = (chance.getrandbits(2048) | 1 << 2047 | 1).to_bytes(256)
    text = base64.b64encode(KEY_START + modulus + KEY_END).decode()
    lines = [text[start : start + 64] for start in range(0, len(text), 64)]
    return "\n".join(["-----BEGIN PUBLIC KEY-----", *lines, "-----END PUBLIC KEY-----"])


def key_folder(fleet: Fleet, name: str) -> Path:
    return fleet.folder / "master/etc/salt/pki/master" / name


def new_keys(count: int, chance: Random) -> dict[str, str]:
    return {f"{name}.example.com": public_key(chance) for name in words.names(chance, count)}


def put_keys(fleet: Fleet, **folders: dict[str, str]) -> None:
    for name in ("minions", "minions_pre"):
        key_folder(fleet, name).parent.mkdir(parents=True, exist_ok=True)
        empty(key_folder(fleet, name))
        for minion, key in folders.get(name, {}).items():
            (key_folder(fleet, name) / minion).write_text(key)


def packed(value: dict[str, Any] | str | int) -> bytes:
    """As much MessagePack as a request to join needs."""
    if isinstance(value, dict):
        parts = [packed(part) for pair in value.items() for part in pair]
        return bytes([0x80 + len(value)]) + b"".join(parts)
    if isinstance(value, str):
        return b"\xda" + len(value).to_bytes(2) + value.encode()
    return bytes([value])


def ask_to_join(port: int, name: str, key: str) -> None:
    """As a stock minion does, without the time that one takes to start. Waits for the answer."""
    load = {"cmd": "_auth", "id": name, "pub": key, "nonce": secrets.token_hex(16)}
    load |= {"enc_algo": "OAEP-SHA1", "sig_algo": "PKCS1v15-SHA1"}
    request = packed({"enc": "clear", "load": load, "version": 3})
    with socket.create_connection(("127.0.0.1", port), PATIENCE_SECONDS) as connection:
        exchange(connection, GREETING + READY, b"Socket-Type")
        exchange(connection, b"\x01\x00\x02" + len(request).to_bytes(8) + request, b"load")


def exchange(connection: socket.socket, sent: bytes, awaited: bytes) -> None:
    connection.sendall(sent)
    received = b""
    while awaited not in received:
        if not (more := connection.recv(4096)):
            raise WrongAnswer(f"the master hung up, after {received!r}")
        received += more


def wait_until_closed(port: int) -> None:
    """A killed master's workers hold its port for a moment after its first process has ended."""
    with suppress(ConnectionRefusedError):
        while True:
            with suppress(ConnectionResetError):
                socket.create_connection(("127.0.0.1", port)).close()
            time.sleep(0.01)


def start(fleet: Fleet, count: int, chance: Random) -> Job:
    """Until it answers a new minion. Its first run makes its own key."""
    keys, newcomer = new_keys(count, chance), public_key(chance)

    def job() -> float:
        fleet.kill("master")
        wait_until_closed(fleet.port)
        put_keys(fleet, minions=keys)
        started = time.perf_counter()
        fleet.start_master()
        while fleet.daemons["master"].poll() is None:
            with suppress(ConnectionRefusedError):
                ask_to_join(fleet.port, "newcomer", newcomer)
                milliseconds = (time.perf_counter() - started) * 1000
                expect("the waiting keys", listed(fleet, "minions_pre"), ["newcomer"])
                return milliseconds
            time.sleep(0.001)
        raise WrongAnswer("the master ended")

    return job


def listed(fleet: Fleet, folder: str) -> list[str]:
    return sorted(path.name for path in key_folder(fleet, folder).iterdir())


def list_keys(fleet: Fleet, count: int, chance: Random) -> Job:
    put_keys(fleet, minions=(keys := new_keys(count, chance)))
    call = fleet.on_master("salt-key", "--out=json", "-L")
    return command(call, lambda answer: expect("the keys", sorted(answer["minions"]), sorted(keys)))


def accept_keys(fleet: Fleet, count: int, chance: Random) -> Job:
    keys = new_keys(count, chance)

    def check(_printed: str) -> None:
        expect("the accepted keys", listed(fleet, "minions"), sorted(keys))
        expect("the waiting keys", listed(fleet, "minions_pre"), [])

    call = fleet.on_master("salt-key", "-y", "-A")
    return command(call, check, lambda: put_keys(fleet, minions_pre=keys), str)


CASES: list[Case[Fleet]] = [
    Case("salt-master: start, {} keys", start, 100),
    Case("salt-key: list {} keys", list_keys, 100),
    Case("salt-key: accept {} keys", accept_keys, 100),
]
"""The first leaves a master running for the others."""


def master(run: Run) -> None:
    with fleets_of(run) as fleets:
        # Salt's other workers are still starting when the first one answers.
        race(run, CASES[:1], fleets.__getitem__, pause=2)
        race(run, CASES[1:], fleets.__getitem__)
