"""A Python function as Salt sees it: its description, and a call's arguments bound to it."""

import inspect
import re
import typing
from collections.abc import Callable, Iterable
from inspect import Parameter
from typing import Any

from wit_world.imports import types

from . import _convert, _wire
from ._declare import mark_of
from ._errors import InvalidArguments, NoSuchFunction

_ARGS_SECTION = re.compile(r"^Args:\n((?:[ \t]+.*\n|\n)*)", re.MULTILINE)
_ARGS_ENTRY = re.compile(r"^\**(\w+)(?: \(.*?\))?:(.*(?:\n[ \t]+.*)*)", re.MULTILINE)
_COLLECTORS: dict[object, types.ParameterKind] = {
    Parameter.VAR_POSITIONAL: types.ParameterKind.REST,
    Parameter.VAR_KEYWORD: types.ParameterKind.EXTRA,
}


class Function:
    def __init__(self, name: str, body: Callable[..., Any], is_query: bool, is_method: bool):
        if inspect.iscoroutinefunction(body):
            raise TypeError("a module's function cannot be async")
        self.body, self.is_query = body, is_query
        self.parameters = list(inspect.signature(body).parameters.values())[is_method:]
        hints = typing.get_type_hints(body)
        self.types = {p.name: _convert.type_of(hints.get(p.name, Any)) for p in self.parameters}
        doc, docs = _split_doc(inspect.getdoc(body) or "")
        described = [self._describe(p, docs.get(p.name, "")) for p in self.parameters]
        self.signature = types.Signature(name, doc, described)

    def _describe(self, parameter: Parameter, doc: str) -> types.Parameter:
        is_optional = parameter.default is not Parameter.empty
        plain = types.ParameterKind.OPTIONAL if is_optional else types.ParameterKind.REQUIRED
        return types.Parameter(
            parameter.name,
            doc,
            _COLLECTORS.get(parameter.kind, plain),
            self.types[parameter.name].name,
            _wire.encode(parameter.default if is_optional else None),
        )

    def run(self, positional: list[Any], keywords: dict[str, Any], *receiver: object) -> Any:
        """Takes over `positional` and `keywords`. `receiver` is a method's `self`."""
        by_position: list[Any] = [*receiver]
        by_name: dict[str, Any] = {}
        for parameter in self.parameters:
            name = parameter.name
            if parameter.kind is Parameter.VAR_POSITIONAL:
                by_position += [self._convert(name, value) for value in positional]
                positional = []
            elif parameter.kind is Parameter.VAR_KEYWORD:
                by_name |= {key: self._convert(name, value) for key, value in keywords.items()}
                keywords = {}
            elif parameter.kind is Parameter.KEYWORD_ONLY:
                by_name[name] = self._take(parameter, [], keywords)
            else:
                by_position.append(self._take(parameter, positional, keywords))
        if positional:
            raise self._misfit(f"there are too many arguments, by {len(positional)}")
        if keywords:
            raise self._misfit(f"there is no argument '{next(iter(keywords))}'")
        return self.body(*by_position, **by_name)

    def _take(self, parameter: Parameter, positional: list[Any], keywords: dict[str, Any]) -> Any:
        name = parameter.name
        if positional and name in keywords:
            raise InvalidArguments(f"the argument '{name}' is given both by position and by name")
        value = positional.pop(0) if positional else keywords.pop(name, Parameter.empty)
        if parameter.default is not Parameter.empty and (value is None or value is Parameter.empty):
            return parameter.default
        if value is Parameter.empty:
            raise self._misfit(f"the argument '{name}' is missing")
        return self._convert(name, value)

    def _convert(self, name: str, value: object) -> Any:
        wanted = self.types[name]
        try:
            return wanted.convert(value)
        except ValueError:
            reason = f"must be {wanted.name}, not {_convert.shown(value)}"
            raise InvalidArguments(f"the argument '{name}' {reason}") from None

    def _misfit(self, reason: str) -> InvalidArguments:
        names = ", ".join(p.name for p in self.parameters if p.kind is not Parameter.VAR_KEYWORD)
        return InvalidArguments(f"{reason}\nhint: it takes {names or 'no arguments'}")


class Functions(dict[str, Function]):
    """Those of a module's or a class's members that are marked, by their names in Salt."""

    def __init__(self, members: Iterable[Any], are_methods: bool = False) -> None:
        for body in members:
            if not (mark := mark_of(body)):
                continue
            try:
                if mark.name in self and self[mark.name].body is not body:
                    raise TypeError("two functions have this name")
                self[mark.name] = Function(mark.name, body, mark.is_query, are_methods)
            except (TypeError, NameError) as error:
                raise TypeError(f"{mark.name}: {error}") from None

    def __missing__(self, name: str) -> Function:
        raise NoSuchFunction(f"there is no function '{name}'")


def _split_doc(doc: str) -> tuple[str, dict[str, str]]:
    """Takes the `Args:` section out of a docstring, as each parameter's text."""
    before, section, after = [*_ARGS_SECTION.split(doc + "\n", maxsplit=1), "", ""][:3]
    entries = _ARGS_ENTRY.findall(inspect.cleandoc("\n" + section))
    return (before + after).strip(), {name: " ".join(text.split()) for name, text in entries}
