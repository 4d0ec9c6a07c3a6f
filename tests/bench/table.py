"""The table that every benchmark adds its rows to."""


def print_row(*cells: str) -> None:
    print("{:20}{:>12}{:>12}{:>9}  {:26}{}".format(*cells).rstrip(), flush=True)
