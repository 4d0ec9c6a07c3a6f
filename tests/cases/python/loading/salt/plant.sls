#!py
def run():
    states = {f"{__sls__}-{port}": {"tally.reached": [{"total": port}]} for port in __pillar__["ports"]}
    states["/case/out"] = {
        "file.managed": [{"source": "salt://conf.py"}, {"template": "py"}, {"context": {"a": 1}}]
    }
    return states
