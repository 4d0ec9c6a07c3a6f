"""The table that every benchmark adds its rows to."""

from .rows import Row


def print_row(*cells: str) -> None:
    print("{:34}{:>14}{:>14}{:>8}  {:22}{}".format(*cells).rstrip(), flush=True)


def figure(value: float | None, unit: str) -> str:
    if value is None:
        return ""
    digits = 0 if abs(value) >= 100 or isinstance(value, int) else 1 if abs(value) >= 1 else 2
    return f"{value:,.{digits}f} {unit}".strip()


def cells(row: Row) -> list[str]:
    """The name, the figure to compare with, ours, the ratio, the target and the verdict."""
    target = ""
    if row.target is not None:
        unit = row.unit if row.kind == "bound" else "times"
        target = f"{'at least' if row.kind == 'compare' else 'at most'} {row.target:,g} {unit}"
    figures = [figure(row.base, row.unit), figure(row.ours, row.unit), figure(row.ratio, "")]
    return [row.name, *figures, target.strip(), {True: "met", False: "MISSED", None: ""}[row.met]]
