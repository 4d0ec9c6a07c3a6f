import inspect
import shlex
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from salt.exceptions import SaltInvocationError


def clean_kwargs(**keywords: Any) -> dict[str, Any]:
    return {key: value for key, value in keywords.items() if not key.startswith("__")}


def invalid_kwargs(invalid_kwargs: Iterable[str], raise_exc: bool = True) -> str:
    if isinstance(invalid_kwargs, dict):
        invalid_kwargs = [f"{key}={value}" for key, value in invalid_kwargs.items()]
    message = f"The following keyword arguments are not valid: {', '.join(invalid_kwargs)}"
    if raise_exc:
        raise SaltInvocationError(message)
    return message


def shlex_split(s: Any, **options: Any) -> Any:
    return shlex.split(s, **options) if isinstance(s, str) else s


def split_input(val: Any, mapper: Callable[[Any], Any] | None = None) -> list[Any]:
    items = val if isinstance(val, list) else [part.strip() for part in str(val).split(",")]
    return [*map(mapper, items)] if mapper else list(items)


def get_function_argspec(func: Callable[..., Any]) -> "ArgSpec":
    found = inspect.getfullargspec(inspect.unwrap(func))
    return ArgSpec(found.args, found.varargs, found.varkw, found.defaults)


class ArgSpec(NamedTuple):
    args: list[str]
    varargs: str | None
    keywords: str | None
    defaults: tuple[Any, ...] | None
