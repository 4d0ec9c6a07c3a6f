"""`subprocess.Popen`. The host runs a program in one call, with all of its input.

So a program starts only when its outcome is needed, or before the next thing that could see what
it did. By then its input and its timeout are known.
"""

import concurrent.futures
import errno
import io
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping
from subprocess import DEVNULL, PIPE, STDOUT
from typing import Any, Self

from saltern import process

from .. import host
from . import descriptors, environment, paths
from .errors import error, system_call
from .replacing import replaces

_unstarted: dict["Popen", None] = {}


class _Input(io.BytesIO):
    def close(self) -> None:
        """What was written must outlast this."""


class _Output(io.RawIOBase):
    def __init__(self, program: "Popen") -> None:
        self._program = program
        self.content = io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._program.wait()
        return self.content.readinto(buffer)


class Popen:
    def __init__(
        self,
        args: Any,
        bufsize: int = -1,
        executable: paths.AnyPath | None = None,
        stdin: Any = None,
        stdout: Any = None,
        stderr: Any = None,
        preexec_fn: object = None,
        close_fds: bool = True,
        shell: bool = False,
        cwd: paths.AnyPath | None = None,
        env: Mapping[str, str] | None = None,
        universal_newlines: bool | None = None,
        *,
        start_new_session: bool = False,
        user: str | int | None = None,
        group: str | int | None = None,
        encoding: str | None = None,
        errors: str | None = None,
        text: bool | None = None,
        umask: int = -1,
    ) -> None:
        if preexec_fn is not None:
            raise ValueError("the sandbox cannot run a preexec_fn\nhint: pass user, group or umask")
        self.args, self.pid = args, 0
        self.returncode: int | None = None
        words = [args] if isinstance(args, str | bytes | os.PathLike) else list(args)
        words = ["/bin/sh", "-c", *words] if shell else words
        self._argv = [os.fsdecode(word) for word in (executable or words[0], *words[1:])]
        self._options = environment.for_program(env)
        self._options["merge_errors"] = stderr == STDOUT
        self._options["user"] = None if user is None else str(user)
        self._options["group"] = None if group is None else str(group)
        self._options["umask"] = paths.mask if umask < 0 else umask
        if (directory := paths.absolute(cwd or paths.directory)) != "/":
            self._options["directory"] = directory
        is_text = text or universal_newlines or encoding or errors
        self._coding = (encoding or "utf-8", errors) if is_text else None
        self._source = _Input() if stdin == PIPE else stdin
        self._sinks = [_Output(self) if sink == PIPE else sink for sink in (stdout, stderr)]
        self.stdin = self._pipe(self._source) if stdin == PIPE else None
        self.stdout, self.stderr = (
            self._pipe(io.BufferedReader(sink)) if isinstance(sink, _Output) else None
            for sink in self._sinks
        )
        self._check_that_it_exists()
        _unstarted[self] = None
        if start_new_session and self._is_unconnected():
            self._start()
        elif stdin != PIPE:
            host.postpone(self, self._run)

    def _check_that_it_exists(self) -> None:
        """Callers expect this error of the constructor."""
        program = self._argv[0]
        has_path = (
            self._options["environment"] == "inherited" or "PATH" in self._options["variables"]
        )
        if "/" not in program and not has_path and not process.which(program):
            raise error(errno.ENOENT, program)

    def _pipe(self, binary: Any) -> Any:
        return (
            io.TextIOWrapper(binary, *self._coding, write_through=True) if self._coding else binary
        )

    def _is_unconnected(self) -> bool:
        return all(end in (None, DEVNULL, STDOUT) for end in (self._source, *self._sinks))

    def _claim(self) -> bool:
        """True the first time, so that a program never runs twice."""
        host.cancel(self)
        return _unstarted.pop(self, False) is None

    def _start(self) -> None:
        if self._claim():
            self.pid = system_call(self._argv[0], process.start, self._argv, **self._options)

    def _run(self, timeout: float | None = None) -> None:
        if not self._claim():
            return
        self.returncode = 127  # Unless it can be run.
        self._options["input"], self._options["timeout"] = _drain(self._source), timeout
        output = system_call(self._argv[0], process.run, self._argv, **self._options)
        self.pid, self.returncode = output.pid, output.status
        _deliver(output.stdout, self._sinks[0], sys.stdout)
        _deliver(output.stderr, self._sinks[1], sys.stderr)
        if output.timed_out:
            raise subprocess.TimeoutExpired(self.args, timeout or 0, output.stdout, output.stderr)

    def wait(self, timeout: float | None = None) -> int:
        self._run(timeout)
        if self.returncode is None:
            raise ChildProcessError(
                errno.ECHILD, "a program in a session of its own cannot be awaited"
            )
        return self.returncode

    def poll(self) -> int | None:
        self._run()
        return self.returncode

    def communicate(self, input: Any = None, timeout: float | None = None) -> tuple[Any, Any]:
        if input and self.stdin:
            self.stdin.write(input)
        self.wait(timeout)
        return self.stdout and self.stdout.read(), self.stderr and self.stderr.read()

    def send_signal(self, number: int) -> None:
        if self._claim():
            self.returncode = -number
        elif self.returncode is None:
            raise OSError(errno.ENOSYS, "the sandbox cannot signal a program")

    def terminate(self) -> None:
        self.send_signal(signal.SIGTERM)

    def kill(self) -> None:
        self.send_signal(signal.SIGKILL)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._run()

    def __class_getitem__(cls, _: object) -> type[Self]:
        return cls


