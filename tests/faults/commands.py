"""SIGKILL for a command that is changing the disk."""

import json
import shutil
import subprocess
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

from . import checks, managed
from .stage import CASE, Trial, attempt, require, run, timed

ROOT, REPOSITORY = CASE / "root", CASE / "repo"
PACKAGES = ("web", "db")


def cut_short(
    trial: Trial, span: float, prepare: Callable[[], tuple[str, ...]], in_a_write: bool = False
) -> None:
    """Kills the command that `prepare` gives. If it had already ended, tries again sooner."""
    while True:
        command = prepare()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        span = trial.pause_within(span)
        if in_a_write:
            managed.stop_in_a_write(process)
        process.kill()
        require(process.wait() <= 0, f"`{' '.join(command)}` failed by itself")
        if process.returncode < 0:
            return
        in_a_write &= span > 0.001


def kill_call(trial: Trial) -> None:
    managed.write_states()
    apply = ("salt-call", "state.apply")
    span, drafts = min(timed(partial(run, *apply, it)) for it in managed.VERSIONS), 0
    for _ in trial.each_round():
        if trial.dice.random() < 0.25:
            for path in managed.files():
                path.unlink()
        earlier, in_a_write = managed.files(), trial.dice.random() < 0.5
        cut_short(trial, span, lambda: (*apply, managed.other_version()), in_a_write)
        checks.files_are_whole(managed.FOLDER, managed.VERSIONS.values(), earlier)
        drafts += bool(checks.litter(managed.FOLDER))
    for version in managed.VERSIONS:
        run(*apply, version)
        require(managed.is_at(version), "a state run after the kills did not do its work")
    checks.no_litter(managed.FOLDER, ROOT, Path("/tmp"))
    trial.note(f"{drafts} of {trial.rounds} kills left a draft")
    print("Every managed file is whole, and the next run leaves no temporary file.")


def build_packages(version: int) -> None:
    for name in PACKAGES:
        source = CASE / "src" / name
        (source / name).mkdir(parents=True, exist_ok=True)
        formula = {
            "name": name,
            "version": version,
            "release": 1,
            "summary": name,
            "description": name,
        }
        (source / "FORMULA").write_text(json.dumps(formula))
        for number in range(20):
            (source / name / f"{number}.sls").write_text(f"{name}-{version}-{number}: test.nop\n")
        run("spm", "build", source, "--out", REPOSITORY)


def restore(saved: Path) -> None:
    for folder in (ROOT, REPOSITORY):
        shutil.rmtree(folder)
        shutil.copytree(saved / folder.name, folder, symlinks=True)


def kill_spm(trial: Trial) -> None:
    """Follows two packages through their lives, and has each step killed in every round."""
    none: dict[str, str] = {}
    old, new = dict.fromkeys(PACKAGES, "1"), dict.fromkeys(PACKAGES, "2")

    def step(before: dict[str, str], after: dict[str, str], *words: str) -> None:
        saved, command = CASE / f"before-{words[0]}-{len(before)}", ("spm", *words)
        for folder in (ROOT, REPOSITORY):
            shutil.copytree(folder, saved / folder.name, symlinks=True)

        def prepare() -> tuple[str, ...]:
            restore(saved)
            return command

        span, outcomes = timed(partial(run, *command)), Counter[str]()
        for _ in trial.each_round():
            cut_short(trial, span, prepare)
            installed = checks.packages_are_one_of(before, after)
            outcomes["left the new packages"] += installed != before
            outcomes["left a temporary file"] += bool(checks.litter(ROOT, REPOSITORY, Path("/tmp")))
            # Only a removal that is already done may fail the second time.
            (attempt if words[0] == "remove" and not installed else run)(*command)
            checks.packages_are_one_of(after)
            if words[0] == "create_repo":
                run("spm", "repo", "check", REPOSITORY)
            checks.no_litter(ROOT, REPOSITORY, Path("/tmp"))
        trial.note(f"{words[0]}, of {trial.rounds} kills: {dict(outcomes)}")

    build_packages(1)
    step(none, none, "create_repo", str(REPOSITORY))
    pin = run("spm", "create_repo", REPOSITORY).split()[-1]
    run("spm", "repo", "add", "team", REPOSITORY.as_uri(), "--root", pin)
    step(none, old, "install", "-y", *PACKAGES)
    build_packages(2)
    step(old, old, "create_repo", str(REPOSITORY))
    step(old, old, "update_repo")
    step(old, new, "upgrade", "-y")
    step(new, none, "remove", "-y", *PACKAGES)
    print("Each killed command left the old packages or the new, and finished when run again.")
