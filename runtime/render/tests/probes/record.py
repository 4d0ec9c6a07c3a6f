"""Writes stock Salt's result under each probe. Run it with the Python that has Salt.

A new probe ends with a bare `=>` line.
"""

import copy
import json
import logging
import pathlib
import tempfile

import salt.config
import salt.loader
import salt.utils.templates
import yaml

HERE = pathlib.Path(__file__).resolve().parent
PILLAR = {"app": {"port": 80, "users": ["ada", "bob"]}}


def minion_options(root):
    config = pathlib.Path(root, "minion")
    roots = {"base": [str(HERE / "files")]}
    config.write_text(
        json.dumps({"id": "web1", "root_dir": root, "file_client": "local", "file_roots": roots})
    )
    return {**salt.config.minion_config(str(config)), "grains": {"id": "web1"}, "pillar": PILLAR}


def result_line(template, options, functions):
    context = {"opts": options, "saltenv": "base", "sls": "app", "salt": functions}
    context.update(grains={"id": "web1"}, pillar=copy.deepcopy(PILLAR))
    try:
        result = salt.utils.templates.JINJA(
            template, from_str=True, to_str=True, tmplpath="/app/init.sls", **context
        )
    except Exception as error:
        return "!> " + str(error).splitlines()[0].split(";")[0]
    return "=> " + json.dumps(result["data"], ensure_ascii=False)


def record(path, options, functions):
    lines, template, config = [], [], {}
    for line in path.read_text().split("\n"):
        if line.startswith("## config: "):
            config = yaml.safe_load(line.removeprefix("## config: "))
        elif line.startswith(("=>", "!> ")):
            line = result_line("\n".join(template), {**options, **config}, functions)
            template = []
        elif not line.startswith(("## ", "~> ")):
            template.append(line)
        lines.append(line)
    path.write_text("\n".join(lines))


logging.disable(logging.CRITICAL)
with tempfile.TemporaryDirectory() as root:
    options = minion_options(root)
    functions = salt.loader.minion_mods(options)
    for path in sorted(HERE.glob("*.txt")):
        record(path, options, functions)
