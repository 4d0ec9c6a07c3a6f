"""The job that the module runs in, and the other modules.

A key is a path such as `nginx:server:port`. The empty key stands for everything.
"""

from typing import Any

from wit_world.imports import job, types

from . import _host, _wire
from ._outcome import RESULTS, Outcome, Reply


def is_dry_run() -> bool:
    return _host.call(job.is_dry_run)


def grain(key: str = "", default: Any = None) -> Any:
    return _or_default(_host.call(job.grain, key), default)


def pillar(key: str = "", default: Any = None) -> Any:
    """Needs `pillar`."""
    return _or_default(_host.call(job.pillar, key), default)


def config(key: str = "", default: Any = None) -> Any:
    """Needs `config`."""
    return _or_default(_host.call(job.config, key), default)


def call(function: str, /, *positional: object, **keywords: object) -> Any:
    """What an execution function returns, whatever its return code. Needs `call`."""
    return call_for_reply(function, *positional, **keywords).value


def call_for_reply(function: str, /, *positional: object, **keywords: object) -> Reply:
    """As `call`, with the return code."""
    arguments = types.Arguments(_wire.encode(positional), _wire.encode(keywords))
    reply = _host.call(job.call, function, arguments)
    return Reply(_wire.decode(reply.value), reply.retcode)


def apply(function: str, /, **arguments: object) -> Outcome:
    """Applies a state function. Needs `states`."""
    outcome = _host.call(job.apply, function, _wire.encode(arguments))
    changes, extra = _wire.decode(outcome.changes), _wire.decode(outcome.extra)
    return Outcome(RESULTS[outcome.verdict], outcome.comment, changes, extra)


def has_function(function: str) -> bool:
    return _host.call(job.has_function, function)


def send_event(tag: str, data: object) -> None:
    """Needs `events`."""
    _host.call(job.send_event, tag, _wire.encode(data))


def _or_default(found: str | None, default: Any) -> Any:
    return default if found is None else _wire.decode(found)
