"""Publishes each line of stdin, `FUN | ARG [| OPTIONS]` in YAML, and prints what comes back."""

import json
import re
import sys

import salt.client
import yaml

HIDDEN = {"_stamp", "cmd", "id", "jid", "nonce", "tok", "ts", "tgt", "tgt_type", "missing"}

client = salt.client.LocalClient("/case/config/master")
client.event.connect_pub()


def shown(label: str, data: object) -> str:
    return label + " " + re.sub(r"\d{20}", "JID", json.dumps(data, sort_keys=True))


def state_results(value: dict) -> list:
    ordered = sorted(value.values(), key=lambda state: state["__run_num__"])
    return [[state["name"], state["result"], state["changes"]] for state in ordered]


for line in sys.stdin:
    function, arguments, *rest = map(yaml.safe_load, line.split(" | "))
    options = {"tgt": "web1", **(rest[0] if rest else {})}
    is_whole = options.pop("whole", False)
    # Events may overtake each other, and the return.
    awaited = options.pop("events", 0)
    jid = client.run_job(fun=function, arg=arguments, listen=True, **options)["jid"]
    data, events = None, []
    while data is None or len(events) < awaited:
        event = client.event.get_event(full=True, wait=60)
        tag = event["tag"]
        if tag == f"salt/job/{jid}/ret/web1":
            data = event["data"]
        elif tag.startswith("app/"):
            sent = {k: v for k, v in event["data"]["data"].items() if not k.startswith("__")}
            events.append(shown(tag, sent))
        elif re.match(r"salt/state_result/|salt/job/\d+/(prog|start)/", tag):
            events.append(f"{tag.replace(jid, 'JID')} {sorted(event['data']['data'])}")
    for text in sorted(events):
        print(text)
    if data.get("out") == "highstate":
        data["return"] = state_results(data["return"])
    elif isinstance(data["return"], str):
        data["return"] = data["return"].split("\n")[0]
    whole = {key: value for key, value in data.items() if key not in HIDDEN}
    print(shown(str(function), whole if is_whole else data["return"]))
