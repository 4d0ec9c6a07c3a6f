"""Times Saltern beside stock Salt. A wrong answer is an error; a missed target is only shown."""

import argparse
import random
import sys
import time
from pathlib import Path

from harness import root
from harness.places import TARGET, stock_commands

from .runner import SuiteFailed, rows_of
from .suite import Run
from .suites import SUITES
from .table import cells, print_row


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./x bench", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="SUITE", help=", ".join(SUITES))
    add("--runs", type=int, default=9, help="timed runs of each side")
    add("--only", choices=["ours", "stock"], help="time one side")
    add("--bin", type=Path, default=TARGET / "release", help="Saltern's commands")
    add("--scale", type=float, default=1, metavar="FRACTION", help="shrink the inputs, to check")
    add("--seed", type=int, default=random.randrange(10**6), help="make an earlier run's inputs")
    add("--scratch", type=Path, default=Path("/var/tmp"), metavar="DIR", help="for large files")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in SUITES]:
        parser.error(f"no suite is named {unknown[0]!r}; there are {', '.join(SUITES)}")
    if options.runs < 1 or options.scale <= 0:
        parser.error("--runs and --scale must be above 0")
    return options


def main() -> int:
    options = parse_arguments()
    sides = {} if options.only == "ours" else {"stock": stock_commands()}
    if options.only != "stock":
        sides["ours"] = options.bin.resolve()
    run = Run(sides, options.runs, options.scale, options.seed, options.scratch.resolve())
    print(f"--seed {run.seed}")
    print_row("", "stock, or N", "Saltern", "ratio", "target", "")
    failed = False
    for name in options.names or SUITES:
        suite, started = SUITES[name], time.monotonic()
        if suite.ours_only and "ours" not in sides:
            continue
        if obstacle := suite.needs_root and root.obstacle():
            print(f"{name}: skipped: {obstacle}")
            continue
        try:
            for row in rows_of(suite, run):
                print_row(*cells(row))
        except SuiteFailed as failure:
            failed = True
            print(f"{name}: FAILED: {failure}", file=sys.stderr)
        print(f"{name}: {time.monotonic() - started:.0f} s\n", flush=True)
    return failed


if __name__ == "__main__":
    sys.exit(main())
