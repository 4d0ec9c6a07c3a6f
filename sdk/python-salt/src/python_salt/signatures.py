"""A function as `sys.doc` and the state compiler see it."""

import inspect
from collections.abc import Iterable
from inspect import Parameter

from wit_world.imports import types
from wit_world.imports.types import ParameterKind

from . import values
from .functions import Function

_COLLECTORS: dict[object, ParameterKind] = {
    Parameter.VAR_POSITIONAL: ParameterKind.REST,
    Parameter.VAR_KEYWORD: ParameterKind.EXTRA,
}


def describe(name: str, function: Function, implicit: Iterable[str] = ()) -> types.Signature:
    """`implicit` names optional parameters to add."""
    declared = inspect.signature(function).parameters
    added = [
        Parameter(n, Parameter.KEYWORD_ONLY, default=None) for n in implicit if n not in declared
    ]
    parameters = [_parameter(parameter) for parameter in (*declared.values(), *added)]
    doc = (inspect.getdoc(function) or "").encode(errors="backslashreplace").decode()
    return types.Signature(name, doc, parameters)


def _parameter(parameter: Parameter) -> types.Parameter:
    is_optional = parameter.default is not Parameter.empty
    plain = ParameterKind.OPTIONAL if is_optional else ParameterKind.REQUIRED
    default = values.encode(parameter.default if is_optional else None)
    return types.Parameter(parameter.name, "", _COLLECTORS.get(parameter.kind, plain), "", default)
