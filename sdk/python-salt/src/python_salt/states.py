"""Calls a state function as Salt does, and checks what it returns."""

import inspect
from typing import Any

import saltern
from saltern._outcome import RESULTS
from wit_world.imports import types

from . import errors, values
from .functions import Function
from .sources import Loaded

# The host passes these only to a function that declares them, and `__low__` needs them.
IMPLICIT = ("__id__", "__sls__", "__env__")
_RAISED = "An exception occurred in this state: "
_REQUIRED = ("name", "result", "changes", "comment")


def apply(module: Loaded, name: str, arguments: dict[str, Any]) -> types.Outcome:
    low = {"state": module.name, "fun": name} | arguments
    module.globals.update(__low__=low, __env__=arguments.get("__env__", "base"))
    function = module.functions[name]
    keywords = _keywords(f"{module.name}.{name}", function, arguments)
    try:
        # It is asked before each state until it agrees that once is enough.
        if (initialise := module.functions.get("mod_init")) and initialise(low):
            module.functions["mod_init"] = lambda _: True
        answer = function(**keywords)
    except Exception as error:
        raise saltern.Error(_RAISED + errors.explain(error)) from None
    if fault := _fault_in(answer):
        raise saltern.Error(_RAISED + fault)
    result = None if answer["result"] is None else bool(answer["result"])
    comment = answer["comment"]
    comment = "\n".join(map(str, comment)) if isinstance(comment, list) else str(comment)
    return types.Outcome(
        next(verdict for verdict, meaning in RESULTS.items() if meaning is result),
        values.encode(answer["changes"]),
        comment.encode(errors="backslashreplace").decode(),
        values.encode({key: value for key, value in answer.items() if key not in _REQUIRED[1:]}),
    )


def _keywords(full_name: str, function: Function, arguments: dict[str, Any]) -> dict[str, Any]:
    parameters = inspect.signature(function).parameters
    given = {k: value for k, value in arguments.items() if k in parameters or k not in IMPLICIT}
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        return given
    # The state compiler adds these two, so they are no mistake of the user's.
    unknown = [f"'{k}'" for k in given if k not in parameters and k not in ("name", "sfun")]
    if len(unknown) == 1:
        raise saltern.InvalidArguments(
            f"{unknown[0]} is an invalid keyword argument for '{full_name}'"
        )
    if unknown:
        listed = f"{', '.join(unknown[:-1])} and {unknown[-1]}"
        raise saltern.InvalidArguments(f"{listed} are invalid keyword arguments for '{full_name}'")
    return {key: value for key, value in given.items() if key in parameters}


def _fault_in(answer: object) -> str | None:
    if not isinstance(answer, dict):
        return "Malformed state return. Data must be a dictionary type."
    if not isinstance(answer.get("changes"), dict):
        return "'Changes' should be a dictionary."
    if missing := [key for key in _REQUIRED if key not in answer]:
        return f"The following keys were not present in the state return: {', '.join(missing)}."
    return None
