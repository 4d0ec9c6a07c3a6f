"""The file of saved results, which holds the latest run of each suite."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from .rows import Row


@dataclass
class Result:
    flags: str
    """Those that would repeat the run."""
    rows: list[Row] = field(default_factory=list)
    seconds: float = 0
    failure: str | None = None


def load(path: Path) -> dict[str, Result]:
    saved = json.loads(path.read_text(encoding="utf-8"))
    return {
        suite: Result(**{**result, "rows": [Row(**row) for row in result["rows"]]})
        for suite, result in saved.items()
    }


def save(path: Path, suite: str, result: Result) -> None:
    results = (load(path) if path.exists() else {}) | {suite: result}
    text = json.dumps({name: asdict(each) for name, each in results.items()}, indent=1)
    partial = path.with_name(f"{path.name}.partial")
    partial.write_text(f"{text}\n", encoding="utf-8")
    partial.replace(path)
