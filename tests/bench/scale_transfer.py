"""Large things between a master and one minion: files, folders, a pillar and a return."""

import filecmp
import json
from functools import partial
from pathlib import Path
from random import Random

from .minion import as_yaml
from .scale_lab import CONSTANT, MINION, Figures, Lab, expect_states, tenfold
from .suite import Run
from .workloads import expect

MEGABYTE = 10**6


def write_large(path: Path, megabytes: int, chance: Random) -> None:
    """No two megabytes are alike, so pieces that change places are seen."""
    block = chance.randbytes(MEGABYTE - 8)
    with path.open("wb") as file:
        file.writelines(number.to_bytes(8) + block for number in range(megabytes))


def expect_copy(source: Path, copy: Path) -> None:
    expect(f"{copy} equals its source", filecmp.cmp(source, copy, shallow=False), True)


def large_file(chance: Random, lab: Lab, megabytes: int) -> Figures:
    source, copy = lab.folder / "salt/large", lab.folder / "copy"
    write_large(source, megabytes, chance)
    lab.start_pair()
    done = lab.watch(lab.on_master("salt-cp", "--out=json", MINION, source, copy))
    figures = lab.costs("salt-cp", done, CONSTANT)
    expect_copy(source, copy)
    copy.unlink()
    for name, changed in (("file.managed", 1), ("unchanged", 0)):
        done, states = lab.job("state.single", "file.managed", str(copy), "source=salt://large")
        figures |= lab.costs(name, done, CONSTANT)
        expect_states(states, 1, changed)
    expect_copy(source, copy)
    return figures


def large_root(chance: Random, lab: Lab, count: int) -> Figures:
    """A tenth of the root is the source of a `file.recurse`."""
    tree = [f"tree/d{n // 100}/f{n}" for n in range(count // 10)]
    rest = [f"rest/d{n // 100}/f{n}" for n in range(count - len(tree))]
    texts = {path: chance.randbytes(chance.randrange(10, 500)).hex() for path in tree}
    lab.write({f"salt/{path}": texts.get(path, "") for path in tree + rest})
    copy = lab.folder / "copy"
    lab.write({"salt/small.sls": "small: test.nop"})
    lab.start_pair()

    done, states = lab.job("state.apply", "small")
    expect_states(states, 1, 0)
    figures = lab.costs("one small SLS", done, CONSTANT)
    done, listed = lab.job("cp.list_master")
    figures |= lab.costs("cp.list_master", done)
    expect("the listing", [path for path in listed if "/" in path], sorted(tree + rest))
    for name, changed in (("file.recurse of a tenth", 1), ("unchanged", 0)):
        done, states = lab.job("state.single", "file.recurse", f"{copy}/tree", "source=salt://tree")
        figures |= lab.costs(name, done)
        expect_states(states, 1, changed)
    expect("the copies", [(copy / path).read_text() for path in tree], [*texts.values()])
    return figures


def large_pillar(chance: Random, lab: Lab, kilobytes: int) -> Figures:
    lab.start_pair()
    # Each takes 250 bytes.
    users = {
        f"user{n:06}": {"uid": 100000 + n, "groups": ["staff"], "key": chance.randbytes(94).hex()}
        for n in range(4 * kilobytes)
    }
    lab.write({"pillar/data.sls": as_yaml({"users": users}), "salt/small.sls": "small: test.nop"})
    figures = lab.costs("refresh", lab.job("saltutil.refresh_pillar")[0])
    done, found = lab.job("pillar.get", "users", "unmask=True")
    figures |= lab.costs("pillar.get of all", done)
    expect("the pillar", found, users)
    done, states = lab.job("state.apply", "small")
    expect_states(states, 1, 0)
    return figures | lab.costs("one small SLS", done)


def large_output(chance: Random, lab: Lab, megabytes: int) -> Figures:
    line = chance.randbytes(45).hex()
    text = "\n".join(f"{n:08} {line}" for n in range(megabytes * MEGABYTE // 100))
    lab.write({"output": text})
    lab.start_pair()
    done, returned = lab.job("cmd.run", f"cat {lab.folder}/output")
    figures = lab.costs("cmd.run", done)
    expect("the output is whole", returned == text, True)
    (jid,) = lab.runner("jobs.list_jobs", "search_function=cmd.run")[1]
    done = lab.watch(lab.on_master("salt-run", "--out=json", "jobs.lookup_jid", jid))
    expect("the stored output is whole", json.loads(done.printed) == {MINION: text}, True)
    return figures | lab.costs("jobs.lookup_jid", done)


def large_files(run: Run) -> None:
    tenfold(run, "{} MB file", 2000, partial(large_file, run.chance("file")))
    tenfold(run, "master's {} files", 100_000, partial(large_root, run.chance("root")))


def large_values(run: Run) -> None:
    tenfold(run, "master's {} kB pillar", 10_000, partial(large_pillar, run.chance("pillar")))
    tenfold(run, "{} MB return", 100, partial(large_output, run.chance("output")))
