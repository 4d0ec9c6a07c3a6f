"""Times Saltern beside stock Salt. A wrong answer is an error; a missed target is only shown."""

import argparse
import json
import shlex
import shutil
import statistics
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from harness import layer, root
from harness.places import TARGET, TESTS, cache, stock_commands

from . import api, daemons, provision, reactor, snmp, ssh, syndic
from .languages import OWN_SUITES
from .minion import Minion, WrongAnswer
from .packages import InstallFormulas, Resolve
from .table import print_row
from .workloads import Checkout, Files, GeneratedFormula, Ping, Workload

Medians = dict[str, float]
"""Seconds, by side."""


@dataclass
class Benchmark:
    workload: Workload
    target: int
    """The least ratio of stock's time to ours or, with `baseline`, the most of ours to that."""
    baseline: str | None = None
    in_milliseconds: bool = False
    """The target is the most that ours may take, for a job that stock Salt cannot do."""


BENCHMARKS = {
    "ping": Benchmark(Ping(first=False), 50),
    "first-ping": Benchmark(Ping(first=True), 30),
    "apply-500": Benchmark(Files(500, first=True), 20),
    "noop-500": Benchmark(Files(500, first=False), 40),
    "noop-5000": Benchmark(Files(5000, first=False), 12, baseline="noop-500"),
    "compile": Benchmark(GeneratedFormula(), 20),
    "spm-install": Benchmark(InstallFormulas(), 10),
    "spm-resolve": Benchmark(Resolve(), 200, in_milliseconds=True),
}
SUITES = {
    **daemons.SUITES,
    "api": api.through_api,
    "provision": provision.provision,
    "reactor": reactor.event_to_reaction,
    "snmp": snmp.snmp_devices,
    "ssh": ssh.over_ssh,
    "syndic": syndic.through_a_syndic,
}
PACKAGES = {"provision": ssh.PACKAGES, "snmp": snmp.PACKAGES, "ssh": ssh.PACKAGES}
"""Debian's packages that a suite needs in its root."""
NAMES = [*BENCHMARKS, *SUITES, *OWN_SUITES]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./x bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NAMES))
    parser.add_argument("--runs", type=int, default=9, help="timed runs of each side")
    parser.add_argument("--only", choices=["ours", "stock"], help="time one side")
    parser.add_argument("--bin", type=Path, default=TARGET / "release", help="Saltern's commands")
    parser.add_argument(
        "--formula",
        nargs=3,
        metavar=("DIR", "SLS", "PILLAR"),
        help="compile SLS from a checkout, in a disposable root; PILLAR is a file, or - for none",
    )
    parser.add_argument("--in-root", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in NAMES]:
        parser.error(f"no benchmark is named {unknown[0]!r}; there are {', '.join(NAMES)}")
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    return options


def measure(workload: Workload, sides: dict[str, Path], runs: int) -> Medians:
    """The sides take turns, so that a busy moment costs both. Their first run is not counted."""
    with tempfile.TemporaryDirectory(prefix="saltern-bench-") as scratch:
        minions = {side: Minion(commands, Path(scratch, side)) for side, commands in sides.items()}
        arguments = {side: workload.prepare(minion) for side, minion in minions.items()}
        times: dict[str, list[float]] = {side: [] for side in sides}
        for _ in range(runs + 1):
            for side, minion in minions.items():
                workload.reset(minion)
                try:
                    seconds, answer = workload.run(minion, arguments[side])
                    workload.check(minion, answer)
                except WrongAnswer as error:
                    raise WrongAnswer(f"{side}: {error}") from None
                times[side].append(seconds)
        return {side: statistics.median(seconds[1:]) for side, seconds in times.items()}


