"""Names that modules import from the Python that Salt ships, and that this newer one lacks."""

import shlex
import shutil
import sys
from types import ModuleType

from looseversion import LooseVersion
from salt.utils.versions import StrictVersion


def strtobool(word: str) -> int:
    if word.lower() in ("y", "yes", "t", "true", "on", "1"):
        return 1
    if word.lower() in ("n", "no", "f", "false", "off", "0"):
        return 0
    raise ValueError(f"invalid truth value {word!r}")


def install() -> None:
    modules: dict[str, dict[str, object]] = {
        "pipes": {"quote": shlex.quote},
        "distutils": {"__path__": []},
        "distutils.spawn": {
            "find_executable": lambda name, path=None: shutil.which(name, path=path)
        },
        "distutils.util": {"strtobool": strtobool},
        "distutils.version": {"LooseVersion": LooseVersion, "StrictVersion": StrictVersion},
    }
    for name, members in modules.items():
        module = sys.modules[name] = ModuleType(name)
        vars(module).update(members)
        if "." in name:
            setattr(sys.modules["distutils"], name.partition(".")[2], module)
