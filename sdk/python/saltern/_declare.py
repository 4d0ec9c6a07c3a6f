"""How a module says what it offers."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar, overload

from ._errors import Error

F = TypeVar("F", bound=Callable[..., Any])


@dataclass
class Mark:
    name: str
    is_query: bool = False


class _Marker:
    """A decorator, which stands alone or is given the name that Salt is to use."""

    def __init__(self, is_query: bool = False) -> None:
        self._is_query = is_query

    @overload
    def __call__(self, target: F, /) -> F: ...
    @overload
    def __call__(self, target: str, /) -> Callable[[F], F]: ...
    def __call__(self, target: F | str, /) -> F | Callable[[F], F]:
        def put(function: F) -> F:
            name = target if isinstance(target, str) else function.__name__
            vars(function)["saltern_mark"] = Mark(name, self._is_query)
            return function

        return put if isinstance(target, str) else put(target)


def mark_of(member: object) -> Mark | None:
    mark = getattr(member, "saltern_mark", None)
    return mark if isinstance(mark, Mark) else None


function = _Marker()
"""Makes a Salt function, under its own name or as `@function("list")`."""

operation = _Marker()
"""Makes a driver's method an operation: `@operation("pkg.install")`, or a cloud's `@operation`."""

query = _Marker(is_query=True)
"""As `operation`, for one that only looks and so runs in a dry run too."""


@dataclass
class Device:
    # What the device is targeted by.
    id: str
    # Its address, its credentials and whatever else the operator gave for it.
    settings: dict[str, Any] = field(default_factory=dict)


class Driver:
    """One connection to one device or cloud provider, which `__init__` opens."""

    def __init__(self, device: Device) -> None:
        self.device = device

    @classmethod
    def discover(cls, settings: dict[str, Any]) -> list[Device]:
        """For a resource module: the devices that its entry in the pillar stands for."""
        raise Error(f"{cls.__name__} has no method `discover`")

    def ping(self) -> bool:
        """Whether the device answers. Raising says why it does not."""
        return True

    def grains(self) -> dict[str, Any]:
        return {}

    def disconnect(self) -> None:
        """Called last, unless the instance crashed."""
