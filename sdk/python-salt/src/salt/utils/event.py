"""Sends events. A module cannot listen for them."""

from typing import Any, Self

from python_salt import host, values
from wit_world.imports import job


class SaltEvent:
    def __init__(self, *_: object, **__: object) -> None:
        """There is one bus: that of the minion or master on which the module runs."""

    def fire_event(self, data: object, tag: str, timeout: object = None) -> bool:
        host.call_binding(job.send_event, tag, values.encode(data))
        return True

    fire_master = fire_event

    def destroy(self) -> None:
        pass

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"an event bus in the sandbox has no `{name}`: it can only send")


MasterEvent = MinionEvent = get_event = get_master_event = SaltEvent


def tagify(suffix: object = "", prefix: str = "", base: str = "salt") -> str:
    parts = [base, prefix, *(suffix if isinstance(suffix, list) else [suffix])]
    return "/".join(str(part) for part in parts if part)
