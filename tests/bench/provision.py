"""salt-cloud and salt-masterless against sshd on loopback, in a disposable root."""

import json
import statistics
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from harness.places import TESTS

from .fleet import fleet_of
from .minion import as_yaml
from .rows import bound, compare
from .ssh import LOGIN, medians, timed
from .workloads import expect


def list_providers(sides: dict[str, Path], runs: int) -> None:
    """The one job that both sides can do with no network and no minion."""
    folder = Path("/tmp/listing")
    folder.mkdir()
    for name in ("master", "cloud"):
        (folder / name).write_text(as_yaml({"root_dir": str(folder)}))
    (folder / "cloud.providers").write_text(as_yaml({"lab": {"driver": "saltify"}}))

    def ask(commands: Path) -> float:
        flags = ["-c", folder, "--out=json", "--list-providers"]
        milliseconds, printed = timed(commands / "salt-cloud", *flags)
        expect("the providers", json.loads(printed), {"lab": {"saltify": {}}})
        return milliseconds

    works: dict[str, Callable[[], float]] = {
        side: partial(ask, commands) for side, commands in sides.items()
    }
    compare("salt-cloud-list", medians(works, runs), "ms", 20)


def masterless(commands: Path, runs: int) -> None:
    """The first run also sends the program."""
    tree = Path("/tmp/tree")
    tree.mkdir()
    (tree / "top.sls").write_text("base: {'*': [site]}\n")
    (tree / "site.sls").write_text(as_yaml({"site": "test.nop"}))
    flags = ["--host", LOGIN["host"], "--private-key", LOGIN["priv"], "--local-state-tree", tree]
    times = [timed(commands / "salt-masterless", *flags)[0] for _ in range(runs + 1)]
    bound("salt-masterless-first", times[0], "ms")
    bound("salt-masterless-again", statistics.median(times[1:]), "ms")


def saltify(commands: Path) -> None:
    """From the command to the minion's answer, on a host that has the program."""
    with fleet_of(commands) as fleet:
        fleet.start_master()
        fleet.wait_until_up()
        folder = fleet.folder / "master"
        provider = {"driver": "saltify", "minion": {"master": LOGIN["host"]}}
        profile = {"provider": "lab", "ssh_host": LOGIN["host"], "key_filename": LOGIN["priv"]}
        (folder / "cloud.providers").write_text(as_yaml({"lab": provider}))
        (folder / "cloud.profiles").write_text(as_yaml({"host": profile}))
        for name, flags in [("create", ["-p", "host"]), ("destroy", ["-y", "-d"])]:
            milliseconds = timed(commands / "salt-cloud", "-c", folder, *flags, "one")[0]
            bound(f"salt-cloud-{name}", milliseconds, "ms")


def provision(sides: dict[str, Path], runs: int) -> None:
    list_providers(sides, runs)
    if "ours" in sides:
        timed(sys.executable, TESTS / "bin/sshlab.py", "up")
        masterless(sides["ours"], runs)
        saltify(sides["ours"])
