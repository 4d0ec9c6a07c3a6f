"""What functions answer."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from wit_world.imports import job
from wit_world.imports.types import Verdict

from . import _host

RESULTS = {Verdict.SUCCEEDED: True, Verdict.FAILED: False, Verdict.PENDING: None}


@dataclass
class Reply:
    """A value with a return code, for a failure that still has something to show."""

    value: Any
    retcode: int = 0


@dataclass
class Outcome:
    """What a state did. `result` is None for a change that a dry run left unmade."""

    result: bool | None
    comment: str
    changes: dict[Any, Any] = field(default_factory=dict)
    # Further keys of the state's return, such as `warnings`.
    extra: dict[str, Any] = field(default_factory=dict)


def unchanged(comment: str) -> Outcome:
    """All was already as described."""
    return Outcome(True, comment)


def failed(comment: str) -> Outcome:
    return Outcome(False, comment)


def change(
    changes: Mapping[Any, Any], make: Callable[[], object], *, would: str, did: str
) -> Outcome:
    """Calls `make`, unless this is a dry run, and reports `changes` with the fitting comment."""
    if _host.call(job.is_dry_run):
        return Outcome(None, would, dict(changes))
    make()
    return Outcome(True, did, dict(changes))
