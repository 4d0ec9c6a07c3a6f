"""Writes seeded pairs of files (`make`), or checks that each state's diff is difflib's (`check`)."""

import difflib
import json
import random
import sys
from pathlib import Path


def pairs():
    chance = random.Random(1)
    for number in range(150):
        words = [f"{word}\n" for word in range(chance.choice([2, 8, 300]))] + ["\n"] * 3
        old = chance.choices(words, k=chance.choice([0, 1, 10, 40, 400]))
        new = list(old)
        for _ in range(chance.randint(1, 6)):
            start = chance.randint(0, len(new))
            new[start : start + chance.randint(0, 4)] = chance.choices(words, k=chance.randint(0, 4))
        if chance.random() < 0.2:
            new.append("no line end")
        yield f"/srv/t/{number}", old, new


if sys.argv[1] == "make":
    states = {}
    for name, old, new in pairs():
        Path(name).write_text("".join(old))
        Path(f"{name}.new").write_text("".join(new))
        states[name] = {"file.managed": [{"source": f"{name}.new"}]}
    Path("salt/pairs.sls").write_text("#!json\n" + json.dumps(states))
else:
    diffs = {state["name"]: state["changes"].get("diff", "") for state in json.load(sys.stdin)["local"].values()}
    print(sum(diffs[name] == "".join(difflib.unified_diff(old, new)) for name, old, new in pairs()), "agree")
