"""Publishes each line of stdin, `FUN | ARG [| OPTIONS]` in YAML, and prints what comes back."""

import json
import re
import sys

import salt.client
import yaml

HIDDEN = {"_stamp", "cmd", "id", "jid", "nonce", "tok", "ts", "tgt", "tgt_type", "missing"}

client = salt.client.LocalClient("/case/config/master")
client.event.connect_pub()


def show(label: str, data: object) -> None:
    print(label, re.sub(r"\d{20}", "JID", json.dumps(data, sort_keys=True)))


def state_results(value: dict) -> list:
    ordered = sorted(value.values(), key=lambda state: state["__run_num__"])
    return [[state["name"], state["result"], state["changes"]] for state in ordered]


for line in sys.stdin:
    function, arguments, *rest = map(yaml.safe_load, line.split(" | "))
    options = {"tgt": "web1", **(rest[0] if rest else {})}
    is_whole = options.pop("whole", False)
    jid = client.run_job(fun=function, arg=arguments, listen=True, **options)["jid"]
    while True:
        event = client.event.get_event(full=True, wait=60)
        tag, data = event["tag"], event["data"]
        if tag == f"salt/job/{jid}/ret/web1":
            break
        if tag.startswith("app/"):
            show(tag, {k: v for k, v in data["data"].items() if not k.startswith("__")})
        elif re.match(r"salt/state_result/|salt/job/\d+/(prog|start)/", tag):
            print(tag.replace(jid, "JID"), sorted(data["data"]))
    if data.get("out") == "highstate":
        data["return"] = state_results(data["return"])
    elif isinstance(data["return"], str):
        data["return"] = data["return"].split("\n")[0]
    whole = {key: value for key, value in data.items() if key not in HIDDEN}
    show(str(function), whole if is_whole else data["return"])
