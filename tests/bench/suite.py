"""What a suite is, and what it is given."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Run:
    sides: dict[str, Path]
    """The folder of each side's commands: "stock", "ours" or both."""
    runs: int
    scale: float
    seed: int
    scratch: Path
    """An empty folder on a real disk, for what would not fit in the disposable root's memory."""

    @property
    def ours(self) -> Path:
        return self.sides["ours"]

    def size(self, full: int, least: int = 1) -> int:
        """`full`, shrunk by `--scale`."""
        return max(least, round(full * self.scale))

    def chance(self, purpose: str) -> random.Random:
        """The same seed and purpose give the same numbers, whatever else has run."""
        return random.Random(f"{self.seed} {purpose}")


@dataclass(frozen=True)
class Suite:
    work: Callable[[Run], None]
    """Reports through `rows`, and raises WrongAnswer if a command did not do its job."""
    packages: Sequence[str] = ()
    """Debian's packages that it needs in its disposable root."""
    ours_only: bool = False
    needs_root: bool = True
    """Whether it runs in a disposable root."""
    given: Mapping[str, Path] = field(default_factory=dict)
    """Files and folders to copy into its scratch folder, by their names there."""
