"""The harness must fail what is wrong. Here each side's salt-call is a script that names it."""

import tempfile
import unittest
from pathlib import Path

from . import root
from .case import TRANSCRIPT, Case
from .judge import Judge, Side
from .places import TARGET
from .transcript import CaseError

SIDES: tuple[Side, ...] = ("stock", "ours")
DEPARTURE = "@departure why\n$ salt-call\n| ours\nstock:\n| stock\n"

FAILURES = {
    "$ salt-call\n| stock\n": r"\+\| ours",
    "$ salt-call\n| ours\n": r"\+\| stock",
    "$ false | cat\n": r"\+\[1\]",
    "$ echo a >&2\n| a\n": r"\+! a",
    "$ printf a\n| a\n": "no newline",
    "$ echo 'a '\n| a\n": r"\+\| a $",
    "$ echo abc\n| b[..]\n": r"\+\| abc",
    "$ exit 0\n$ true\n": "the shell exited",
    "@timeout 1\n$ sleep 60\n": "timed out",
    "@departure why\n$ true\nstock:\n": "expects the same",
    "$ salt-call\n| ours\nstock:\n| stock\n": "go together",
    "@nework\n$ true\n": "not a setting",
    "$ true\nstray\n": "line 2",
    "# empty\n": "no `",
}


class Harness(unittest.TestCase):
    def setUp(self) -> None:
        if obstacle := root.obstacle():
            self.skipTest(obstacle)
        # The commands must be in a folder that every root can see.
        TARGET.mkdir(exist_ok=True)
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory(dir=TARGET)))
        for side in SIDES:
            program = self.scratch / side / "salt-call"
            program.parent.mkdir()
            program.write_text(f"#!/bin/sh\necho {side}\n")
            program.chmod(0o755)
        self.judge = Judge({side: self.scratch / side for side in SIDES}, trust_cache=False)

    def case(self, transcript: str) -> Case:
        (self.scratch / TRANSCRIPT).write_text(transcript)
        return Case.load(self.scratch)

    def test_wrong_cases_fail(self) -> None:
        for transcript, message in FAILURES.items():
            with self.subTest(transcript), self.assertRaisesRegex(CaseError, message):
                self.judge.check(self.case(transcript))

    def test_recording_fills_in_both_sides_and_keeps_wildcards(self) -> None:
        ending = "\n# Kept.\n$ echo a \\\n> $RANDOM\n| a [..]\n"
        self.judge.record(self.case("@departure why\n$ salt-call\nstock:\n" + ending))
        self.assertEqual((self.scratch / TRANSCRIPT).read_text(), DEPARTURE + ending)
        self.judge.check(Case.load(self.scratch))

    def test_changes_stay_in_the_root(self) -> None:
        self.judge.check(self.case(f"$ touch {self.scratch}/made\n"))
        self.assertFalse((self.scratch / "made").exists())
