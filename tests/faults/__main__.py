"""Runs the trials of the cases in tests/cases/faults at full length."""

import argparse
import secrets
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import root
from harness.case import Case
from harness.places import CASES, TARGET
from harness.play import play
from harness.transcript import CaseError, Transcript

from .trials import TRIALS

PATIENCE_SECONDS = 3600


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./x faults", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(TRIALS))
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="default: new")
    parser.add_argument("--rounds", type=int, default=200, help="default: 200")
    parser.add_argument("--bin", type=Path, default=TARGET / "release", help="Saltern's commands")
    parser.add_argument("--jobs", type=int, default=4, help="trials to run at a time")
    options = parser.parse_args()
    for name in set(options.names) - set(TRIALS):
        parser.error(f"there is no trial {name!r}")
    if options.rounds < 1 or options.jobs < 1:
        parser.error("--rounds and --jobs must be above 0")
    return options


def has_passed(name: str, options: argparse.Namespace) -> bool:
    case, started = Case.load(CASES / "faults" / name), time.monotonic()
    command = f"trial {name} --verbose --seed {options.seed} --rounds {options.rounds}"
    case.transcript, case.timeout = Transcript.parse(f"$ {command}\n"), PATIENCE_SECONDS
    try:
        [lines] = play(case, options.bin.resolve())
        is_passed = not lines[-1].startswith("[")
    except (CaseError, root.RootError) as error:
        lines, is_passed = [str(error)], False
    heading = f"{'passed' if is_passed else 'FAILED'} {name} ({time.monotonic() - started:.0f} s)"
    print("\n".join([heading, *lines, ""]), end="", flush=True)
    return is_passed


def main() -> int:
    options = parse_arguments()
    if obstacle := root.obstacle():
        sys.exit(obstacle)
    names = options.names or list(TRIALS)
    with ThreadPoolExecutor(options.jobs) as pool:
        outcomes = list(pool.map(lambda name: has_passed(name, options), names))
    failed = [name for name, is_passed in zip(names, outcomes, strict=True) if not is_passed]
    if failed:
        print(
            f"to run those again: ./x faults --seed {options.seed} --rounds {options.rounds}",
            *failed,
        )
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
