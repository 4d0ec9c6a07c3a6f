#!/usr/bin/env python3
"""Condenses one minion's state results with `--out=json`, on stdin, to stable lines."""

import argparse
import json
import sys
from typing import Any


def without_pids(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: without_pids(item) for key, item in value.items() if key != "pid"}
    return value


def describe(tag: str, state: dict[str, Any], options: argparse.Namespace) -> str:
    module, state_id, name, function = tag.split("_|-")
    line = f"{state_id}: {module}.{function}"
    if options.names:
        line += f" {name}"
    line += f" {json.dumps(state['result'])}"
    if changes := without_pids(state["changes"]):
        shown = json.dumps(changes, sort_keys=True, ensure_ascii=False)
        line += " changed" if options.brief else f" {shown}"
    if options.comments:
        line += "".join(f"\n  {text}".rstrip() for text in str(state["comment"]).splitlines())
    return line


def main() -> None:
    parser = argparse.ArgumentParser(prog="states", description=__doc__)
    parser.add_argument("-c", "--comments", action="store_true", help="show comments")
    parser.add_argument("-n", "--names", action="store_true", help="show names")
    parser.add_argument("-b", "--brief", action="store_true", help="say only whether it changed")
    parser.add_argument("-s", "--sort", action="store_true", help="sort by ID, not by run order")
    options = parser.parse_args()

    text = sys.stdin.read()
    try:
        (results,) = json.loads(text).values()
    except (ValueError, AttributeError):
        sys.exit(f"states: not one minion's output with --out=json: {text!r}")
    if not isinstance(results, dict):
        for error in results if isinstance(results, list) else [results]:
            print(f"error: {error}")
        return
    in_order = sorted(results.items(), key=lambda item: item[1]["__run_num__"])
    lines = [describe(tag, state, options) for tag, state in in_order]
    for line in sorted(lines) if options.sort else lines:
        print(line)


if __name__ == "__main__":
    main()
