"""Draws the comparisons that have a target as bars on a log scale, in SVG."""

import math
from collections.abc import Iterable
from xml.sax.saxutils import escape

from .rows import Row
from .table import RIVALS, figure

WIDTH, LEFT, RIGHT, LINE = 860, 340, 800, 18
# The chart has a background of its own, so it reads the same on a light or a dark page.
PAPER, INK, FAINT, GRID = "#ffffff", "#1f2328", "#59636e", "#d8dee4"
BAR, MISSED = "#5b9bd5", "#e8883a"


def text(x: float, y: float, words: str, anchor: str = "start", more: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y + 4}" text-anchor="{anchor}"{more}>{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    """`y` is its middle."""
    place = f'x="{x:.1f}" y="{y - height / 2}" width="{width:.1f}" height="{height}"'
    return f'<rect {place} fill="{colour}"/>'


def target_mark(x: float, y: float) -> str:
    return box(x - 1, y, 2, LINE - 2, INK)


def legend(y: float) -> list[str]:
    return [
        target_mark(LEFT, y),
        text(LEFT + 8, y, "target"),
        box(LEFT + 70, y, 20, 10, MISSED),
        text(LEFT + 96, y, "missed"),
        text(RIGHT, y, "log scale; further right is better", "end", f' fill="{FAINT}"'),
    ]


def draw(rows: Iterable[Row]) -> str:
    groups: dict[str, list[tuple[Row, float]]] = {}
    for row in rows:
        if row.kind == "compare" and row.ratio and row.target:
            groups.setdefault(RIVALS.get(row.rival, row.rival), []).append((row, row.ratio))
    values = [v for group in groups.values() for row, ratio in group for v in (ratio, row.target)]
    if not values:
        raise ValueError("there is no comparison with a target; run a suite such as `call`")
    known = [1, *filter(None, values)]
    low, high = math.log10(min(known)), math.log10(max(2, *known))

    def x_of(ratio: float) -> float:
        return LEFT + (math.log10(ratio) - low) / (high - low) * (RIGHT - LEFT)

    powers = range(math.floor(low), math.ceil(high) + 1)
    ticks = [step * 10.0**power for power in powers for step in (1, 2, 5)]
    ticks = [tick for tick in ticks if LEFT <= x_of(tick) <= RIGHT]
    parts, y = [], 22.0
    for rival, group in sorted(groups.items(), key=lambda pair: -len(pair[1])):
        title = f"Times faster or smaller than {rival}"
        parts.append(text(14, y, title, more=' font-size="14" font-weight="bold"'))
        height = LINE * len(group)
        for tick in ticks:
            parts.append(text(x_of(tick), y, f"{tick:,g}", "middle", f' fill="{FAINT}"'))
            parts.append(box(x_of(tick), y + (LINE + height) / 2, 1, height, GRID))
        for row, ratio in group:
            y += LINE
            start, end = sorted([x_of(1), x_of(ratio)])
            colour = MISSED if row.met is False else BAR
            parts += [text(LEFT - 8, y, row.name, "end"), box(start, y, end - start, 12, colour)]
            if row.target:
                parts.append(target_mark(x_of(row.target), y))
            parts.append(text(WIDTH - 14, y, figure(ratio), "end"))
        y += 2 * LINE
    size = f'width="{WIDTH}" height="{y + 12:.0f}"'
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {WIDTH} {y + 12:.0f}" '
            f'role="img" font-family="Helvetica, Arial, sans-serif" font-size="12" fill="{INK}">',
            "<title>How many times faster or smaller Saltern is, for each benchmark</title>",
            f'<rect {size} rx="8" fill="{PAPER}"/>',
            *parts,
            *legend(y - 8),
            "</svg>\n",
        ]
    )
