from collections.abc import Iterable
from typing import Any

from python_salt import functions, stores

from salt.exceptions import SaltClientError


class RunnerClient:
    def __init__(self, opts: object = None) -> None:
        if not stores.is_on_master:
            raise SaltClientError("in the sandbox, only a runner can have a RunnerClient")
        self.opts, self.functions = stores.opts, functions.runners

    def cmd(
        self,
        fun: str,
        arg: Iterable[object] | None = None,
        pub_data: object = None,
        kwarg: dict[str, object] | None = None,
        print_event: bool = True,
    ) -> Any:
        return self.functions[fun](*arg or (), **kwarg or {})
