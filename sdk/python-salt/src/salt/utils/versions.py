import logging
import operator
from collections.abc import Callable

import looseversion
from packaging.version import Version, parse

__all__ = [
    "LooseVersion",
    "StrictVersion",
    "Version",
    "compare",
    "parse",
    "version_cmp",
    "warn_until",
]

StrictVersion = Version
_OPERATORS = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}


class LooseVersion(looseversion.LooseVersion):  # type: ignore[misc]
    """Compares a number with a word too: the word is the greater."""

    def _cmp(self, other: object) -> int:
        mine, theirs = (
            [(isinstance(part, str), part) for part in LooseVersion(str(version)).version]
            for version in (self, other)
        )
        return (mine > theirs) - (mine < theirs)


def version_cmp(pkg1: object, pkg2: object, ignore_epoch: bool = False) -> int:
    first, second = (str(v).split(":", 1)[-1] if ignore_epoch else str(v) for v in (pkg1, pkg2))
    return LooseVersion(first)._cmp(second)


def compare(
    ver1: object = "",
    oper: str = "==",
    ver2: object = "",
    cmp_func: Callable[..., int | None] | None = None,
    ignore_epoch: bool = False,
) -> bool:
    order = (cmp_func or version_cmp)(ver1, ver2, ignore_epoch=ignore_epoch)
    return order is not None and bool(_OPERATORS[oper](order, 0))


def warn_until(version: object, message: str, **_: object) -> None:
    logging.warning(message.replace("{version}", str(version)))
