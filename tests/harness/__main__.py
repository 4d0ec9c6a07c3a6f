"""Runs the end-to-end cases with Saltern and with stock Salt."""

import argparse
import os
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from . import layer, root
from .case import Case, name_of, select
from .judge import Judge, Side
from .places import TARGET, stock_commands
from .transcript import CaseError

IN_CI = os.environ.get("CI") == "true"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tests/run", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="AREA, AREA/NAME or part of one")
    side = parser.add_mutually_exclusive_group()
    side.add_argument("--ours", action="store_true", help="run only Saltern")
    side.add_argument("--stock", action="store_true", help="run only stock Salt")
    parser.add_argument("--record", action="store_true", help="write output into the transcripts")
    parser.add_argument("--no-cache", action="store_true", help="rerun what stock has passed")
    parser.add_argument("--bin", type=Path, default=TARGET / "debug", help="Saltern's commands")
    parser.add_argument("--jobs", type=int, default=3, help="cases to run at a time")
    options = parser.parse_args()
    if options.record and not options.names:
        parser.error("--record needs the names of the cases to rewrite")
    for name in options.names:
        if not select(name):
            parser.error(f"no case matches {name!r}")
    return options


def run_case(folder: Path, judge: Judge, record: bool, obstacle: str | None) -> tuple[str, str]:
    """The case's outcome, and the text that follows its name."""
    started = time.monotonic()
    try:
        case = Case.load(folder)
        if not judge.sides(case):
            return "ours-only", ""
        if layer.is_needed(case) and not layer.is_possible():
            obstacle = obstacle or "it needs Debian packages"
        if obstacle:
            return "FAILED" if IN_CI else "skipped", f": {obstacle}"
        (judge.record if record else judge.check)(case)
    except (CaseError, root.RootError) as error:
        return "FAILED", f"\n{error}\n"
    return "recorded" if record else "passed", f" ({time.monotonic() - started:.1f} s)"


def main() -> int:
    options = parse_arguments()
    folders = sorted({folder for name in options.names or [""] for folder in select(name)})
    commands: dict[Side, Path] = {}
    if not options.ours:
        commands["stock"] = stock_commands()
    if not options.stock:
        commands["ours"] = options.bin.resolve()
        if not (options.bin / "salt-call").exists():
            sys.exit(f"{options.bin} has no salt-call\nhint: ./x cargo build --workspace --bins")
    judge = Judge(commands, trust_cache=not options.no_cache)
    obstacle = root.obstacle()

    outcomes: dict[str, str] = {}
    pool = ThreadPoolExecutor(options.jobs)
    try:
        runs = {pool.submit(run_case, f, judge, options.record, obstacle): f for f in folders}
        for run in as_completed(runs):
            name, (outcome, detail) = name_of(runs[run]), run.result()
            outcomes[name] = outcome
            print(f"{outcome:9} {name}{detail}", flush=True)
    finally:
        pool.shutdown(cancel_futures=True)

    print(", ".join(f"{n} {outcome}" for outcome, n in Counter(outcomes.values()).items()))
    failed = sorted(name for name, outcome in outcomes.items() if outcome == "FAILED")
    if failed:
        print("to run those again: tests/run", *failed)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
