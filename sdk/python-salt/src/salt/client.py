"""Clients, as calls of the functions that do the same, and so under the same permissions."""

from collections.abc import Iterable
from typing import Any

from python_salt import context, functions, stores

from salt.exceptions import SaltClientError


class Caller:
    def __init__(self, c_path: str | None = None, mopts: object = None) -> None:
        self.opts = stores.opts

    def cmd(self, fun: str, *arguments: object, **keywords: object) -> Any:
        return functions.salt[fun](*arguments, **keywords)


class LocalClient:
    def __init__(self, c_path: str | None = None, mopts: object = None) -> None:
        if not stores.is_on_master:
            raise SaltClientError("in the sandbox, only a runner can have a LocalClient")
        self.opts = stores.opts

    def cmd(
        self,
        tgt: object,
        fun: str,
        arg: Iterable[object] = (),
        timeout: float | None = None,
        tgt_type: str = "glob",
        kwarg: dict[str, object] | None = None,
        expr_form: str | None = None,
    ) -> Any:
        returns = functions.runners["salt.execute"](
            tgt, fun, arg=list(arg), timeout=timeout, tgt_type=expr_form or tgt_type, kwarg=kwarg
        )
        # A minion's failure is not the runner's.
        context.entries.pop("retcode", None)
        return returns

    def __enter__(self) -> "LocalClient":
        return self

    def __exit__(self, *_: object) -> None:
        pass


def get_local_client(c_path: str | None = None, mopts: object = None) -> LocalClient:
    return LocalClient()
