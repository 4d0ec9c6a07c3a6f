"""Names, text and data from a seed."""

from random import Random
from typing import Any

_SYLLABLES = [first + second for first in "bdgklmprstvz" for second in "aeiou"]


def word(chance: Random) -> str:
    """No such word means anything else in YAML."""
    return "".join(chance.choices(_SYLLABLES, k=chance.randint(2, 5)))


def names(chance: Random, count: int) -> list[str]:
    """All differ, and they are in no order."""
    return [f"{word(chance)}{number}" for number in chance.sample(range(10 * count), count)]


def phrase(chance: Random, most: int = 5) -> str:
    return " ".join(word(chance) for _ in range(chance.randint(1, most)))


def text(chance: Random, length: int) -> str:
    """One line that neither starts nor ends with a space."""
    return " ".join(word(chance) for _ in range(length // 4 + 1))[: length - 1] + "a"


def tree(chance: Random, values: int) -> dict[str, Any]:
    """Mappings of uneven width and depth, with that many numbers and phrases, some in lists."""
    cuts = sorted(chance.sample(range(1, values), min(values - 1, chance.randint(2, 14))))
    shares = [end - start for start, end in zip([0, *cuts], [*cuts, values], strict=True)]

    def branch(share: int) -> Any:
        if share == 1:
            return chance.choice([phrase(chance), chance.randrange(10**6)])
        if share < 8 and chance.random() < 0.5:
            return [branch(1) for _ in range(share)]
        return tree(chance, share)

    return dict(zip(names(chance, len(shares)), map(branch, shares), strict=True))
