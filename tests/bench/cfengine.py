"""Saltern beside CFEngine, the native agent. Both keep everything in the root's memory."""

import json
import shutil
from functools import partial
from pathlib import Path
from typing import Any

from . import call, words
from .minion import Minion
from .rows import compare
from .suite import Run
from .timing import Job, command, execute, medians
from .workloads import INPUTS, empty, expect

PACKAGES = ["cfengine3"]
TARGET = 2
POLICY = Path("/var/lib/cfengine3/inputs")
# Without -K, a promise that was kept within the last minute is skipped.
AGENT = ["cf-agent", "-K"]
# Both spell out each file: CFEngine's loops over data take longer, and grow faster than the data.
BUNDLE = """\
body perms for_group { mode => "0640"; rxdirs => "false"; }
bundle agent main {
  files:
%s}
"""
PROMISE = """\
    "{path}"
      create => "true",
      edit_template => "/var/lib/cfengine3/inputs/worker.mustache",
      template_method => "mustache",
      template_data => '{data}',
      perms => for_group;
"""
STATE = """\
{path}:
  file.managed:
    - source: salt://worker.jinja
    - template: jinja
    - context: {data}
    - mode: '0640'
"""


def install_policy(text: str) -> None:
    """In the default folder, where cf-promises validates a policy once and not on each run."""
    (POLICY / "promises.cf").write_text(text)
    for _ in range(100):
        # Its stamp counts in seconds, so this may take a few runs.
        if "Policy is already validated" in execute(*AGENT, "--verbose")[1]:
            return
    expect("whether the policy stays validated", False, True)


def starts(run: Run, minion: Minion) -> dict[str, Job]:
    install_policy('bundle agent main { reports: "pong"; }\n')
    pong = command(AGENT, partial(expect, "the report", expected="R: pong\n"), parse=str)
    return {"CFEngine": pong, "ours": call.ping(minion, 0, run.chance("ping"))}


def file_checks(run: Run, minion: Minion, count: int) -> dict[str, Job]:
    """Both look after the same files. Each first has to repair a text and a mode."""
    chance, target = run.chance("cfengine"), minion.folder / "target"
    files: dict[str, dict[str, Any]] = {
        f"{name}.conf": {
            "site": words.word(chance),
            "port": chance.randrange(1024, 65536),
            "queues": words.names(chance, chance.randint(1, 5)),
        }
        for name in words.names(chance, count)
    }
    for folder in (POLICY, minion.states):
        shutil.copytree(INPUTS / "cfengine", folder, dirs_exist_ok=True)
    fields = [{"path": target / name, "data": json.dumps(own)} for name, own in files.items()]
    (minion.states / "files.sls").write_text("".join(map(STATE.format_map, fields)))
    empty(target)
    install_policy(BUNDLE % "".join(map(PROMISE.format_map, fields)))

    def check_files() -> None:
        for name, own in files.items():
            lines = [f"# {own['site']}", f"listen {own['port']}"]
            text = "".join(f"{line}\n" for line in lines + [f"queue {q}" for q in own["queues"]])
            path = target / name
            expect(name, (path.read_text(), path.stat().st_mode & 0o777), (text, 0o640))

    def unchanged(answer: Any) -> None:
        outcomes = [(state["result"], state["changes"]) for state in answer["local"].values()]
        expect("the results and changes", outcomes, [(True, {})] * count)

    apply = minion.salt_call("state.apply", "files")
    for repair in (AGENT, apply):
        edited, opened = (target / chance.choice([*files]) for _ in range(2))
        edited.write_text(edited.read_text().upper())
        opened.chmod(0o666)
        execute(*repair)
        check_files()
    # With --inform, cf-agent prints every change that it makes.
    silent = partial(expect, "the changes", expected="")
    return {
        "CFEngine": command([*AGENT, "--inform"], silent, parse=str),
        "ours": command(apply, unchanged),
    }


def beside_cfengine(run: Run) -> None:
    minion = Minion(run.ours, Path("/tmp/minion"))
    name = "salt-call: test.ping, or an empty policy"
    compare(name, medians(starts(run, minion), run.runs), "ms", TARGET)
    for count, target in ((run.size(400), TARGET), (10 * run.size(400), None)):
        figures = medians(file_checks(run, minion, count), run.runs)
        compare(f"salt-call: check {count:,} templated files", figures, "ms", target)
