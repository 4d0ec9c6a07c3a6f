"""File states, in sites: a folder, and templated files that require it and each other."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any

from . import words
from .minion import Minion, as_yaml
from .timing import Job, command
from .workloads import INPUTS, empty, expect

MODE = 0o640


class Sites:
    """The pillar for `sites.sls`, and what must come of it."""

    def __init__(self, target: Path, states: int, chance: Random) -> None:
        self.target, self.states = target, states
        self.sites: dict[str, dict[str, int]] = {}
        names, left = words.names(chance, states), states
        while left:
            workers = min(left - 1, chance.randint(4, 14))
            port, queues = chance.randrange(1024, 65536), chance.randint(1, 5)
            self.sites[names.pop()] = {"port": port, "workers": workers, "queues": queues}
            left -= 1 + workers

    def pillar(self) -> str:
        return as_yaml({"target": str(self.target), "sites": self.sites})

    def files(self) -> Iterator[tuple[Path, str]]:
        for site, own in self.sites.items():
            for worker in range(own["workers"]):
                text = f"# {site} on bench\nlisten {own['port']}\n"
                text += "".join(
                    f"queue {site.upper()}-{worker}-{n}\n" for n in range(own["queues"])
                )
                yield self.target / site / f"worker{worker}.conf", text

    def write_files(self) -> None:
        for site in self.sites:
            (self.target / site).mkdir(parents=True)
            (self.target / site).chmod(0o755)
        for path, text in self.files():
            path.write_text(text)
            path.chmod(MODE)

    def check_files(self) -> None:
        for path, text in self.files():
            expect(str(path), (path.read_text(), path.stat().st_mode & 0o777), (text, MODE))

    def check_dry_run(self, states: dict[str, Any]) -> None:
        expect("the results", [state["result"] for state in states.values()], [None] * self.states)
        expect("whether the dry run made anything", self.target.exists(), False)


def apply(minion: Minion, states: int, chance: Random, *, first: bool) -> Job:
    sites = Sites(minion.folder / "target", states, chance)
    shutil.copytree(INPUTS / "files", minion.states, dirs_exist_ok=True)
    minion.set_pillar(sites.pillar())
    sites.write_files()

    def check(answer: Any) -> None:
        outcomes = [(state["result"], bool(state["changes"])) for state in answer["local"].values()]
        expect("result and whether changed", outcomes, [(True, first)] * states)
        sites.check_files()

    def reset() -> None:
        if first:
            empty(sites.target)

    return command(minion.salt_call("state.apply", "sites"), check, reset)
