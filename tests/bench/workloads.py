"""What is timed. Each workload makes its own input and knows the right answer."""

import shutil
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .minion import Minion, WrongAnswer, as_yaml

INPUTS = Path(__file__).parent / "inputs"


class Workload(ABC):
    needs_root = False
    """Whether stock Salt may run it only in a disposable root."""

    @abstractmethod
    def prepare(self, minion: Minion) -> Sequence[str]:
        """Writes the input, and returns salt-call's arguments."""

    def reset(self, minion: Minion) -> None:  # noqa: B027
        """Runs, untimed, before each run."""

    def run(self, minion: Minion, arguments: Sequence[str]) -> tuple[float, Any]:
        """The timed command: its seconds, and its answer."""
        return minion.call(arguments)

    @abstractmethod
    def check(self, minion: Minion, answer: Any) -> None:
        """Raises WrongAnswer unless the run did its job."""


def expect(what: str, actual: Any, expected: Any) -> None:
    if actual == expected:
        return
    if isinstance(actual, list) and isinstance(expected, list):
        pairs = zip([*actual, "nothing"], [*expected, "nothing"], strict=False)
        actual, expected = next(pair for pair in pairs if pair[0] != pair[1])
    raise WrongAnswer(f"{what}: expected {expected!r:.500}, got {actual!r:.500}")


def empty(folder: Path) -> None:
    if folder.exists():
        shutil.rmtree(folder)
    folder.mkdir()


@dataclass
class Ping(Workload):
    first: bool

    def prepare(self, minion: Minion) -> Sequence[str]:
        return ["test.ping"]

    def reset(self, minion: Minion) -> None:
        if self.first:
            empty(minion.root_dir)

    def check(self, minion: Minion, answer: Any) -> None:
        expect("the answer", answer, True)


@dataclass
class Files(Workload):
    """Sites of ten states: a folder, and nine templated files that require it and each other."""

    states: int
    first: bool

    def prepare(self, minion: Minion) -> Sequence[str]:
        shutil.copytree(INPUTS / "files", minion.states, dirs_exist_ok=True)
        sites = {f"site{n}": {"port": 8000 + n} for n in range(self.states // 10)}
        minion.set_pillar(as_yaml({"target": str(minion.folder / "target"), "sites": sites}))
        empty(minion.folder / "target")
        arguments = ["state.apply", "sites"]
        if not self.first:
            minion.call(arguments)
        return arguments

    def reset(self, minion: Minion) -> None:
        if self.first:
            empty(minion.folder / "target")

    def check(self, minion: Minion, answer: Any) -> None:
        outcomes = [(state["result"], bool(state["changes"])) for state in answer.values()]
        expect("result and whether changed", outcomes, [(True, self.first)] * self.states)
        for site in range(self.states // 10):
            for worker in range(9):
                path = minion.folder / f"target/site{site}/worker{worker}.conf"
                text = f"# site{site} on bench\nlisten {8000 + site}\n"
                text += "".join(f"queue SITE{site}-{worker}-{queue}\n" for queue in range(3))
                found = (path.read_text(), path.stat().st_mode & 0o777) if path.exists() else None
                expect(str(path), found, (text, 0o640))


class GeneratedFormula(Workload):
    """A formula in the community's style, whose every component imports map.jinja."""

    COMPONENTS = 30
    SITES = 10
    SETTINGS = 8

    def prepare(self, minion: Minion) -> Sequence[str]:
        formula = minion.states / "shop"
        shutil.copytree(INPUTS / "shop", formula)
        names = [f"part{n}" for n in range(self.COMPONENTS)]
        for name in names:
            shutil.copy(formula / "component.sls", formula / f"{name}.sls")
        (formula / "init.sls").write_text("include:\n" + "".join(f"  - .{n}\n" for n in names))
        defaults = {n: {"mode": "0644", "settings": {"log": f"/var/log/{n}"}} for n in names}
        with (formula / "defaults.yaml").open("a") as file:
            file.write(as_yaml({"components": defaults}, "  "))
        sites = {f"site{n}": self._settings(n) for n in range(self.SITES)}
        components = {name: {"sites": sites} for name in names}
        minion.set_pillar(as_yaml({"shop": {"user": "clerk", "components": components}}))
        return ["state.show_low_sls", "shop"]

    def _settings(self, site: int) -> dict[str, Any]:
        return {f"key{n}": f"value {site}.{n}" for n in range(self.SETTINGS)}

    def check(self, minion: Minion, answer: Any) -> None:
        chunks = {chunk["__id__"]: chunk for chunk in answer}
        expect("the number of states", len(answer), 1 + self.COMPONENTS * (self.SITES + 2))
        for name in (f"part{n}" for n in range(self.COMPONENTS)):
            for site in range(self.SITES):
                file = f"{name}.conf"
                switches = ("bench", "linux", "default")
                expected = {
                    "name": f"/etc/shop/{name}/site{site}.conf",
                    "user": "clerk",
                    "group": "shop",
                    "mode": "0644",
                    "source": [f"salt://shop/files/{switch}/{file}" for switch in switches],
                    "context": {"log": f"/var/log/{name}", **self._settings(site)},
                }
                chunk = chunks.get(f"shop-{name}-site{site}", {})
                expect(f"{name}, site{site}", {key: chunk.get(key) for key in expected}, expected)


@dataclass
class Checkout(Workload):
    """Someone's formula. The right answer is the first one given, which is stock Salt's."""

    folder: Path
    sls: str
    pillar: Path | None
    reference: list[list[str]] | None = None

    def prepare(self, minion: Minion) -> Sequence[str]:
        ignore = shutil.ignore_patterns(".git")
        shutil.copytree(self.folder, minion.states, True, ignore, dirs_exist_ok=True)
        if self.pillar:
            minion.set_pillar(self.pillar.read_text(encoding="utf-8"))
        return ["state.show_low_sls", self.sls]

    def check(self, minion: Minion, answer: Any) -> None:
        states = [[chunk[key] for key in ("__id__", "state", "fun", "name")] for chunk in answer]
        if self.reference is None:
            self.reference = states
        expect("the compiled states", states, self.reference)
