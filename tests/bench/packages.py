"""Workloads for spm: installing from a local repository, and resolving in a large one."""

import io
import json
import os
import random
import shutil
import subprocess
import tarfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .minion import Minion, WrongAnswer, as_yaml
from .workloads import Workload, expect


def spm(minion: Minion, *arguments: str) -> tuple[float, str]:
    """The seconds that spm took, and what it printed."""
    command = [str(minion.commands / "spm"), "-c", str(minion.folder), *arguments]
    environment = {**os.environ, "RES_OPTIONS": "attempts:0"}
    started = time.perf_counter()
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        raise WrongAnswer(f"spm {arguments[0]} failed:\n{done.stderr[-2000:]}")
    return time.perf_counter() - started, done.stdout


def write_archive(folder: Path, keys: dict[str, str], files: dict[str, str]) -> None:
    name = keys["name"]
    formula = as_yaml({**keys, "release": "1", "summary": f"Sets up {name}", "description": name})
    with tarfile.open(folder / f"{name}-{keys['version']}-1.spm", "w:bz2") as archive:
        for path, text in {"FORMULA": formula, **files}.items():
            member = tarfile.TarInfo(f"{name}/{path}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))


class SpmWorkload(Workload):
    def run(self, minion: Minion, arguments: Sequence[str]) -> tuple[float, Any]:
        return spm(minion, *arguments)

    def publish(self, minion: Minion, folder: Path) -> None:
        """Indexes the folder with this side's spm, and fetches that index."""
        repos = minion.root_dir / "spm.repos"
        # Salt puts these two outside root_dir unless it is told otherwise.
        database = minion.root_dir / "var/cache/salt/spm/packages.db"
        paths = {"root_dir": minion.root_dir, "spm_db": database, "spm_repos_config": repos}
        (minion.folder / "spm").write_text(as_yaml({key: str(paths[key]) for key in paths}))
        repos.with_suffix(".repos.d").mkdir()
        database.parent.mkdir(parents=True)
        _, said = spm(minion, "create_repo", str(folder))
        settings = {"url": folder.as_uri()}
        if said.startswith("Root: "):
            settings["root"] = said.split()[1]
        (repos.with_suffix(".repos.d") / "team.repo").write_text(as_yaml({"team": settings}))
        spm(minion, "update_repo")


class InstallFormulas(SpmWorkload):
    """Twenty formulas of 40 files, which is the size of the community's nginx formula."""

    needs_root = True
    NAMES = tuple(f"service{number:02}" for number in range(20))

    def files(self, name: str) -> dict[str, str]:
        def state(file: int, line: int) -> str:
            path = f"/etc/{name}/{file}/{line * 7919 % 1000}.conf"
            return f"{path}:\n  file.managed:\n    - source: salt://{name}/files/{line}.jinja\n"

        return {
            f"{name}/part{file % 8}/step{file}.sls": "".join(state(file, n) for n in range(20))
            for file in range(40)
        }

    def prepare(self, minion: Minion) -> Sequence[str]:
        repository = minion.folder / "repository"
        repository.mkdir()
        for name in self.NAMES:
            write_archive(repository, {"name": name, "version": "1.0.0"}, self.files(name))
        self.publish(minion, repository)
        shutil.copytree(minion.root_dir, minion.folder / "fresh")
        return ["install", "-y", *self.NAMES]

    def reset(self, minion: Minion) -> None:
        shutil.rmtree(minion.root_dir)
        shutil.copytree(minion.folder / "fresh", minion.root_dir)

    def check(self, minion: Minion, answer: Any) -> None:
        states = (minion.root_dir / "srv/spm").rglob("*.sls")
        found = {"/".join(path.parts[-3:]): path.read_text() for path in states}
        wanted = {path: text for name in self.NAMES for path, text in self.files(name).items()}
        expect("the installed files", sorted(found.items()), sorted(wanted.items()))


class Resolve(SpmWorkload):
    """2,000 packages of 10 versions. Each needs up to three others, and some rule out new ones."""

    PACKAGES = 2000
    VERSIONS = 10
    ASKED = ("p0000", "p0001", "p0002")

    def __init__(self) -> None:
        self.needs: dict[tuple[str, int], dict[str, range]] = {}

    def prepare(self, minion: Minion) -> Sequence[str]:
        repository = minion.folder / "repository"
        repository.mkdir()
        chance = random.Random(1)
        for number in range(self.PACKAGES):
            name, later = f"p{number:04}", range(number + 1, min(number + 900, self.PACKAGES))
            others = chance.sample(later, 3) if len(later) > 500 else []
            for version in range(self.VERSIONS):
                # Up to the same version or the one before, so the latest often do not fit together.
                needs = self.needs[name, version] = {
                    f"p{other:04}": range(version // 3, max(1, version + chance.randint(0, 1)))
                    for other in others
                }
                listed = (f"{it}>=1.{span.start},<1.{span.stop}" for it, span in needs.items())
                keys = {"name": name, "version": f"1.{version}", "dependencies": ", ".join(listed)}
                write_archive(repository, keys, {f"{name}/init.sls": f"{name}: test.nop\n"})
        self.publish(minion, repository)
        return ["install", "--dry-run", "--out=json", *self.ASKED]

    def check(self, minion: Minion, answer: Any) -> None:
        chosen = {it["name"]: int(it["version"][2:]) for it in json.loads(answer)["installed"]}
        expect("the first package asked for", chosen.get(self.ASKED[0]), self.VERSIONS - 1)
        needed = set(self.ASKED)
        for name, version in chosen.items():
            for other, span in self.needs[name, version].items():
                expect(f"whether {other} suits {name}", chosen.get(other) in span, True)
                needed.add(other)
        expect("the packages", sorted(chosen), sorted(needed))
