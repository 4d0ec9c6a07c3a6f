"""Connects functions to what a world exports. An exception that got past here would be a trap."""

import functools
import traceback
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from componentize_py_types import Err
from wit_world.imports import types

from . import _host, _wire, log
from ._binding import Functions
from ._errors import Error
from ._outcome import RESULTS, Outcome, Reply

P = ParamSpec("P")
T = TypeVar("T")

# The build sees the SDK and the project in the first folder of its Python path.
ROOT = "/0/"
_OWN_FRAMES = (
    f"{ROOT}saltern/",
    f"{ROOT}saltern_app.py",
    "<frozen importlib",
    "/python/importlib/",
)
_IMPORT_HINT = "\nhint: a module has only what was imported when it was built; import it at the top"


def exported(function: Callable[P, T]) -> Callable[P, T]:
    """Makes the host reachable, and an error of whatever is raised."""

    @functools.wraps(function)
    def guarded(*arguments: P.args, **keywords: P.kwargs) -> T:
        _host.is_present = True
        try:
            return function(*arguments, **keywords)
        except Error as error:
            kind, message = error.kind, _host.printable(error)
            if kind is types.ErrorKind.NO_SUCH_FUNCTION and not _is_own(error):
                # The function exists, even if one that it called does not.
                kind = types.ErrorKind.FAILED
        except BaseException as error:
            kind, message = types.ErrorKind.FAILED, explain(error)
            message += _IMPORT_HINT * isinstance(error, ModuleNotFoundError)
        finally:
            log.flush_printed()
        raise Err(types.Error(kind, message))

    return guarded


def explain(error: BaseException) -> str:
    """Python's traceback, without the SDK's frames and with paths as the project has them."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [f for f in report.stack if not f.filename.startswith(_OWN_FRAMES)]
    return _host.printable("".join(report.format()).replace(f'File "{ROOT}', 'File "').rstrip())


def _is_own(error: BaseException) -> bool:
    frames = traceback.walk_tb(error.__traceback__)
    return all(frame.f_code.co_filename.startswith(_OWN_FRAMES) for frame, _ in frames)


def run(
    functions: Functions, name: str, arguments: types.Arguments, *receiver: object
) -> types.Reply:
    positional, keywords = _wire.decode(arguments.positional), _wire.decode(arguments.keywords)
    answer = functions[name].run(positional, keywords, *receiver)
    reply = answer if isinstance(answer, Reply) else Reply(answer)
    if not isinstance(reply.retcode, int) or not -(2**31) <= reply.retcode < 2**31:
        raise Error(f"{name} gave {reply.retcode!r} as its retcode, which is no 32-bit integer")
    return types.Reply(_wire.encode(reply.value), reply.retcode)


class Described:
    def __init__(self, members: dict[str, Any]) -> None:
        self.functions = Functions(members.values())
        if not self.functions:
            raise TypeError(f"{members['__name__']} has no function marked @saltern.function")

    def describe(self) -> list[types.Signature]:
        return [function.signature for function in self.functions.values()]


class Calls(Described):
    """An execution module or a runner."""

    @exported
    def call(self, name: str, arguments: types.Arguments) -> types.Reply:
        return run(self.functions, name, arguments)


class States(Described):
    @exported
    def apply(self, name: str, arguments: str) -> types.Outcome:
        outcome = self.functions[name].run([], _wire.decode(arguments))
        if not isinstance(outcome, Outcome):
            raise Error(
                f"{name} returned {type(outcome).__name__}, which is no Outcome\n"
                "hint: a state returns saltern.unchanged(), saltern.change() or saltern.failed()"
            )
        result = None if outcome.result is None else bool(outcome.result)
        return types.Outcome(
            next(verdict for verdict, meaning in RESULTS.items() if meaning is result),
            _wire.encode(dict(outcome.changes)),
            _host.printable(outcome.comment),
            _wire.encode(dict(outcome.extra)),
        )
