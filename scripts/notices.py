#!/usr/bin/env python3
"""Prints the licences of all that is built into a release, from the build's sources."""

import json
import os
import re
import subprocess
import sysconfig
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

REPO = Path(__file__).resolve().parents[1]
LICENCE_FILE = re.compile(r"(licen[cs]e|copying|copyright|notice)([-_.].*)?", re.IGNORECASE)
SOURCE_ENDINGS = {".rs", ".py", ".pl", ".pm", ".sh", ".c", ".h"}
# Crates that compile a C library's source into the program, though only a build script names them.
BUNDLES = {"openssl-src"}


@dataclass(frozen=True)
class Work:
    name: str
    licence: str
    source: str
    files: tuple[Path, ...] = ()


def run(*command: str) -> str:
    return subprocess.check_output(command, cwd=REPO, text=True)


def licence_files(folder: Path) -> tuple[Path, ...]:
    """A crate's own, and those of the C libraries in it."""
    paths = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return tuple(
        sorted(
            p for p in paths if LICENCE_FILE.fullmatch(p.name) and p.suffix not in SOURCE_ENDINGS
        )
    )


def crates(manifest: str, platform: str, *options: str) -> Iterator[Work]:
    """What the program, or else each guest, links: no crate of a test or a build script."""
    command = ["cargo", "metadata", "--quiet", "--locked", "--format-version=1", *options]
    graph = json.loads(run(*command, "--manifest-path", manifest, "--filter-platform", platform))
    packages = {package["id"]: package for package in graph["packages"]}
    edges = {node["id"]: node["deps"] for node in graph["resolve"]["nodes"]}
    members = graph["workspace_members"]
    programs = [crate for crate in members if packages[crate]["name"] == "saltern"]
    waiting, reached = programs or members, set()
    while waiting:
        if (crate := waiting.pop()) not in reached:
            reached.add(crate)
            waiting += [
                edge["pkg"]
                for edge in edges[crate]
                if any(use["kind"] is None for use in edge["dep_kinds"])
                or packages[edge["pkg"]]["name"] in BUNDLES
            ]
    for package in (packages[crate] for crate in reached):
        if package["source"]:
            yield Work(
                f"{package['name']} {package['version']}",
                package["license"] or "see its text",
                package["repository"] or "the Cargo registry",
                licence_files(Path(package["manifest_path"]).parent),
            )


def python_component() -> Iterator[Work]:
    text = Path(sysconfig.get_path("stdlib"), "LICENSE.txt")
    yield Work("CPython", "PSF-2.0", "https://www.python.org", (text,) if text.exists() else ())
    for name in ("bytecodealliance/componentize-py", "WebAssembly/wasi-libc"):
        licence = "Apache-2.0 WITH LLVM-exception"
        yield Work(name.split("/")[1], licence, f"https://github.com/{name}")
    libraries = Path(os.environ["SALTERN_CACHE"], "python-salt/libraries")
    for folder in libraries.glob("*.dist-info"):
        about = metadata.Distribution.at(folder).metadata
        name = f"{about['Name']} {about['Version']}"
        yield Work(name, "see its text", "the Python Package Index", licence_files(folder))


def main() -> None:
    host = run("rustc", "--print", "host-tuple").strip()
    works = {
        Work("Rust's standard library", "MIT OR Apache-2.0", "https://www.rust-lang.org"),
        *crates("Cargo.toml", host, "--features=saltern/static-openssl"),
        *crates("runtime/modules/Cargo.toml", "wasm32-unknown-unknown"),
        *python_component(),
    }
    print("Saltern contains these works, unchanged. Each line says where the source is.\n")
    users: dict[str, list[str]] = defaultdict(list)
    for work in sorted(works, key=lambda work: work.name.lower()):
        print(f"{work.name}: {work.licence}; {work.source}")
        for text in dict.fromkeys(file.read_text(errors="replace").strip() for file in work.files):
            users[text].append(work.name)
    for text, names in users.items():
        print(f"\n{'=' * 78}\n{', '.join(names)}\n{'=' * 78}\n\n{text}")


if __name__ == "__main__":
    main()
