"""Runs one trial, inside a case's disposable root."""

import argparse
import random
import sys
from collections.abc import Callable
from pathlib import Path

from . import commands, daemons, network, sabotage, soak
from .stage import CASE, Broken, Trial

# The longest first, so that a full run ends soonest.
TRIALS: dict[str, Callable[[Trial], None]] = {
    "soak": soak.soak,
    "kill-first-start": daemons.kill_first_start,
    "kill-spm": commands.kill_spm,
    "network": network.cut,
    "kill-master": daemons.kill_master,
    "kill-minion": daemons.kill_minion,
    "kill-call": commands.kill_call,
    "syndic": soak.flood_syndic,
    "sabotage": sabotage.sabotage,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="trial", description=__doc__)
    parser.add_argument("name", choices=TRIALS)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--verbose", action="store_true", help="also print counts and figures")
    options = parser.parse_args()
    if Path.cwd() != CASE:
        sys.exit("a trial runs only in a case\nhint: use ./x faults, or tests/run faults")
    trial = Trial(random.Random(options.seed), options.rounds, options.verbose)
    try:
        TRIALS[options.name](trial)
    except Broken as broken:
        logs = sorted([*CASE.glob("*/output"), *CASE.glob("*/var/log/salt/*")])
        tails = (f"== {log}\n{log.read_text(errors='replace')[-1200:]}" for log in logs)
        sys.exit("\n".join([f"round {trial.round} of seed {options.seed}: {broken}", *tails]))


if __name__ == "__main__":
    main()
