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


def _marker(mark: Mark) -> Callable[[F], F]:
    def put(function: F) -> F:
        vars(function)["saltern_mark"] = mark
        return function

    return put


def mark_of(member: object) -> Mark | None:
    mark = getattr(member, "saltern_mark", None)
    return mark if isinstance(mark, Mark) else None


@overload
def function(target: F, /) -> F: ...
@overload
def function(target: str, /) -> Callable[[F], F]: ...
def function(target: F | str, /) -> F | Callable[[F], F]:
    """Makes a Salt function, under its own name or as `@function("list")`."""
    if isinstance(target, str):
        return _marker(Mark(target))
    return _marker(Mark(target.__name__))(target)


def operation(name: str) -> Callable[[F], F]:
    """Makes a driver's method answer the function `name`, such as `pkg.install`."""
    return _marker(Mark(_full(name)))


def query(name: str) -> Callable[[F], F]:
    """As `operation`, for one that only looks and so runs in a dry run too."""
    return _marker(Mark(_full(name), is_query=True))


def _full(name: object) -> str:
    if not isinstance(name, str) or "." not in name:
        raise TypeError('an operation is named in full, as in @saltern.operation("pkg.install")')
    return name


@dataclass
class Device:
    # What the device is targeted by.
    id: str
    # Its address, its credentials and whatever else the operator gave for it.
    settings: dict[str, Any] = field(default_factory=dict)


class Driver:
    """One connection to one device, which `__init__` opens."""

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
