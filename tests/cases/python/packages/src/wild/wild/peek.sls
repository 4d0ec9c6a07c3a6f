#!py
def run():
    return {"peek": {"test.nop": [{"name": open(pillar["path"]).read().strip()}]}}