def _drain(source: Any) -> bytes:
    if source in (None, DEVNULL):
        return b""
    if isinstance(source, _Input):
        return source.getvalue()
    if isinstance(source, int):
        return descriptors.find(source).read(-1)
    binary = getattr(source, "buffer", source)
    # A pipeline's author closes the first program's output as soon as the second has it.
    if isinstance(pipe := getattr(binary, "raw", None), _Output):
        pipe._program.wait()
        return pipe.content.read()
    return bytes(binary.read())


def _deliver(content: bytes, sink: Any, inherited: Any) -> None:
    if isinstance(sink, _Output):
        sink.content = io.BytesIO(content)
    elif sink in (None, sys.stdout, sys.stderr):
        (sink or inherited).write(content.decode(errors="replace"))
    elif sink not in (DEVNULL, STDOUT):
        descriptors.write(sink if isinstance(sink, int) else sink.fileno(), content)


def release_unawaited() -> None:
    """A program that nobody waited for outlives the call, unless someone is to have its output."""
    for program in list(_unstarted):
        if host.denial:
            program.kill()
        elif program._is_unconnected():
            program._start()
        else:
            program._run()


vars(subprocess)["Popen"] = Popen
_which = shutil.which


@replaces(os)
def system(command: str) -> int:
    status = subprocess.call(command, shell=True)
    return status << 8 if status >= 0 else -status


@replaces(os)
def WEXITSTATUS(status: int) -> int:
    return status >> 8 & 0xFF


@replaces(shutil)
def which(cmd: Any, mode: int = os.X_OK, path: Any = None) -> Any:
    """The host's search needs no grant."""
    if path is None and "/" not in (name := os.fsdecode(cmd)):
        return host.call(process.which, name)
    return _which(cmd, mode, path)


def _submit(
    _pool: object, function: Callable[..., Any], /, *arguments: object, **keywords: object
) -> concurrent.futures.Future[Any]:
    """There are no threads, so a pool does each piece of work as it is handed in."""
    future: concurrent.futures.Future[Any] = concurrent.futures.Future()
    try:
        future.set_result(function(*arguments, **keywords))
    except Exception as failure:
        future.set_exception(failure)
    return future


concurrent.futures.ThreadPoolExecutor.submit = _submit  # type: ignore[method-assign]
