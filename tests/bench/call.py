"""`salt-call --local`: its start, file states, a formula, and large output."""

import json
import re
from collections.abc import Iterator
from functools import partial
from random import Random
from typing import Any

from . import formulas, sites, words
from .minion import Minion, as_yaml, new_minions
from .suite import Run
from .timing import Case, Job, command, race
from .workloads import empty, expect


def ping(minion: Minion, _size: int, _chance: Random, *, first: bool = False) -> Job:
    def reset() -> None:
        if first:
            empty(minion.root_dir)

    check = partial(expect, "the answer", expected={"local": True})
    return command(minion.salt_call("test.ping"), check, reset)


def words_of(data: Any) -> Iterator[str]:
    """In the order of every outputter, whatever it puts between them."""
    if isinstance(data, dict):
        data = [part for pair in sorted(data.items()) for part in pair]
    if isinstance(data, list):
        for item in data:
            yield from words_of(item)
    else:
        yield from str(data).split()


def show_data(minion: Minion, values: int, chance: Random, *, out: str) -> Job:
    """The input is JSON, so that most of the time goes to the outputter."""
    data = words.tree(chance, values)
    (minion.states / "data").write_text(json.dumps(data, sort_keys=True))
    check = partial(expect, "the words", expected=[*words_of({"local": data})])
    call = minion.salt_call("slsutil.renderer", "salt://data", "default_renderer=json", out=out)
    return command(call, check, parse=re.compile(r"\w+").findall)


def show_states(minion: Minion, count: int, chance: Random) -> Job:
    comments = {name: words.phrase(chance, 60) for name in words.names(chance, count)}
    states = {
        name: {"test.configurable_test_state": [{"changes": True}, {"comment": comment}]}
        for name, comment in comments.items()
    }
    (minion.states / "loud.sls").write_text(as_yaml(states))

    def check(printed: str) -> None:
        shown = re.findall(r"ID: (\w+)\n.*\n +Result: True\n +Comment: (.*)", printed)
        expect("the ids and comments", shown, [*comments.items()])
        expect(
            "the summary", re.findall("Succeeded: (.*)", printed), [f"{count} (changed={count})"]
        )

    return command(minion.salt_call("state.apply", "loud", out="highstate"), check, parse=str)


CASES: list[Case[Minion]] = [
    Case("salt-call: test.ping", ping, target=50),
    Case("salt-call: test.ping with no cache", partial(ping, first=True), target=30),
    Case("salt-call: {} file states, first apply", partial(sites.apply, first=True), 500, 20),
    Case("salt-call: {} file states, no changes", partial(sites.apply, first=False), 500, 40),
    Case("salt-call: compile a formula of {} sites", formulas.generated, 300, formulas.TARGET),
]
OUTPUT_CASES: list[Case[Minion]] = [
    Case("salt-call: highstate output of {} states", show_states, 200),
    Case("salt-call: yaml output of {} values", partial(show_data, out="yaml"), 5000),
    Case("salt-call: nested output of {} values", partial(show_data, out="nested"), 5000),
]


def local_calls(run: Run) -> None:
    race(run, CASES, new_minions(run))


def output(run: Run) -> None:
    race(run, OUTPUT_CASES, new_minions(run))