def run_in_root(name: str, workload: Workload | None, options: argparse.Namespace) -> str:
    """What this program prints in a disposable root, for work that may change the machine."""
    if obstacle := root.obstacle():
        raise root.RootError(obstacle)
    with root.exchange_folder() as exchange:
        chosen = [name]
        if isinstance(workload, Checkout):
            shutil.copytree(workload.folder, exchange / "formula", symlinks=True)
            if workload.pillar:
                shutil.copy(workload.pillar, exchange / "pillar")
            pillar = str(root.INSIDE / "pillar") if workload.pillar else "-"
            chosen = ["--formula", str(root.INSIDE / "formula"), workload.sls, pillar]
        command = ["env", f"PYTHONPATH={TESTS}", f"SALTERN_CACHE={cache()}", sys.executable]
        command += ["-m", "bench", "--in-root", f"--runs={options.runs}"]
        command += [f"--bin={options.bin.resolve()}"]
        command += [f"--only={options.only}"] if options.only else []
        command += chosen
        packages = layer.with_packages(PACKAGES[name]) if name in PACKAGES else None
        script = f"{shlex.join(command)} >{root.INSIDE}/output"
        root.run(exchange, script, timeout=3600, layer=packages)
        return (exchange / "output").read_text()


def report(name: str, benchmark: Benchmark, results: dict[str, Medians]) -> None:
    own = results[name]
    times = [f"{own[side] * 1000:.1f} ms" if side in own else "-" for side in ("stock", "ours")]
    if benchmark.in_milliseconds:
        met = own["ours"] * 1000 < benchmark.target
        print_row(name, *times, "", f"under {benchmark.target} ms", "met" if met else "MISSED")
        return
    if benchmark.baseline:
        (side,) = own
        ratio = own[side] / results[benchmark.baseline][side]
        target, met = f"at most {benchmark.target}x {benchmark.baseline}", ratio <= benchmark.target
    elif len(own) == 2:
        ratio = own["stock"] / own["ours"]
        target, met = f"{benchmark.target}x faster", ratio >= benchmark.target
    else:
        print_row(name, *times, "", "", "")
        return
    print_row(name, *times, f"{ratio:.1f}x", target, "met" if met else "MISSED")


def main() -> None:
    options = parse_arguments()
    sides = {} if options.only == "ours" else {"stock": stock_commands()}
    if options.only != "stock":
        sides["ours"] = options.bin.resolve()

    names = set(options.names or ([] if options.formula else NAMES))
    suites = [name for name in SUITES if name in names]
    names |= {BENCHMARKS[name].baseline for name in names if name in BENCHMARKS}
    chosen = {name: benchmark for name, benchmark in BENCHMARKS.items() if name in names}
    if options.formula:
        folder, sls, pillar = options.formula
        checkout = Checkout(Path(folder), sls, None if pillar == "-" else Path(pillar))
        chosen["formula"] = Benchmark(checkout, BENCHMARKS["compile"].target)
    if options.in_root and suites:
        SUITES[suites[0]](sides, options.runs)
        return
    if options.in_root:
        (benchmark,) = chosen.values()
        json.dump(measure(benchmark.workload, sides, options.runs), sys.stdout)
        return

    print_row("median", "stock Salt", "Saltern", "ratio", "target", "")
    results: dict[str, Medians] = {}
    for name, benchmark in chosen.items():
        needs_root = benchmark.workload.needs_root
        if (benchmark.in_milliseconds and "ours" not in sides) or (needs_root and root.obstacle()):
            print_row(name, "-", "-", "", "skipped", "")
            continue
        if needs_root or isinstance(benchmark.workload, Checkout):
            results[name] = json.loads(run_in_root(name, benchmark.workload, options))
        else:
            alone = options.only or "ours"
            is_alone = benchmark.baseline or benchmark.in_milliseconds
            timed = {alone: sides[alone]} if is_alone else sides
            results[name] = measure(benchmark.workload, timed, options.runs)
        report(name, benchmark, results)
    for name in suites:
        if root.obstacle():
            print_row(name, "-", "-", "", "skipped", "")
        else:
            print(run_in_root(name, None, options), end="", flush=True)
    for name, suite in OWN_SUITES.items():
        if name in names and "ours" in sides:
            suite(sides["ours"], options.runs)


if __name__ == "__main__":
    try:
        main()
    except (WrongAnswer, root.RootError, OSError) as failure:
        sys.exit(f"bench: {failure}")
