#!/usr/bin/env python3
"""Checks that each relative link in the Markdown names a file, and each anchor a heading."""

import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

REPO = Path(__file__).resolve().parent.parent
FENCED = re.compile(r"^ *```.*?^ *```$", re.MULTILINE | re.DOTALL)
HEADING = re.compile(r"^#+ (.*)", re.MULTILINE)
CODE_OR_LINK = re.compile(r"`[^`\n]*`|\]\(([^)\s]+)\)")


def prose(page: Path) -> str:
    """The page with its fenced blocks blank, so that lines keep their numbers."""
    return FENCED.sub(lambda block: "\n" * block[0].count("\n"), page.read_text())


@cache
def anchors(page: Path) -> set[str]:
    """As GitHub makes them, which numbers a repeated heading."""
    headings = HEADING.findall(prose(page))
    names = Counter(re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings)
    return {f"{name}-{n}" if n else name for name, count in names.items() for n in range(count)}


def faults(page: Path) -> Iterator[str]:
    for number, line in enumerate(prose(page).splitlines(), 1):
        for link in filter(None, CODE_OR_LINK.findall(line)):
            url = urlsplit(link)
            if url.scheme:
                continue
            target = (page.parent / unquote(url.path)).resolve() if url.path else page
            where = f"{page.relative_to(REPO)}:{number}"
            if not target.exists():
                yield f"{where}: {link} names no file"
            elif url.fragment and target.suffix == ".md" and url.fragment not in anchors(target):
                yield f"{where}: {link} names no heading"


def main() -> None:
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard", "*.md"]
    names = subprocess.check_output(listing, cwd=REPO, text=True).splitlines()
    pages = filter(Path.exists, (REPO / name for name in names))
    if found := [fault for page in pages for fault in faults(page)]:
        sys.exit("\n".join(found))


if __name__ == "__main__":
    main()
