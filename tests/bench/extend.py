"""salt-extend, on a module in C, whose compiler takes the least of the time."""

import json
import re
import shutil
from functools import partial
from random import Random

from . import words
from .minion import Minion, new_minions
from .suite import Run
from .timing import Case, Job, command, execute, race
from .workloads import expect


def scaffold(place: Minion, name: str) -> list[object]:
    return [place.commands / "salt-extend", "module", name, "--lang", "c"]


def new_module(place: Minion, _size: int, chance: Random) -> Job:
    name = words.word(chance)

    def job() -> float:
        shutil.rmtree(place.folder / name, ignore_errors=True)
        milliseconds, _ = execute(*scaffold(place, name), folder=place.folder)
        tests = (place.folder / name / "tests.yaml").read_text()
        expect("whether the tests call the module", f"{name}.hello" in tests, True)
        return milliseconds

    return job


def test(place: Minion, count: int, chance: Random) -> Job:
    name = words.word(chance)
    execute(*scaffold(place, name), folder=place.folder)
    tests = [
        {"run": f"{name}.hello who={who}", "returns": f"Hello, {who}"}
        for who in words.names(chance, count)
    ]
    (place.folder / name / "tests.yaml").write_text(json.dumps(tests))
    call = [place.commands / "salt-extend", "test", place.folder / name]
    check = partial(expect, "the tests that passed", expected=[str(count)])
    return command(call, check, parse=re.compile(r"(\d+) passed").findall)


CASES: list[Case[Minion]] = [
    Case("salt-extend: scaffold a module", new_module),
    Case("salt-extend: build, and run {} tests", test, 20),
]


def extend(run: Run) -> None:
    race(run, CASES, new_minions(run), sides=["ours"])
