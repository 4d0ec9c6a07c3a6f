import dataclasses
import datetime
import enum
import hashlib
import importlib
import logging
import os
import random
import sys
import time
from pathlib import Path
from typing import Any, Literal

import saltern
from saltern import function


class Colour(enum.Enum):
    RED = "red"


@dataclasses.dataclass
class Point:
    x: int


@function
def crash() -> None:
    raise RuntimeError("on purpose")


@function
def late() -> list[Any]:
    import csv

    from shout import shout

    from . import helper

    print("printed", end="")
    logging.getLogger(__name__).info("logged %s", "\ud800")
    time.sleep(0.001)
    return [
        shout(helper.WORD),
        next(csv.reader(["a,b"])),
        datetime.datetime.strptime("2001-02-03", "%Y-%m-%d").date(),
        "é".encode("cp1252"),
        hashlib.md5(b"abc").hexdigest(),
    ]


@function
def typed(
    ports: list[int],
    either: str | int = "",
    *,
    colour: Colour = Colour.RED,
    side: Literal["left", "right"] | None = None,
    path: Path = Path("/"),
    limits: dict[str, float] | None = None,
) -> list[Any]:
    return [ports, either, colour, side, path / "x", limits, Point(1), (n for n in ports)]


@function
def fresh() -> list[int]:
    return [random.randrange(10**17, 10**18), 10**17 + int.from_bytes(os.urandom(7)), time.time_ns()]


@function
def mistake(name: str) -> Any:
    loop: list[Any] = []
    loop.append(loop)
    mistakes: dict[str, Any] = {
        "type": lambda: saltern.process.run(["true"], user=0),
        "range": lambda: saltern.system.random_bytes(65536),
        "surrogate": lambda: saltern.job.grain("\ud800"),
        "returned surrogate": lambda: "\ud800",
        "object": object,
        "loop": lambda: loop,
        "retcode": lambda: saltern.Reply(1, 2**31),
        "exit": lambda: sys.exit(3),
        "recursion": lambda: mistake(name),
        "import": lambda: importlib.import_module("wave"),
        "open": lambda: open("/etc/passwd"),
        "typo": lambda: saltern.fs.read_txt,
    }
    return mistakes[name]()
