"""`__salt__` and `__states__`."""

import json
from abc import abstractmethod
from collections.abc import Callable, Iterator, MutableMapping
from typing import Any

import saltern
from saltern import job
from wit_world.imports import job as job_calls
from wit_world.imports import surroundings, types

from . import context, errors, host, stores, values

Function = Callable[..., Any]

# After a call of one of these modules, grains and pillar may be new.
_REFRESHING = ("grains.", "pillar.", "saltutil.", "state.", "sys.")


class Functions(MutableMapping[str, Function]):
    """Functions by their full names."""

    def __init__(self) -> None:
        # The file's own are called directly, and so see its globals and raise its exceptions.
        self.local: dict[str, Function] = {}

    @abstractmethod
    def find(self, name: str) -> Function | None: ...

    @abstractmethod
    def names(self) -> list[str]: ...

    def __getitem__(self, name: str) -> Function:
        found = self.local.get(name) or (isinstance(name, str) and "." in name and self.find(name))
        if not found:
            raise KeyError(name)
        return found

    def __setitem__(self, name: str, function: Function) -> None:
        self.local[name] = function

    def __delitem__(self, name: str) -> None:
        del self.local[name]

    def __iter__(self) -> Iterator[str]:
        return iter(sorted({*self.names(), *self.local}))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __bool__(self) -> bool:
        return True

    def __getattr__(self, module: str) -> "Module":
        if module.startswith("_"):
            raise AttributeError(module)
        return Module(self, module)


class Module:
    """The middle of `__salt__.cmd.run`."""

    def __init__(self, functions: Functions, name: str) -> None:
        self._functions, self._name = functions, name

    def __getattr__(self, function: str) -> Function:
        try:
            return self._functions[f"{self._name}.{function}"]
        except KeyError:
            raise AttributeError(f"'{self._name}.{function}' is not available") from None


class _Execution(Functions):
    def find(self, name: str) -> Function | None:
        def call(*positional: object, **keywords: object) -> Any:
            if name.startswith("state.") and _wants_dry_run():
                keywords.setdefault("test", True)
            arguments = types.Arguments(values.encode(positional), _encode_keywords(keywords))
            reply = _nested(job_calls.call, name, arguments)
            if name.startswith(_REFRESHING):
                stores.refresh()
            # As in Salt, the last command's status is the job's unless the module says otherwise.
            if reply.retcode or name.startswith("cmd."):
                context.entries["retcode"] = reply.retcode
            return values.decode(reply.value)

        call.__name__ = name.partition(".")[2]
        return call if host.call(job.has_function, name) else None

    def names(self) -> list[str]:
        return surroundings.function_names()


class _States(Functions):
    def find(self, function: str) -> Function | None:
        def apply(name: object = None, *positional: object, **keywords: object) -> dict[str, Any]:
            if positional:
                raise TypeError(f"give {function} its arguments after `name` by keyword")
            if _wants_dry_run():
                raise RuntimeError(
                    f"setting __opts__['test'] cannot make {function} a dry run\n"
                    "hint: call __salt__['state.single'] with test=True"
                )
            outcome = _nested(
                job_calls.apply, function, _encode_keywords({"name": name} | keywords)
            )
            stores.refresh()
            return {
                "name": name,
                "result": saltern._outcome.RESULTS[outcome.verdict],
                "changes": values.decode(outcome.changes),
                "comment": outcome.comment,
                **values.decode(outcome.extra),
            }

        return apply if host.call_binding(surroundings.has_state, function) else None

    def names(self) -> list[str]:
        return list(salt["sys.list_state_functions"]())


class _Runners(Functions):
    """A runner's `__salt__`. The host's calls reach execution functions, on a master too."""

    def find(self, name: str) -> Function | None:
        if not (described := salt["sys.runner_argspec"](name).get(name)):
            return None

        def run(*positional: object, **keywords: object) -> Any:
            # Text that goes by position is read as on a command line, so it is named or quoted.
            if not described["varargs"] and len(positional) <= len(described["args"] or ()):
                named = dict(zip(described["args"] or (), positional, strict=False))
                return salt["saltutil.runner"](name, kwarg=dict(**named, **keywords))
            return salt["saltutil.runner"](name, arg=[*map(_quoted, positional)], kwarg=keywords)

        return run

    def names(self) -> list[str]:
        return list(salt["sys.list_runner_functions"]())


salt, states, runners = _Execution(), _States(), _Runners()


class JobEvents:
    """A runner's `__jid_event__`."""

    def fire_event(self, data: object, tag: str) -> bool:
        if tag != "progress":
            raise ValueError(f"in the sandbox, __jid_event__ fires only 'progress', not {tag!r}")
        salt["master.progress"](data)
        return True


def _quoted(argument: object) -> object:
    """A word with a `#` in it would keep its quotes."""
    if not isinstance(argument, str):
        return argument
    return json.dumps(argument, ensure_ascii=False).replace("#", r"\x23")


def _wants_dry_run() -> bool:
    return bool(stores.opts.get("test")) and not host.call(job.is_dry_run)


def _encode_keywords(keywords: dict[str, object]) -> str:
    return values.encode({k: value for k, value in keywords.items() if not k.startswith("__pub_")})


def _nested(function: Function, *arguments: object) -> Any:
    context.share()
    try:
        return host.call_binding(function, *arguments)
    except saltern.Error as error:
        raise errors.from_host(error) from None
    finally:
        context.receive()
