"""`os.environ`: all variables if the module may call `environ.items`, or else those granted."""

import os
from collections.abc import Iterator, Mapping, MutableMapping
from typing import Literal

import saltern
from saltern import job, process

from .. import host


class _Environment(MutableMapping[str, str]):
    def __init__(self) -> None:
        self._of_job: dict[str, str] | None = None
        self._is_through_salt = False
        # A dry run may not change the job's variables, so its changes reach only its own programs.
        self._changes: dict[str, str | None] = {}

    def of_job(self) -> dict[str, str]:
        if not host.is_present():
            return {}
        if self._of_job is None:
            try:
                self._of_job, self._is_through_salt = job.call("environ.items"), True
            except saltern.Error:
                self._of_job, self._is_through_salt = process.variables(), False
        return self._of_job

    def copy(self) -> dict[str, str]:
        merged = self.of_job() | self._changes
        return {name: value for name, value in merged.items() if value is not None}

    def __getitem__(self, name: str) -> str:
        value = self._changes.get(name, self.of_job().get(name))
        if value is None:
            raise KeyError(name)
        return value

    def __setitem__(self, name: str, value: str) -> None:
        if not isinstance(value, str):
            raise TypeError(f"str expected, not {type(value).__name__}")
        self._change(name, value)

    def __delitem__(self, name: str) -> None:
        self[name]
        self._change(name, None)

    def __iter__(self) -> Iterator[str]:
        return iter(self.copy())

    def __len__(self) -> int:
        return len(self.copy())

    def __or__(self, other: Mapping[str, str]) -> dict[str, str]:
        return self.copy() | dict(other)

    def __repr__(self) -> str:
        return f"environ({self.copy()})"

    def _change(self, name: str, value: str | None) -> None:
        self.of_job()
        if host.call(job.is_dry_run):
            pass
        elif self._is_through_salt:
            host.call(job.call, "environ.setval", name, False if value is None else value, True)
        else:
            host.call(process.set_variable, name, value)
        self._changes[name] = value


_variables = _Environment()
vars(os).update(environ=_variables, putenv=_variables.__setitem__, supports_bytes_environ=False)


def refresh() -> None:
    _variables._of_job, _variables._changes = None, {}


def for_program(wanted: Mapping[str, str] | None) -> process.Options:
    """Names only the variables that differ from the job's, since each needs a grant."""
    start: Literal["inherited", "fixed"] = "inherited" if "PATH" in process.variables() else "fixed"
    if wanted is None and not _variables._changes:
        return {"environment": start, "variables": {}}
    of_job = _variables.of_job()
    pairs = (_variables if wanted is None else wanted).items()
    given = {os.fsdecode(name): os.fsdecode(value) for name, value in pairs}
    if not of_job.keys() <= given.keys():
        return {"environment": "empty", "variables": given}
    changed = {name: value for name, value in given.items() if of_job.get(name) != value}
    return {"environment": start, "variables": changed}
