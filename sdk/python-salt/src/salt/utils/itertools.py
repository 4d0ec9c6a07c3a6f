from collections.abc import Iterator


def split(orig: str, sep: str | None = None) -> Iterator[str]:
    """As `str.split`, but with no empty last piece."""
    pieces = orig.split(sep)
    return iter(pieces[:-1] if pieces[-1:] == [""] else pieces)
