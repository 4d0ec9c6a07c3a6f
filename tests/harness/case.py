"""A case's folder: its transcript and the `@` settings at the top of it."""

from dataclasses import dataclass
from pathlib import Path

from .places import CASES
from .transcript import CaseError, Transcript

TRANSCRIPT = "transcript"


@dataclass
class Case:
    folder: Path
    transcript: Transcript
    ours_only: bool = False
    departure: bool = False
    network: bool = False
    packages: tuple[str, ...] = ()
    installable: tuple[str, ...] = ()
    timeout: int = 180

    @staticmethod
    def load(folder: Path) -> "Case":
        path = folder / TRANSCRIPT
        if not path.is_file():
            raise CaseError(f"the folder has no file named {TRANSCRIPT}")
        case = Case(folder, Transcript.parse(path.read_text(encoding="utf-8-sig")))
        for line in case.transcript.steps[0].preamble:
            if line.startswith("@"):
                case._set(line)
        if case.departure != any(step.stock is not None for step in case.transcript.steps):
            raise CaseError("`@departure WHY` and a `stock:` line under a command go together")
        if case.departure and case.ours_only:
            raise CaseError("a departure must run stock Salt, so it cannot be @ours-only")
        return case

    def _set(self, line: str) -> None:
        match line.split():
            case ["@ours-only", _, *_]:
                self.ours_only = True
            case ["@departure", _, *_]:
                self.departure = True
            case ["@network"]:
                self.network = True
            case ["@packages", *names]:
                self.packages += tuple(names)
            case ["@installable", *names]:
                self.installable += tuple(names)
            case ["@timeout", seconds] if seconds.isdecimal():
                self.timeout = int(seconds)
            case _:
                raise CaseError(f"not a setting, or it lacks its value: {line!r}")

    def save(self) -> None:
        text = "".join(f"{line}\n" for line in self.transcript.lines())
        (self.folder / TRANSCRIPT).write_text(text, encoding="utf-8")


def name_of(folder: Path) -> str:
    return str(folder.relative_to(CASES))


def select(word: str) -> list[Path]:
    """The cases that `word` names: an area or a case, as a name or a path, or else part of one."""
    folders = sorted(path for path in CASES.glob("*/*") if path.is_dir())
    for place in (CASES / word, Path(word).resolve()):
        if inside := [folder for folder in folders if folder.is_relative_to(place)]:
            return inside
    return [folder for folder in folders if word in name_of(folder)]
