"""Times Saltern beside stock Salt. A wrong answer is an error; a missed target is only shown."""

import argparse
import random
import sys
import time
from functools import partial
from pathlib import Path

from harness import root
from harness.places import REPO, TARGET, stock_commands

from . import chart, formulas, results, table
from .runner import SuiteFailed, rows_of
from .suite import Run, Suite
from .suites import SUITES

CHART = REPO / "docs/performance.svg"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./x bench", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="SUITE", help=f"all by default: {', '.join(SUITES)}")
    add("--skip", action="append", default=[], metavar="SUITE", help="leave this one out")
    add("--runs", type=int, default=5, help="timed runs of each side")
    add("--only", choices=["ours", "stock"], help="time one side")
    add("--bin", type=Path, default=TARGET / "release", help="Saltern's commands; builds nothing")
    add("--scale", type=float, default=1, metavar="FRACTION", help="shrink the inputs, to check")
    add("--seed", type=int, default=random.randrange(10**6), help="make an earlier run's inputs")
    add("--scratch", type=Path, default=Path("/var/tmp"), metavar="DIR", help="for large files")
    add(
        "--formula",
        nargs=3,
        metavar=("DIR", "SLS", "PILLAR"),
        help="compile SLS from a checkout, in a disposable root; PILLAR is a file, or - for none",
    )
    add("--save", type=Path, metavar="FILE", help="merge the results into this JSON file")
    add("--markdown", type=Path, metavar="FILE", help="run nothing; print a saved file's tables")
    add("--chart", type=Path, metavar="FILE", help=f"run nothing; draw it as docs/{CHART.name}")
    options = parser.parse_args()
    if unknown := [name for name in options.names + options.skip if name not in SUITES]:
        parser.error(f"no suite is named {unknown[0]!r}; there are {', '.join(SUITES)}")
    if options.runs < 1 or options.scale <= 0:
        parser.error("--runs and --scale must be above 0")
    return options


def chosen_suites(options: argparse.Namespace) -> dict[str, Suite]:
    names = options.names or ([] if options.formula else SUITES)
    suites = {name: SUITES[name] for name in names if name not in options.skip}
    if options.formula:
        folder, sls, pillar = options.formula
        given = {"formula": Path(folder)} | ({} if pillar == "-" else {"pillar": Path(pillar)})
        suites["formula"] = Suite(partial(formulas.checkout, sls), given=given)
    return {name: it for name, it in suites.items() if not it.ours_only or options.only != "stock"}


def carry_out(name: str, suite: Suite, run: Run) -> results.Result:
    flags = f"--runs {run.runs} --seed {run.seed}"
    result = results.Result(flags if run.scale == 1 else f"{flags} --scale {run.scale}")
    started = time.monotonic()
    try:
        for row in rows_of(suite, run):
            table.print_row(row)
            result.rows.append(row)
    except SuiteFailed as failure:
        result.failure = str(failure)
        print(f"{name} FAILED: {failure}", file=sys.stderr)
    result.seconds = time.monotonic() - started
    print(f"{name} took {result.seconds:.0f} s\n", flush=True)
    return result


def measure(options: argparse.Namespace) -> None:
    sides = {} if options.only == "ours" else {"stock": stock_commands()}
    if options.only != "stock":
        sides["ours"] = options.bin.resolve()
    run = Run(sides, options.runs, options.scale, options.seed, options.scratch.resolve())
    print(f"The inputs come from --seed {run.seed}.")
    table.print_cells(table.HEADING)
    failed, obstacle = [], root.obstacle()
    for name, suite in chosen_suites(options).items():
        if suite.needs_root and obstacle:
            print(f"{name} is skipped: {obstacle}")
            continue
        result = carry_out(name, suite, run)
        failed += [name] if result.failure else []
        if options.save:
            results.save(options.save, name, result)
    if failed:
        sys.exit(f"bench: failed: {', '.join(failed)}")


def load_in_order(path: Path) -> dict[str, results.Result]:
    """The order of the suites, whenever each was run."""
    saved = results.load(path)
    return {name: saved[name] for name in [*SUITES, *saved] if name in saved}


def main() -> None:
    options = parse_arguments()
    if options.markdown:
        print(table.markdown(load_in_order(options.markdown)), end="")
    if options.chart:
        rows = [row for result in load_in_order(options.chart).values() for row in result.rows]
        CHART.write_text(chart.draw(rows), encoding="utf-8")
    if not (options.markdown or options.chart):
        measure(options)


if __name__ == "__main__":
    try:
        main()
    except (OSError, ValueError) as failure:
        sys.exit(f"bench: {failure}")
