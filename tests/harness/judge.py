"""Checks a case's output against its transcript, or records it there."""

import copy
import difflib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from . import passes
from .case import Case
from .places import CASES
from .play import play
from .transcript import CaseError, Transcript, keep_wildcards

Side = Literal["stock", "ours"]


@dataclass
class Judge:
    commands: dict[Side, Path]
    """The sides to run, and where each has its commands."""
    trust_cache: bool

    def sides(self, case: Case) -> list[Side]:
        return [side for side in self.commands if side == "ours" or not case.ours_only]

    def check(self, case: Case) -> None:
        for step in case.transcript.steps:
            if step.stock == step.expected:
                raise CaseError(f"`$ {step.command[0]}` departs, yet expects the same of both")
        differences = [text for side in self.sides(case) if (text := self._compare(case, side))]
        if differences:
            raise CaseError("\n".join(differences))

    def record(self, case: Case) -> None:
        """Output comes from stock Salt wherever it can, so that no case merely repeats ours."""
        sides = self.sides(case)
        if sides == ["ours"] and not (case.ours_only or case.departure):
            raise CaseError("only stock Salt can record this case")
        if "stock" in sides:
            case.transcript = self._seen(case, "stock")
        if "ours" in sides and (case.ours_only or case.departure):
            seen = self._seen(case, "ours")
            for step, ours in zip(case.transcript.steps, seen.steps, strict=True):
                if case.ours_only or step.stock is not None:
                    step.expected = ours.expected
        case.save()

    def _compare(self, case: Case, side: Side) -> str:
        is_recorded = side == "stock" and case.folder.is_relative_to(CASES)
        if is_recorded and self.trust_cache and passes.has_passed(case.folder):
            return ""
        expected, seen = case.transcript.lines(), self._seen(case, side).lines()
        if is_recorded and seen == expected:
            passes.note_pass(case.folder)
        return "\n".join(difflib.unified_diff(expected, seen, "expected", side, lineterm=""))

    def _seen(self, case: Case, side: Side) -> Transcript:
        """The transcript as it would be if it expected what `side` prints."""
        try:
            outputs = play(case, self.commands[side])
        except CaseError as error:
            raise CaseError(f"{side}: {error}") from None
        seen = copy.deepcopy(case.transcript)
        for step, output in zip(seen.steps, outputs, strict=True):
            if side == "stock" and step.stock is not None:
                step.stock = keep_wildcards(step.stock, output)
            else:
                step.expected = keep_wildcards(step.expected, output)
        return seen
