"""salt-cloud and salt-masterless, against sshd on loopback."""

import shutil
from functools import partial
from pathlib import Path
from random import Random

from . import words
from .daemons import ping
from .fleet import fleet_of
from .minion import Minion, as_yaml, new_minions
from .rows import bound
from .sites import Sites
from .ssh import LOGIN, start_sshd
from .suite import Run
from .timing import Case, Job, command, execute, race
from .workloads import INPUTS, empty, expect


def list_providers(place: Minion, count: int, chance: Random) -> Job:
    """The one job that both sides can do with no network and no minion."""
    names = words.names(chance, count)
    for name in ("master", "cloud"):
        (place.folder / name).write_text(as_yaml({"root_dir": str(place.root_dir)}))
    providers = {name: {"driver": "saltify"} for name in names}
    (place.folder / "cloud.providers").write_text(as_yaml(providers))
    call = [place.commands / "salt-cloud", "-c", place.folder, "--out=json", "--list-providers"]
    listed = {name: {"saltify": dict[str, object]()} for name in names}
    return command(call, partial(expect, "the providers", expected=listed))


def masterless(place: Minion, states: int, chance: Random) -> Job:
    sites = Sites(place.folder / "target", states, chance)
    shutil.copytree(INPUTS / "files", place.states, dirs_exist_ok=True)
    (place.states / "top.sls").write_text("base: {'*': [sites]}\n")
    place.set_pillar(sites.pillar())
    (place.folder / "config").write_text("id: bench\n")
    call = [place.commands / "salt-masterless", "--host", LOGIN["host"]]
    call += ["--private-key", LOGIN["priv"], "--minion-config-file", place.folder / "config"]
    call += ["--local-state-tree", place.states, "--local-pillar-roots", place.pillar]
    return command(call, lambda _: sites.check_files(), lambda: empty(sites.target), str)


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
        for name, flags, minions in [("create", ["-p", "host"], 1), ("destroy", ["-y", "-d"], 0)]:
            milliseconds = execute(*fleet.on_master("salt-cloud", *flags, "one"))[0]
            ping(fleet, minions)
            bound(f"salt-cloud: {name} a saltify machine", milliseconds, "ms")


def provision(run: Run) -> None:
    places = new_minions(run)
    race(run, [Case("salt-cloud: list {} providers", list_providers, 10, 20)], places)
    if "ours" in run.sides:
        start_sshd()
        first = masterless(places("ours"), 1, run.chance("first"))()
        bound("salt-masterless: first run, with install", first, "ms")
        race(
            run, [Case("salt-masterless: {} file states", masterless, 100)], places, sides=["ours"]
        )
        # salt-masterless left its config, and salt-cloud brings its own.
        Path("/etc/salt/minion").unlink()
        saltify(run.ours)
