"""What a module costs in each language. Stock Salt has nothing to compare."""

import json
import re
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path

from .minion import Minion, WrongAnswer
from .rows import bound
from .suite import Run
from .workloads import expect

# The most milliseconds that a later call may add to `test.ping`.
LANGUAGES = {"rust": None, "c": None, "js": 15, "go": None, "python": 15}
MOST_FIRST_CALLS = 3


def install_scaffold(minion: Minion, language: str) -> str:
    """Gives the name of its function. Building it installs a missing toolchain."""
    name = f"in_{language}"
    for arguments in (["module", name, "--lang", language], ["build", name]):
        command = [str(minion.commands / "salt-extend"), *arguments]
        done = subprocess.run(command, cwd=minion.folder, capture_output=True, check=False)
        if done.returncode:
            raise WrongAnswer(done.stderr.decode(errors="replace")[-2000:])
    (minion.states / "_modules").mkdir()
    shutil.copy(minion.folder / name / f"dist/{name}.wasm", minion.states / "_modules")
    return f"{name}.hello"


def greet(minion: Minion, function: str) -> float:
    seconds, answer = minion.call([function, "Ada"])
    expect(function, answer, "Hello, Ada")
    return seconds


def peak_mebibytes(minion: Minion, expression: str) -> float:
    """The job reads its own peak: the kernel's count for a child starts at its parent's."""
    template = f"{{% do {expression} %}}{{{{ salt.file.read('/proc/self/status') }}}}"
    (minion.states / "peak").write_text(f"#!jinja\n{template}")
    _, status = minion.call(["slsutil.renderer", "salt://peak"])
    if not (peak := re.search(r"VmHWM:\s*(\d+) kB", str(status))):
        raise WrongAnswer(f"there is no VmHWM in {status!r:.500}")
    return int(peak[1]) / 1024


def measure(language: str, commands: Path, runs: int) -> None:
    with tempfile.TemporaryDirectory(prefix="saltern-bench-") as scratch:
        minion = Minion(commands, Path(scratch))
        function = install_scaffold(minion, language)
        first = []
        for _ in range(min(runs, MOST_FIRST_CALLS)):
            shutil.rmtree(minion.root_dir)
            minion.root_dir.mkdir()
            first.append(greet(minion, function))
        pairs = [(greet(minion, function), minion.call(["test.ping"])[0]) for _ in range(runs)]
        later, ping = (statistics.median(side) * 1000 for side in zip(*pairs, strict=True))
        memory = peak_mebibytes(minion, f"salt.{function}()") - peak_mebibytes(minion, "none")
    bound(f"{language}: first call", statistics.median(first) * 1000, "ms")
    bound(f"{language}: later call", later, "ms")
    bound(f"{language}: time added to test.ping", later - ping, "ms", LANGUAGES[language])
    bound(f"{language}: memory added", memory, "MiB")


def languages(run: Run) -> None:
    for language in LANGUAGES:
        measure(language, run.ours, run.runs)


def calls(run: Run) -> None:
    """Too short to time from outside, so a program times itself."""
    done = subprocess.run([run.ours / "examples/dispatch"], capture_output=True, check=False)
    if done.returncode:
        raise WrongAnswer(done.stderr.decode(errors="replace"))
    microseconds = json.loads(done.stdout)
    bound("a call on a live instance", microseconds["live"], "µs", 5)
    bound("a call on a new instance", microseconds["new"], "µs", 100)
