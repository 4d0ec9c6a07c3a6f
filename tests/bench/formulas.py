"""Compiles a formula: one generated in the community's style, or someone's checkout."""

import shutil
from random import Random
from typing import Any

from . import words
from .minion import Minion, as_yaml, new_minions
from .suite import Run
from .timing import Case, Job, command, race
from .workloads import INPUTS, expect

TARGET = 20
COMPONENTS = 30


def generated(minion: Minion, sites: int, chance: Random) -> Job:
    """Every component imports map.jinja, and has an uneven share of the sites."""
    formula = minion.states / "shop"
    shutil.copytree(INPUTS / "shop", formula)
    names, user = words.names(chance, COMPONENTS), words.word(chance)
    for name in names:
        shutil.copy(formula / "component.sls", formula / f"{name}.sls")
    (formula / "init.sls").write_text("include:\n" + "".join(f"  - .{n}\n" for n in names))
    defaults = {n: {"mode": "0644", "settings": {"log": f"/var/log/{n}"}} for n in names}
    with (formula / "defaults.yaml").open("a") as file:
        file.write(as_yaml({"components": defaults}, "  "))
    shares: dict[str, dict[str, dict[str, str]]] = {name: {} for name in names}
    for site in words.names(chance, sites):
        keys = words.names(chance, chance.randint(4, 12))
        shares[chance.choice(names)][site] = {key: words.phrase(chance, 3) for key in keys}
    components = {name: {"sites": share} for name, share in shares.items()}
    minion.set_pillar(as_yaml({"shop": {"user": user, "components": components}}))

    def check(answer: Any) -> None:
        chunks = {chunk["__id__"]: chunk for chunk in answer["local"]}
        expect("the number of states", len(answer["local"]), 1 + 2 * COMPONENTS + sites)
        for name, share in shares.items():
            for site, settings in share.items():
                switches = ("bench", "linux", "default")
                expected = {
                    "name": f"/etc/shop/{name}/{site}.conf",
                    "user": user,
                    "group": "shop",
                    "mode": "0644",
                    "source": [f"salt://shop/files/{switch}/{name}.conf" for switch in switches],
                    "context": {"log": f"/var/log/{name}", **settings},
                }
                chunk = chunks[f"shop-{name}-{site}"]
                expect(f"{name}, {site}", {key: chunk.get(key) for key in expected}, expected)

    return command(minion.salt_call("state.show_low_sls", "shop"), check)


def checkout(sls: str, run: Run) -> None:
    """Of `formula` and `pillar` in the scratch folder. The first answer, stock's, is right."""
    answers = []

    def check(answer: Any) -> None:
        keys = ("__id__", "state", "fun", "name")
        answers.append([[chunk[key] for key in keys] for chunk in answer["local"]])
        expect("the compiled states", answers[-1], answers[0])

    def make(minion: Minion, _size: int, _chance: Random) -> Job:
        shutil.copytree(run.scratch / "formula", minion.states, symlinks=True, dirs_exist_ok=True)
        if (pillar := run.scratch / "pillar").exists():
            minion.set_pillar(pillar.read_text(encoding="utf-8"))
        return command(minion.salt_call("state.show_low_sls", sls), check)

    name = f"salt-call: compile the formula {sls}"
    race(run, [Case(name, make, target=TARGET)], new_minions(run))
