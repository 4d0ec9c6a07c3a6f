"""Writes what stock Salt does with each of cases/NAME.yaml to cases/NAME.stock.

Run it with the Python that has Salt 3008.2. The state modules here mirror those in support/mod.rs.
"""

import sys
import tempfile
from pathlib import Path

import salt.client
import salt.config
import yaml

PLAIN = """
def run(name, result=True, changes=False, say="ran", cwd=None):
    held_back = changes and result and __opts__["test"]
    return {"name": name, "result": None if held_back else result, "comment": str(say),
            "changes": {"made": "something"} if changes else {}}
"""
FAKE = (
    PLAIN
    + """
def mod_watch(name, sfun, **kwargs):
    return run(name, changes=True, say=f"reacted to {sfun}")
"""
)


def errors(answer):
    return isinstance(answer, list) and any(isinstance(item, str) for item in answer)


def observe(case, folder):
    for path, data in case["files"].items():
        saltenv, _, path = path.rpartition(":")
        file = folder / (saltenv or "base") / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(data if isinstance(data, str) else yaml.safe_dump(data, sort_keys=False))
    (folder / "states").mkdir()
    (folder / "states/plain.py").write_text(PLAIN)
    (folder / "states/fake.py").write_text(FAKE)
    (folder / "minion").write_text(
        yaml.safe_dump(
            {
                "id": "minion",
                "file_client": "local",
                "root_dir": str(folder / "root"),
                "enable_fqdns_grains": False,
                "states_dirs": [str(folder / "states")],
                "file_roots": {name: [str(folder / name)] for name in ("base", "dev")},
                "pillar_roots": {},
                "failhard": case.get("failhard", False),
            }
        )
    )
    call = salt.client.Caller(mopts=salt.config.minion_config(str(folder / "minion"))).cmd
    wanted = case.get("apply", "main")

    chunks = call("state.show_low_sls", wanted)
    yield "listed: " + (
        "error" if errors(chunks) else " ".join(f"{c['name']}@{c['order']}" for c in chunks)
    )
    results = call("state.apply", wanted, test=case.get("test", False))
    if errors(results):
        yield "error"
        return
    for tag, state in sorted(results.items(), key=lambda item: item[1]["__run_num__"]):
        comment = state["comment"]
        if comment.startswith("One or more requisite failed: "):  # listed from a set
            start, names = comment.split(": ")
            comment = f"{start}: {', '.join(sorted(names.split(', ')))}"
        changed = " changed" if state["changes"] else ""
        name = tag.replace("_|-", "/")
        yield f"{state['__run_num__']} {name} {state['result']}{changed} {comment!r}"


for path in map(Path, sys.argv[1:] or Path(__file__).parent.glob("cases/*.yaml")):
    sections = []
    for name, case in yaml.safe_load(path.read_text()).items():
        with tempfile.TemporaryDirectory() as folder:
            sections.append(
                "".join(
                    f"{line.rstrip()}\n" for line in [f"# {name}", *observe(case, Path(folder))]
                )
            )
    path.with_suffix(".stock").write_text("\n".join(sections))
