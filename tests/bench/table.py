"""Rows as text: for the terminal, and as Markdown tables."""

from collections.abc import Mapping, Sequence

from .results import Result
from .rows import Row

RIVALS = {"stock": "stock Salt"}
HEADING = ["", "Rival, or N", "Saltern", "Ratio", "Target", ""]


def figure(value: float | None, unit: str = "") -> str:
    if value is None:
        return ""
    digits = 0 if abs(value) >= 100 or isinstance(value, int) else 1 if abs(value) >= 1 else 2
    return f"{value:,.{digits}f} {unit}".strip()


def cells(row: Row) -> list[str]:
    """The name, the figure to compare with, ours, the ratio, the target and the verdict."""
    target = ""
    if row.target is not None:
        unit = row.unit if row.kind == "bound" else ""
        target = f"{'at least' if row.kind == 'compare' else 'at most'} {row.target:,g} {unit}"
    figures = [figure(row.base, row.unit), figure(row.ours, row.unit), figure(row.ratio)]
    return [row.name, *figures, target.strip(), {True: "met", False: "MISSED", None: ""}[row.met]]


def print_cells(texts: Sequence[str]) -> None:
    print("{:56}{:>12}{:>12}{:>7}  {:18}{}".format(*texts).rstrip(), flush=True)


def print_row(row: Row) -> None:
    name, *rest = cells(row)
    print_cells([f"{name}, 10 N" if row.kind == "growth" else name, *rest])


def _layout(row: Row) -> tuple[str, tuple[str, ...]]:
    """The title of its table, and the headings of the figures that it has."""
    if row.kind == "growth":
        return "Growth, from the size N in the name", ("At N", "At 10 N", "Ratio")
    if row.kind == "bound":
        return "Saltern alone", ("", "Saltern", "")
    rival = RIVALS.get(row.rival, row.rival)
    return f"Beside {rival}", (rival[0].upper() + rival[1:], "Saltern", "Ratio")


def markdown(results: Mapping[str, Result]) -> str:
    tables: dict[str, list[list[str]]] = {}
    for suite, result in results.items():
        for row in result.rows:
            title, headings = _layout(row)
            name, *figures, target, verdict = cells(row)
            shown = [text for text, heading in zip(figures, headings, strict=True) if heading]
            target += ": **missed**" if verdict == "MISSED" else ""
            first = ["Suite", "Benchmark", *filter(None, headings), "Target"]
            tables.setdefault(title, [first]).append([f"`{suite}`", name, *shown, target])
    tables["Runs"] = [["Suite", "Flags", "Time", "Outcome"]] + [
        [
            f"`{suite}`",
            f"`{it.flags}`",
            f"{it.seconds:.0f} s",
            "**failed**" if it.failure else "done",
        ]
        for suite, it in results.items()
    ]
    lines = []
    for title, (heading, *body) in tables.items():
        lines += [f"## {title}", "", _line(heading), "|---" * len(heading) + "|"]
        lines += [*map(_line, body), ""]
    return "\n".join(lines)


def _line(texts: Sequence[str]) -> str:
    return "| " + " | ".join(text.replace("|", r"\|") for text in texts) + " |"
