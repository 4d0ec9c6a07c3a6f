"""What the component exports. An exception that got past here would be a trap."""

import functools
import inspect
import logging
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any, ParamSpec, TypeVar

import saltern
from componentize_py_types import Err
from salt.utils import dictupdate
from saltern import _host
from wit_world.exports import loader
from wit_world.exports.loader import Kind
from wit_world.imports import types

from . import (
    context,
    errors,
    functions,
    host,
    importing,
    logs,
    machine,
    signatures,
    sources,
    states,
    stores,
    values,
)

P = ParamSpec("P")
T = TypeVar("T")

_FUNCTIONS = {
    Kind.EXECUTION: functions.salt,
    Kind.STATE: functions.states,
    Kind.RUNNER: functions.runners,
}
_SCREEN = logs.Screen()

_module: sources.Loaded | None = None
_signatures: list[types.Signature] = []


@functools.cache
def _start() -> None:
    """What the build could not do to itself."""
    importing.install()
    machine.start()


def _exported(function: Callable[P, T]) -> Callable[P, T]:
    @functools.wraps(function)
    def guarded(*arguments: P.args, **keywords: P.kwargs) -> T:
        _host.is_present, host.denial = True, None
        try:
            try:
                _start()
                stores.begin_call()
                machine.begin_call()
                context.entries.pop("retcode", None)
                context.receive()
                answer = function(*arguments, **keywords)
            finally:
                machine.end_call()
                context.share()
                _SCREEN.flush()
                saltern.log.flush_printed()
            if host.denial:
                raise host.denial
            return answer
        except BaseException as error:
            failure = errors.to_host(host.denial or error)
        raise Err(failure)

    return guarded


def _loaded(function: str | None = None) -> sources.Loaded:
    if not _module:
        raise saltern.Error("no Python file is loaded")
    if function is not None and function not in _module.functions:
        raise saltern.NoSuchFunction(f"there is no function '{function}'")
    return _module


class Loader:
    @_exported
    def load(self, kind: Kind, file: loader.File) -> loader.Loaded:
        global _module, _signatures
        extra = {"__states__": functions.states, "__env__": "base"} if kind is Kind.STATE else {}
        if kind is Kind.RUNNER:
            stores.is_on_master, sys.stdout = True, _SCREEN
            sources.GLOBALS.update(__salt__=functions.runners, __jid_event__=functions.JobEvents())
        importing.folders.append(file.path.partition("/")[0])
        try:
            _module = sources.Loaded(file.path, file.source, extra)
        except sources.Declined as reason:
            return loader.Loaded_Declined(_host.printable(reason))
        except Exception as error:
            raise saltern.Error(errors.explain(error)) from None
        if kind in _FUNCTIONS:
            _FUNCTIONS[kind].local |= _module.by_full_name()
        implicit = states.IMPLICIT if kind is Kind.STATE else ()
        _signatures = [signatures.describe(*each, implicit) for each in _module.functions.items()]
        name, *aliases = map(_host.printable, (_module.name, *_module.aliases))
        outputters = [(function, _host.printable(it)) for function, it in _module.outputters()]
        return loader.Loaded_Ready(loader.Module(name, aliases, outputters, _signatures))

    @_exported
    def collect_grains(self) -> str:
        collected: dict[Any, Any] = {}
        for name, function in sorted(_loaded().by_full_name().items()):
            parameters = inspect.signature(function).parameters
            keywords: dict[str, object] = {"proxy": None} if "proxy" in parameters else {}
            if "grains" in parameters:
                keywords["grains"] = stores.grains.value() | collected
            try:
                found = function(**keywords)
            except Exception as error:
                logging.error("the grain function %s failed: %s", name, errors.explain(error))
                continue
            if isinstance(found, dict):
                deep = stores.opts.get("grains_deep_merge") if found.keys() & collected else False
                collected = dictupdate.update(collected, found) if deep else collected | found
        return values.encode(collected)

    @_exported
    def render(self, file: loader.File, context: str) -> str:
        variables: dict[str, Any] = values.decode(context)
        for name in "salt", "grains", "pillar", "opts":
            variables[name] = sources.GLOBALS[f"__{name}__"]
        variables |= {"__env__": variables.get("saltenv"), "__sls__": variables.get("sls")}
        module = ModuleType(f"salt.loaded.ext.rendered.{variables.get('sls')}")
        sys.modules[module.__name__] = module
        vars(module).update(variables)
        try:
            sources.execute(module, file.path, file.source)
            vars(module).update(variables)
            if callable(run := vars(module).get("run")):
                return values.encode(run())
        except Exception as error:
            raise saltern.Error(errors.explain(error)) from None
        raise saltern.Error(
            f"{file.path} has no function run()\nhint: `#!py` renders what it returns"
        )


class Calls:
    """An execution module or a runner."""

    def describe(self) -> list[types.Signature]:
        return _signatures

    @_exported
    def call(self, name: str, arguments: types.Arguments) -> types.Reply:
        function = _loaded(name).functions[name]
        positional, keywords = (
            values.decode(arguments.positional),
            values.decode(arguments.keywords),
        )
        try:
            answer = function(*positional, **keywords)
        except TypeError as error:
            # With no frame below this one, the function never began.
            if error.__traceback__ and not error.__traceback__.tb_next:
                raise saltern.InvalidArguments(f"{error}.") from None
            raise
        value = values.encode(answer)
        retcode = context.entries.get("retcode") or 0
        return types.Reply(value, retcode if type(retcode) is int and abs(retcode) < 2**31 else 1)


class States:
    def describe(self) -> list[types.Signature]:
        return _signatures

    @_exported
    def apply(self, name: str, arguments: str) -> types.Outcome:
        return states.apply(_loaded(name), name, values.decode(arguments))
