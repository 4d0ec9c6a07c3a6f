import functools
import inspect
from collections.abc import Callable
from typing import Any

Function = Callable[..., Any]


def memoize(function: Function) -> Function:
    """Tells arguments apart by their text, so they need not be hashable."""
    answers: dict[str, Any] = {}

    @functools.wraps(function)
    def remembered(*arguments: object, **keywords: object) -> Any:
        key = repr((arguments, sorted(keywords.items())))
        if key not in answers:
            answers[key] = function(*arguments, **keywords)
        return answers[key]

    return remembered


def depends(*needs: object, fallback_function: Function | None = None) -> Callable[[Function], Any]:
    """Withdraws a function unless each need holds: a truth, or the name of an imported module."""

    def decide(function: Function) -> Function | None:
        names = inspect.unwrap(function).__globals__
        if all(need in names if isinstance(need, str) else need for need in needs):
            return function
        return fallback_function

    return decide
