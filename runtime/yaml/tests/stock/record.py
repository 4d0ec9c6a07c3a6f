"""Fills in what stock Salt makes of each case in this folder: run it with Salt's Python."""

import json
from pathlib import Path

import salt.utils.args
import salt.utils.yaml


def load(case):
    try:
        return repr(salt.utils.yaml.safe_load(case["text"]))
    except Exception:
        return "error"


def dump(case):
    return salt.utils.yaml.safe_dump(salt.utils.yaml.safe_load(case["text"]), **case["options"])


def arguments(case):
    return repr(list(salt.utils.args.parse_input(case["words"], condition=False)))


for run in (load, dump, arguments):
    path = Path(__file__).with_name(f"{run.__name__}.jsonl")
    cases = [json.loads(line) for line in path.read_text().splitlines()]
    path.write_text("".join(json.dumps({**case, "stock": run(case)}) + "\n" for case in cases))
