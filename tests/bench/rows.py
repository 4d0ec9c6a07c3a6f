"""The rows of the result. Every suite reports through `compare`, `bound` and `growth`."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal, TextIO

Kind = Literal["compare", "bound", "growth"]


@dataclass(frozen=True)
class Row:
    kind: Kind
    name: str
    unit: str
    ours: float | None
    base: float | None = None
    """The rival's figure in a comparison; ours on a tenth of the input in a growth row."""
    target: float | None = None
    """The least ratio of a comparison, the highest figure of a bound, the highest growth."""
    rival: str = "stock"

    @property
    def ratio(self) -> float | None:
        if not (self.ours and self.base):
            return None
        return self.ours / self.base if self.kind == "growth" else self.base / self.ours

    @property
    def met(self) -> bool | None:
        figure = self.ours if self.kind == "bound" else self.ratio
        if figure is None or self.target is None:
            return None
        return figure >= self.target if self.kind == "compare" else figure <= self.target


def compare(
    name: str, figures: Mapping[str, float], unit: str, target: float | None = None
) -> None:
    """`figures` is by side, and less is better. Ours must be `target` times better."""
    rival = next((side for side in figures if side != "ours"), "stock")
    _report(Row("compare", name, unit, figures.get("ours"), figures.get(rival), target, rival))


def bound(name: str, figure: float, unit: str, most: float | None = None) -> None:
    """A figure of ours alone, which may have to be at most `most`."""
    _report(Row("bound", name, unit, figure, target=most))


def growth(name: str, small: float, large: float, unit: str, most: float | None = 12) -> None:
    """Ours at N and at 10 N. The second may be at most `most` times the first."""
    _report(Row("growth", name, unit, large, small, most))


_outlets: list[TextIO] = []


@contextmanager
def reporting_to(path: Path) -> Iterator[None]:
    """Each row is written at once, so that it outlasts a later failure of its suite."""
    with path.open("a", encoding="utf-8", buffering=1) as outlet:
        _outlets.append(outlet)
        try:
            yield
        finally:
            _outlets.pop()


def _report(row: Row) -> None:
    _outlets[-1].write(json.dumps(asdict(row)) + "\n")


def parse(line: str) -> Row:
    return Row(**json.loads(line))
