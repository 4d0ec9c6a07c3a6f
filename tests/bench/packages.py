"""spm: building, indexing, installing from a local repository, and resolving in a large one."""

import io
import shutil
import tarfile
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any

from . import words
from .minion import Minion, as_yaml, new_minions
from .rows import bound
from .suite import Run
from .timing import Case, Job, command, execute, medians, race
from .workloads import empty, expect

Files = dict[str, str]


def spm(minion: Minion, *arguments: object) -> list[object]:
    return [minion.commands / "spm", "-c", minion.folder, *arguments]


def configure(minion: Minion) -> Path:
    """Gives an empty folder for a repository."""
    paths = {
        "root_dir": minion.root_dir,
        # Salt puts these outside root_dir unless it is told otherwise.
        "spm_db": minion.root_dir / "var/cache/salt/spm/packages.db",
        "spm_repos_config": minion.root_dir / "spm.repos",
    }
    (minion.folder / "spm").write_text(as_yaml({key: str(paths[key]) for key in paths}))
    (minion.root_dir / "spm.repos.d").mkdir()
    paths["spm_db"].parent.mkdir(parents=True)
    (minion.folder / "repository").mkdir()
    return minion.folder / "repository"


def publish(minion: Minion, repository: Path) -> None:
    """Indexes the folder with this side's spm, and fetches that index."""
    _, indexing = execute(*spm(minion, "create_repo", repository))
    settings = {"url": repository.as_uri()}
    if indexing.startswith("Root: "):
        settings["root"] = indexing.split()[1]
    (minion.root_dir / "spm.repos.d/team.repo").write_text(as_yaml({"team": settings}))
    execute(*spm(minion, "update_repo"))


def formula(name: str, version: str = "1.0.0", **keys: str) -> Files:
    own = {"name": name, "version": version, "release": "1", "summary": f"Sets up {name}"}
    return {"FORMULA": as_yaml({**own, "description": name, **keys})}


def states(name: str, count: int, chance: Random) -> Files:
    """The community's nginx formula has 40 files."""
    folders = words.names(chance, 8)

    def state(file: str) -> str:
        return f"/etc/{name}/{file}:\n  file.managed:\n    - source: salt://{name}/files/{file}\n"

    return {
        f"{name}/{chance.choice(folders)}/{file}.sls": "".join(
            map(state, words.names(chance, chance.randint(5, 35)))
        )
        for file in words.names(chance, count)
    }


