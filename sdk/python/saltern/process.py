"""Programs. A command line must match `query` or `run` in the manifest; no shell reads it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import fspath
from typing import Literal, TypedDict, Unpack

from wit_world.imports import processes

from . import _host
from ._errors import Error, TimedOut
from ._host import Path


class Options(TypedDict, total=False):
    # Needs `read`.
    directory: Path
    # How the environment starts; "fixed" unless given.
    environment: Literal["fixed", "inherited", "empty"]
    # Each needs `environment`.
    variables: Mapping[str, str]
    # Needs `run_as`.
    user: str | None
    # Needs `*` under `run_as`.
    group: str | None
    umask: int | None
    input: str | bytes
    # Sends standard error to standard output.
    merge_errors: bool
    # Seconds until the program and its children are killed.
    timeout: float | None


@dataclass
class Output:
    pid: int
    # The exit code, or minus the signal that ended the program.
    status: int
    stdout: bytes
    stderr: bytes
    timed_out: bool

    @property
    def succeeded(self) -> bool:
        return self.status == 0 and not self.timed_out


def run(argv: Sequence[Path], **options: Unpack[Options]) -> Output:
    """Runs a program to its end, whatever its status."""
    return Output(**vars(_host.call(processes.run, _command(argv, options))))


def check_output(argv: Sequence[Path], **options: Unpack[Options]) -> str:
    """Runs a program and gives its standard output. A failure is an error with what it said."""
    output = run(argv, **options)
    if output.timed_out:
        raise TimedOut(f"{argv[0]} was stopped for taking too long")
    if not output.succeeded:
        said = (output.stderr.strip() or output.stdout.strip()).decode(errors="replace")
        raise Error(f"{argv[0]} failed with status {output.status}: {said}")
    return output.stdout.decode(errors="replace")


def start(argv: Sequence[Path], **options: Unpack[Options]) -> int:
    """Starts a program that outlives the job, and gives its process id."""
    return _host.call(processes.start, _command(argv, options))


def which(program: str) -> str | None:
    return _host.call(processes.which, program)


def variables() -> dict[str, str]:
    """Those of the job's environment variables that `environment` names."""
    return dict(_host.call(processes.variables))


def set_variable(name: str, value: str | None) -> None:
    """Sets or removes a variable for the rest of the job. Needs `*` under `environment`."""
    _host.call(processes.set_variable, name, value)


def _command(argv: Sequence[Path], options: Options) -> processes.Command:
    if isinstance(argv, str):
        raise TypeError("a command is a list of its words, since no shell reads it")
    if unknown := options.keys() - Options.__optional_keys__:
        raise TypeError(f"a command has no option '{min(unknown)}'")
    directory = options.get("directory")
    return processes.Command(
        argv=[fspath(word) for word in argv],
        directory=None if directory is None else fspath(directory),
        environment=processes.Environment[options.get("environment", "fixed").upper()],
        variables=list(options.get("variables", {}).items()),
        user=options.get("user"),
        group=options.get("group"),
        umask=options.get("umask"),
        input=_host.to_bytes(options.get("input", b"")),
        merge_errors=options.get("merge_errors", False),
        timeout=options.get("timeout"),
    )
