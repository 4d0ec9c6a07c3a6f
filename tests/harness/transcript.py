"""The transcript format: commands, each followed by what it must print."""

import re
from dataclasses import dataclass, field

WILDCARD = "[..]"
STOCK_MARK = "stock:"
NO_NEWLINE = "\\ no newline"

_OUTPUT_LINE = re.compile(rf"[|!]( .*)?|\[\d+\]|{re.escape(NO_NEWLINE)}")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")
# Each pattern's first group is kept, and the rest of its match varies from run to run.
_VARYING = [
    (r"""(Started: |start_time["']?: ["']?)\d\d:\d\d:\d\d(?:\.\d+)?""", "TIME"),
    (r"""(Duration: |duration["']?: )[\d.]+(?:e-\d+)?""", "N"),
    (r"(Total run time:) +[\d.]+ +m?s", " N ms"),
    (r"""(\bpid["']?:\s+)\d+""", "PID"),
    (r"()\b20\d{18}\b", "JID"),
    (r"(/tmp/(?:__salt\.tmp\.|tmp\.?|\.tmp))\w{6,10}\b", "RANDOM"),
    # Stock Salt turns these on, whatever PYTHONWARNINGS says, and they name its own files.
    (r"(?m)^()\S+/site-packages/\S+:\d+: \w*DeprecationWarning: .*\n  .*\n", ""),
]


class CaseError(Exception):
    """A case that cannot be read or run as written."""


@dataclass
class Step:
    """One command. `stock` is set where stock Salt is expected to print something else."""

    preamble: list[str]
    command: list[str]
    expected: list[str] = field(default_factory=list)
    stock: list[str] | None = None


@dataclass
class Transcript:
    steps: list[Step]
    ending: list[str]

    @staticmethod
    def parse(text: str) -> "Transcript":
        steps: list[Step] = []
        pending: list[str] = []
        for number, line in enumerate(text.removesuffix("\n").split("\n"), 1):
            step = steps[-1] if steps and not pending else None
            if not line.strip() or line.startswith("#") or (line.startswith("@") and not steps):
                pending.append(line)
            elif line.startswith("$ "):
                steps.append(Step(pending, [line[2:]]))
                pending = []
            elif step and line[:2] in (">", "> ") and not step.expected and step.stock is None:
                step.command.append(line[2:])
            elif step and line == STOCK_MARK and step.stock is None:
                step.stock = []
            elif step and _OUTPUT_LINE.fullmatch(line):
                (step.expected if step.stock is None else step.stock).append(line)
            else:
                raise CaseError(f"line {number} of the transcript is out of place: {line!r}")
        if not steps:
            raise CaseError("the transcript has no `$ command`")
        return Transcript(steps, pending)

    def lines(self) -> list[str]:
        lines: list[str] = []
        for step in self.steps:
            lines += [*step.preamble, _marked("$", step.command[0])]
            lines += [_marked(">", line) for line in step.command[1:]]
            lines += step.expected
            if step.stock is not None:
                lines += [STOCK_MARK, *step.stock]
        return lines + self.ending


def output_lines(stdout: bytes, stderr: bytes, status: int) -> list[str]:
    """What a command did, as transcript lines."""
    return _stream("|", stdout) + _stream("!", stderr) + ([f"[{status}]"] if status else [])


def keep_wildcards(expected: list[str], actual: list[str]) -> list[str]:
    """`actual`, spelled as in `expected` wherever a line with wildcards matches it."""
    patterns = [line for line in expected if WILDCARD in line]
    if len(expected) == len(actual):
        return [e if _matches(e, a) else a for e, a in zip(expected, actual, strict=True)]
    return [next((p for p in patterns if _matches(p, line)), line) for line in actual]


def _matches(pattern: str, line: str) -> bool:
    return re.fullmatch(".*".join(map(re.escape, pattern.split(WILDCARD))), line) is not None


def _marked(mark: str, line: str) -> str:
    return f"{mark} {line}" if line else mark


def _stream(mark: str, data: bytes) -> list[str]:
    text = _CONTROL.sub(lambda c: f"\\x{ord(c[0]):02x}", data.decode(errors="backslashreplace"))
    for pattern, stand_in in _VARYING:
        text = re.sub(pattern, rf"\g<1>{stand_in}", text)
    *whole, rest = text.split("\n")
    return [_marked(mark, line) for line in whole] + (
        [_marked(mark, rest), NO_NEWLINE] if rest else []
    )
