"""Fills in what stock Salt prints for each case in this folder: run it with Salt's Python."""

import json
from pathlib import Path

import salt.config
import salt.output
import salt.utils.yaml

folder = Path(__file__).parent
returns = (folder / "returns.yaml").read_text()
cases = [json.loads(line) for line in (folder / "cases.jsonl").read_text().splitlines()]
for case in cases:
    opts = {**salt.config.DEFAULT_MINION_OPTS, "color": False, **case["opts"]}
    value = salt.utils.yaml.safe_load(returns)[case["return"]]
    retcode = opts.get("retcode", 0)
    case["stock"] = salt.output.out_format({"local": value}, case["out"], opts, _retcode=retcode)
(folder / "cases.jsonl").write_text("".join(json.dumps(case) + "\n" for case in cases))
