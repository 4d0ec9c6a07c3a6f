#!/usr/bin/env python3
"""Builds and tests the conformance module of a language in ./conformance. Prints what fails."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PROJECT = "conformance"
PORT = "8461"


def main() -> int:
    parser = argparse.ArgumentParser(prog="conformance", description=__doc__)
    parser.add_argument("language")
    language = parser.parse_args().language
    specification = Path(os.environ["REPO"], "tests/conformance")

    scaffold = ["salt-extend", "module", PROJECT, "--lang", language]
    subprocess.run(scaffold, check=True, stderr=subprocess.DEVNULL)
    shutil.copytree(specification / language, PROJECT, dirs_exist_ok=True)
    for name in ("manifest.yaml", "tests.yaml"):
        shutil.copy(specification / name, PROJECT)

    served = Path(tempfile.mkdtemp())
    (served / "hello.txt").write_text("hello\n")
    subprocess.run(["serve", served, PORT], check=True)

    test = ["salt-extend", "test", PROJECT]
    tested = subprocess.run(test, check=False, stdout=subprocess.PIPE, text=True)
    for line in tested.stdout.splitlines():
        if not line.startswith("ok "):
            print(line)
    return tested.returncode


if __name__ == "__main__":
    sys.exit(main())
