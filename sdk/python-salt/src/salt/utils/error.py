import builtins
from typing import NoReturn

import salt.exceptions


def raise_error(
    name: str | None = None, args: tuple[object, ...] = (), message: str = ""
) -> NoReturn:
    kind = getattr(salt.exceptions, name or "", None) or getattr(builtins, name or "", None)
    raise (kind or salt.exceptions.SaltException)(*args or [message])
