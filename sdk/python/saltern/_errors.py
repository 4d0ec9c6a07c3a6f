"""The errors of host calls, which a module may raise too."""

from wit_world.imports.types import ErrorKind


class Error(Exception):
    """A failure whose message is complete by itself, and so is shown without a traceback."""

    kind = ErrorKind.FAILED


class NoSuchFunction(Error, LookupError):
    """The function that was called does not exist."""

    kind = ErrorKind.NO_SUCH_FUNCTION


class InvalidArguments(Error, ValueError):
    """The caller's arguments are at fault."""

    kind = ErrorKind.INVALID_ARGUMENTS


class Denied(Error, PermissionError):
    """The manifest, the operator or a dry run forbids it."""

    kind = ErrorKind.DENIED


class NotFound(Error, FileNotFoundError):
    """The file, program or source does not exist."""

    kind = ErrorKind.NOT_FOUND


class AlreadyExists(Error, FileExistsError):
    kind = ErrorKind.ALREADY_EXISTS


class TimedOut(Error, TimeoutError):
    kind = ErrorKind.TIMED_OUT


BY_KIND = {error.kind: error for error in Error.__subclasses__()} | {Error.kind: Error}
