"""What componentize-py runs: loads `src/KIND.py` for each world, and names the exports' classes."""

import importlib
import os
import sys
from collections.abc import Callable
from typing import Any

from saltern import _exports, _snapshot
from wit_world import exports

# salt-extend shows what lies between two of these, and not the rest of componentize-py's report.
_FENCE = "\n--saltern--\n"


def _drives(members: dict[str, Any], is_cloud: bool = False) -> object:
    from saltern._drivers import Drives

    return Drives(members, is_cloud)


_KINDS: dict[str, Callable[[dict[str, Any]], object]] = {
    "execution": _exports.Calls,
    "state": _exports.States,
    "runner": _exports.Calls,
    "proxy": _drives,
    "resource": _drives,
    "cloud": lambda members: _drives(members, is_cloud=True),
}

try:
    sys.path.append(f"{_exports.ROOT}vendor")
    _snapshot.redirect()
    for kind, connect in _KINDS.items():
        if hasattr(exports, interface := f"{kind.title()}Functions"):
            served = connect(vars(importlib.import_module(f"src.{kind}")))
            globals()[interface] = lambda served=served: served
    _snapshot.complete()
except BaseException as error:
    os.write(2, f"{_FENCE}{_exports.explain(error)}{_FENCE}".encode())
    raise
