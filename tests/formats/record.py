"""Has a build write each on-disk format, and keeps the files as VERSION.tar.gz in this folder."""

import argparse
import base64
import sys
from pathlib import Path

from harness.case import Case
from harness.play import play
from harness.transcript import CaseError

FOLDER = Path(__file__).resolve().parent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("version")
    parser.add_argument("commands", type=Path, help="the folder of that version's commands")
    options = parser.parse_args()
    fixture = FOLDER / f"{options.version}.tar.gz"
    if fixture.exists():
        sys.exit(f"{fixture} exists, and a release's fixture never changes")
    try:
        *_, archive = play(Case.load(FOLDER / "writer"), options.commands.resolve())
    except CaseError as error:
        sys.exit(str(error))
    fixture.write_bytes(base64.b64decode("".join(line.removeprefix("| ") for line in archive)))


if __name__ == "__main__":
    main()
