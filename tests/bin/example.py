#!/usr/bin/env python3
"""Prints code from a page of the manual, so that a case runs what the page says."""

import argparse
import os
import re
import sys
import textwrap
from pathlib import Path

# A blank line ends an indented block, so that a file and the commands after it are two.
PART = re.compile(
    r"^```\w*\n(?P<fenced>(?s:.*?))^```$|(?<=\n\n)(?P<indented>(?: {4}.*\n)+)|^#+ (?P<heading>.*)",
    re.MULTILINE,
)


def sections(page: str) -> dict[str, list[str]]:
    """The code blocks under each heading, up to the next of any level."""
    found: dict[str, list[str]] = {}
    blocks: list[str] = []
    for part in PART.finditer(page):
        if part["heading"]:
            blocks = found.setdefault(part["heading"], [])
        else:
            blocks.append(part["fenced"] or textwrap.dedent(part["indented"]))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(prog="example", description=__doc__)
    parser.add_argument("page", help="its path in the checkout")
    parser.add_argument("heading")
    parser.add_argument("number", type=int, nargs="?", default=1, help="which block, from 1")
    options = parser.parse_args()

    page = Path(os.environ["REPO"], options.page).read_text()
    blocks = sections(page).get(options.heading, [])
    if not 1 <= options.number <= len(blocks):
        sys.exit(f"example: {options.page} has {len(blocks)} blocks under '{options.heading}'")
    print(blocks[options.number - 1], end="")


if __name__ == "__main__":
    main()
