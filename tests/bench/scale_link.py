"""A minion that is 100 ms from its master. Times are whole commands, counted in round trips."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from .rows import bound, compare, growth
from .scale_lab import CONSTANT, MINION, Lab, expect_states, lab_of
from .scale_relay import BYTES_A_SECOND, FAR_ADDRESS, ROUND_TRIP_SECONDS, relay
from .scale_transfer import MEGABYTE, expect_copy, write_large
from .suite import Run
from .workloads import expect

FORMULA = """\
{% from 'lib/map.jinja' import target %}
include: [.config]
{{ target }}/NAME/static:
  file.managed: [source: 'salt://NAME/files/static.conf', makedirs: true]
"""
CONFIG = """\
{% from 'lib/map.jinja' import target %}
{{ target }}/NAME/rendered:
  file.managed: [source: 'salt://NAME/files/app.conf.jinja', template: jinja, makedirs: true]
"""
TREE = """\
{% from 'lib/map.jinja' import target %}
{{ target }}/tree:
  file.recurse: [source: 'salt://tree/files']
"""


@contextmanager
def far_lab(run: Run, side: str = "ours") -> Iterator[Lab]:
    with lab_of(run, side) as lab:
        lab.master_address = FAR_ADDRESS
        yield lab


def write_formulas(lab: Lab, names: list[str], word: str) -> None:
    lab.write(
        {
            "salt/top.sls": f"base: {{'*': [{', '.join(names)}, tree]}}",
            "salt/lib/map.jinja": "{% set target = pillar.target %}",
            "salt/tree/init.sls": TREE,
        }
    )
    for name in names:
        lab.write(
            {
                f"salt/{name}/init.sls": FORMULA.replace("NAME", name),
                f"salt/{name}/config.sls": CONFIG.replace("NAME", name),
                f"salt/{name}/files/static.conf": f"{name} {word}",
                f"salt/{name}/files/app.conf.jinja": f"{name} {{{{ grains.id }}}}",
                f"salt/tree/files/{name}/page": f"{word} {name}",
            }
        )


def highstates(run: Run, side: str, formulas: int) -> dict[str, float]:
    names = [f"app{number}" for number in range(formulas)]
    word, states, trips = run.chance("link").randbytes(8).hex(), 2 * formulas + 1, {}
    with far_lab(run, side) as lab:
        write_formulas(lab, names, word)
        lab.start_pair()
        commands = {"salt": lab.salt_command(MINION, "state.apply")}
        # Each of stock Salt's runs takes many seconds.
        if side == "ours":
            commands["salt-call"] = lab.on_minion("state.apply")
        for way, command in commands.items():
            for folder in ("target", f"{MINION}/var/cache/salt/minion/sources"):
                shutil.rmtree(lab.folder / folder, ignore_errors=True)
            for name, changed in (("first contact", states), ("unchanged", 0)):
                done = lab.watch(command)
                (returned,) = done.returns.values()
                expect_states(returned, states, changed)
                trips[f"{way}, {name}"] = done.milliseconds / 1000 / ROUND_TRIP_SECONDS
            files = [f"{names[-1]}/static", f"{names[-1]}/rendered", f"tree/{names[-1]}/page"]
            texts = [(lab.folder / "target" / file).read_text().strip() for file in files]
            expect(
                "the files",
                texts,
                [f"{names[-1]} {word}", f"{names[-1]} one", f"{word} {names[-1]}"],
            )
    return trips


def download(run: Run) -> None:
    megabytes = run.size(400)
    with far_lab(run) as lab:
        source, copy = lab.folder / "salt/large", lab.folder / "copy"
        write_large(source, megabytes, run.chance("download"))
        lab.start_pair()
        done, states = lab.job("state.single", "file.managed", str(copy), "source=salt://large")
        expect_states(states, 1, 1)
        expect_copy(source, copy)
        name = f"100 ms away: {megabytes:,} MB file"
        bound(f"{name}: the link alone", megabytes * MEGABYTE / BYTES_A_SECOND * 1000, "ms")
        for row, figure in lab.costs(name, done).items():
            bound(row, figure.value, figure.unit)


def long_link(run: Run) -> None:
    for port in (4505, 4506):
        relay(port)
    tenth = run.size(2)
    # Stock Salt would take minutes at the full size.
    small = {side: highstates(run, side, tenth) for side in run.sides}
    title = f"100 ms away: {2 * tenth} SLS files"
    for name in small.get("stock", {}):
        compare(f"{title}: {name}", {side: small[side][name] for side in run.sides}, "trips")
    if "ours" in run.sides:
        for name, large in highstates(run, "ours", 10 * tenth).items():
            growth(f"{title}: {name}", small["ours"][name], large, "trips", CONSTANT)
        download(run)