def write_archive(folder: Path, name: str, version: str, files: Files) -> None:
    with tarfile.open(folder / f"{name}-{version}-1.spm", "w:bz2") as archive:
        for path, text in files.items():
            member = tarfile.TarInfo(f"{name}/{path}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))


def write_formulas(repository: Path, count: int, chance: Random) -> dict[str, Files]:
    """Gives the states of each."""
    formulas = {n: states(n, chance.randint(30, 50), chance) for n in words.names(chance, count)}
    for name, files in formulas.items():
        write_archive(repository, name, "1.0.0", formula(name) | files)
    return formulas


def build(minion: Minion, count: int, chance: Random) -> Job:
    configure(minion)
    built, name = minion.root_dir / "srv/spm_build", words.word(chance)
    built.mkdir(parents=True)
    files = states(name, count, chance)
    for path, text in (formula(name) | files).items():
        (minion.folder / name / path).parent.mkdir(parents=True, exist_ok=True)
        (minion.folder / name / path).write_text(text)

    def check(_printed: str) -> None:
        found = {}
        with tarfile.open(built / f"{name}-1.0.0-1.spm") as archive:
            for member in archive:
                if member.name.endswith(".sls") and (file := archive.extractfile(member)):
                    found[member.name.removeprefix(f"{name}/")] = file.read().decode()
        expect("the packed files", sorted(found.items()), sorted(files.items()))

    return command(spm(minion, "build", minion.folder / name), check, lambda: empty(built), str)


def create_repo(minion: Minion, count: int, chance: Random) -> Job:
    """Each run starts with no index and no keys."""
    repository, archives = configure(minion), minion.folder / "archives"
    formulas = write_formulas(repository, count, chance)
    shutil.copytree(repository, archives)
    shutil.copytree(minion.root_dir, minion.folder / "fresh")

    def reset() -> None:
        restore(archives, repository)
        restore(minion.folder / "fresh", minion.root_dir)

    def check(_printed: str) -> None:
        index = [path for path in repository.rglob("*") if path.is_file() and path.suffix != ".spm"]
        listed = b"".join(path.read_bytes() for path in index)
        missing = [name for name in formulas if f"{name}-1.0.0-1.spm".encode() not in listed]
        expect("the packages that the index lacks", missing, [])

    return command(spm(minion, "create_repo", repository), check, reset, str)


def restore(original: Path, folder: Path) -> None:
    shutil.rmtree(folder)
    shutil.copytree(original, folder)


def install(minion: Minion, count: int, chance: Random) -> Job:
    repository, fresh = configure(minion), minion.folder / "fresh"
    formulas = write_formulas(repository, count, chance)
    publish(minion, repository)
    shutil.copytree(minion.root_dir, fresh)

    def check(_printed: str) -> None:
        installed = (minion.root_dir / "srv/spm").rglob("*.sls")
        found = [("/".join(path.parts[-3:]), path.read_text()) for path in installed]
        wanted = [file for files in formulas.values() for file in files.items()]
        expect("the installed files", sorted(found), sorted(wanted))

    call = spm(minion, "install", "-y", *formulas)
    return command(call, check, lambda: restore(fresh, minion.root_dir), str)


def resolve(minion: Minion, count: int, chance: Random) -> Job:
    """Packages of 10 versions. Each needs up to three others, and some rule out new ones."""
    repository, names = configure(minion), words.names(chance, count)
    needs: dict[tuple[str, int], dict[str, range]] = {}
    for number, name in enumerate(names):
        later = names[number + 1 : number + count * 9 // 20]
        others = chance.sample(later, 3) if len(later) > count // 4 else []
        for version in range(10):
            # Up to the same version or the one before, so the latest often do not fit together.
            needs[name, version] = own = {
                other: range(version // 3, max(1, version + chance.randint(0, 1)))
                for other in others
            }
            listed = ", ".join(f"{it}>=1.{span.start},<1.{span.stop}" for it, span in own.items())
            files = formula(name, f"1.{version}", dependencies=listed)
            files[f"{name}/init.sls"] = f"{name}: test.nop\n"
            write_archive(repository, name, f"1.{version}", files)
    publish(minion, repository)

    def check(answer: Any) -> None:
        chosen = {it["name"]: int(it["version"][2:]) for it in answer["installed"]}
        expect("the first package asked for", chosen.get(names[0]), 9)
        needed = set(names[:3])
        for name, version in chosen.items():
            for other, span in needs[name, version].items():
                expect(f"whether {other} suits {name}", chosen.get(other) in span, True)
                needed.add(other)
        expect("the packages", sorted(chosen), sorted(needed))

    return command(spm(minion, "install", "--dry-run", "--out=json", *names[:3]), check)


CASES: list[Case[Minion]] = [
    Case("spm: build a formula of {} files", build, 40),
    Case("spm: create_repo of {} formulas", create_repo, 20),
    Case("spm: install {} formulas", install, 20, 10),
]


def packages(run: Run) -> None:
    # In the root's memory: Salt syncs its database for each file, so a disk would decide the ratio.
    race(run, CASES, new_minions(replace(run, scratch=Path("/tmp"))))


def resolution(run: Run) -> None:
    count = run.size(2000, least=20)
    job = resolve(new_minions(run)("ours"), count, run.chance("resolve"))
    milliseconds = medians({"ours": job}, run.runs)["ours"]
    bound(f"spm: resolve among {count:,} packages", milliseconds, "ms", 200)
