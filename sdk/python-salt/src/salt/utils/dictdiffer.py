from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any


@dataclass
class DictDiffer:
    """Compares the keys of two maps."""

    current_dict: Mapping[Any, Any]
    past_dict: Mapping[Any, Any]

    def added(self) -> set[Any]:
        return self.current_dict.keys() - self.past_dict.keys()

    def removed(self) -> set[Any]:
        return self.past_dict.keys() - self.current_dict.keys()

    def changed(self) -> set[Any]:
        return (self.current_dict.keys() & self.past_dict.keys()) - self.unchanged()

    def unchanged(self) -> set[Any]:
        return {k for k, old in self.past_dict.items() if (k, old) in self.current_dict.items()}


diff = DictDiffer


def deep_diff(old: Any, new: Any, ignore: Collection[Any] | None = None) -> dict[str, Any]:
    """Each side without what the other has too. `ignore` names top-level keys to leave out."""
    old, new = ({k: v for k, v in side.items() if k not in (ignore or ())} for side in (old, new))
    sides = {"old": _without(old, new), "new": _without(new, old)}
    return {name: side for name, side in sides.items() if side}


def _without(side: Any, other: Any) -> Any:
    if not isinstance(side, Mapping) or not isinstance(other, Mapping):
        return side
    return {k: _without(v, other.get(k)) for k, v in side.items() if (k, v) not in other.items()}
