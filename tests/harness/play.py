"""Plays a case's commands in a disposable root and collects what they print."""

import fcntl
import re
import shlex
import shutil
from contextlib import ExitStack
from pathlib import Path

from . import layer, root
from .case import TRANSCRIPT, Case
from .places import REPO, TESTS, cache, stock_commands
from .transcript import CaseError, output_lines

_CONFIG = {
    "id": "minion",
    "file_client": "local",
    "root_dir": "/case/root",
    "file_roots": "{base: [/case/salt]}",
    "pillar_roots": "{base: [/case/pillar]}",
    "enable_fqdns_grains": "false",
    "log_level": "quiet",
}

_PROLOGUE = f"""\
rm -rf /case && cp -R {root.INSIDE}/case /case && chmod -R u=rwX,go=rX /case && cd /case || exit
export PATH={root.INSIDE}/bin:$PATH SALT_CONFIG_DIR=/case/config REPO={shlex.quote(str(REPO))}
export SALTERN_CACHE={shlex.quote(str(cache()))}
rm -rf "$SALTERN_CACHE/compiled"  # Whether a module is compiled again shows in the output.
set -o pipefail
"""


def play(case: Case, commands: Path) -> list[list[str]]:
    """Each step's output as transcript lines, with Salt's commands taken from `commands`."""
    steps = case.transcript.steps
    packages = layer.provide(case)
    with root.exchange_folder() as exchange, ExitStack() as held:
        _lay_out(case, exchange / "case")
        _link_commands(commands, exchange / "bin")
        script = _PROLOGUE
        if any(re.search(r"\blab |STOCK", line) for step in steps for line in step.command):
            script += f"export STOCK={shlex.quote(str(stock_commands()))}\n"
        for number, step in enumerate(steps):
            command, to = shlex.quote("\n".join(step.command)), root.INSIDE / str(number)
            script += f"eval {command} >>{to}.out 2>>{to}.err; echo $? >{to}.status\n"
        if case.network:
            # These cases share the machine's ports, so they take turns.
            fcntl.flock(held.enter_context((cache() / "network.lock").open("w")), fcntl.LOCK_EX)
        problem = "the shell exited"
        try:
            root.run(exchange, script, timeout=case.timeout, network=case.network, layer=packages)
        except root.RootError as error:
            problem = str(error)

        outputs = []
        for number, step in enumerate(steps):
            out, err, status = (exchange / f"{number}.{end}" for end in ("out", "err", "status"))
            if not status.exists():
                said = "".join(f.read_text(errors="replace") for f in (out, err) if f.exists())
                raise CaseError(f"{problem}, at `$ {step.command[0]}`\n{said}".rstrip())
            outputs.append(
                output_lines(out.read_bytes(), err.read_bytes(), int(status.read_text()))
            )
        return outputs


def _lay_out(case: Case, folder: Path) -> None:
    shutil.copytree(case.folder, folder, symlinks=True)
    (folder / TRANSCRIPT).unlink()
    for name in ("config", "salt", "pillar", "root"):
        (folder / name).mkdir(exist_ok=True)
    config = folder / "config/minion"
    own = config.read_text(encoding="utf-8") if config.exists() else ""
    overridden = re.findall(r"^(\w+):", own, re.MULTILINE)
    defaults = "".join(f"{k}: {v}\n" for k, v in _CONFIG.items() if k not in overridden)
    config.write_text(defaults + own, encoding="utf-8")


def _link_commands(commands: Path, folder: Path) -> None:
    """Only Salt's own commands are linked: stock's folder also has a python and a pip."""
    folder.mkdir()
    folder.chmod(0o755)
    for program in commands.iterdir():
        if re.fullmatch(r"spm|salt(-\w+)?", program.name):
            (folder / program.name).symlink_to(program)
    for helper in (TESTS / "bin").iterdir():
        if helper.suffix == ".py":
            shutil.copy(helper, folder / helper.stem)
