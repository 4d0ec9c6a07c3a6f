"""Exceptions as the host's errors, and the host's errors as exceptions."""

import builtins
import re
import sys
import traceback
from types import ModuleType

import salt.exceptions
import saltern
from wit_world.imports.types import Error, ErrorKind

from .host import Denial

_OWN_FRAMES = ("/0/python_salt/", "/0/saltern/", "<frozen importlib")
_MANUAL = "see docs/python-modules.md"
_RAISED = re.compile(r"^(?:salt\.exceptions\.)?(\w+): (.*)", re.MULTILINE | re.DOTALL)
_TRACEBACK = "Traceback (most recent call last):\n"


def to_host(error: BaseException) -> Error:
    """Salt shows only the message of the exceptions that modules raise for their users."""
    match error:
        case Denial():
            kind, message = ErrorKind.DENIED, str(error)
        case saltern.Error():
            kind, message = error.kind, str(error)
        case salt.exceptions.SaltInvocationError():
            kind, message = ErrorKind.INVALID_ARGUMENTS, str(error)
        case salt.exceptions.CommandExecutionError():
            kind, message = ErrorKind.FAILED, str(error)
        case salt.exceptions.CommandNotFoundError():
            kind, message = ErrorKind.FAILED, f"a command that it needs was not found: {error}"
        case _:
            kind, message = ErrorKind.FAILED, explain(error)
    return Error(kind, message.encode(errors="backslashreplace").decode())


def from_host(error: saltern.Error) -> Exception:
    """What the called function would have raised, had it run in this interpreter."""
    message = str(error)
    if isinstance(error, saltern.InvalidArguments):
        return salt.exceptions.SaltInvocationError(message)
    if _TRACEBACK in message and (raised := _RAISED.search(message.rpartition(_TRACEBACK)[2])):
        name, text = raised.groups()
        kind = getattr(salt.exceptions, name, None) or getattr(builtins, name, None)
        if isinstance(kind, type) and issubclass(kind, Exception) and "Unicode" not in name:
            again = kind(text.strip("'") if kind is KeyError else text)
            again.__cause__ = salt.exceptions.CommandExecutionError(message)
            return again
    return salt.exceptions.CommandExecutionError(message)


def explain(error: BaseException) -> str:
    """Python's traceback, without this component's own frames."""
    whole = traceback.TracebackException.from_exception(error)
    report: traceback.TracebackException | None = whole
    while report:
        report.stack[:] = [f for f in report.stack if not f.filename.startswith(_OWN_FRAMES)]
        report = report.__cause__ or report.__context__
    return "".join(whole.format()).replace('File "/0/', 'File "').rstrip() + _hint(error)


def _hint(error: BaseException) -> str:
    match error:
        case ModuleNotFoundError(name=str(name)) if name.startswith("salt."):
            return f"\nhint: the sandbox has only a part of `salt`; {_MANUAL}"
        case ModuleNotFoundError():
            return f"\nhint: the machine's Python packages are not in the sandbox; {_MANUAL}"
        case RuntimeError() if "new thread" in str(error):
            return f"\nhint: the sandbox has no threads; {_MANUAL}"
        case ImportError(name=str(name)) | AttributeError(obj=ModuleType(__name__=name)):
            origin = name.partition(".")[0]
            if origin == "salt" or origin in sys.stdlib_module_names:
                return f"\nhint: the sandbox has only a part of `{origin}`; {_MANUAL}"
    return ""
