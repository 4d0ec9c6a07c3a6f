"""A module can have only the configuration that it runs under, whatever file it names."""

import os
from typing import Any

from python_salt import stores

from salt.exceptions import SaltConfigurationError


def _running(role: str, path: str | None) -> dict[str, Any]:
    options = stores.opts.value()
    if path and os.path.basename(path) not in (
        role,
        os.path.basename(options.get("conf_file", "")),
    ):
        raise SaltConfigurationError(f"the sandbox has only the running configuration, not {path}")
    if ("master" if stores.is_on_master else "minion") != role:
        raise SaltConfigurationError(f"only a module on a {role} has the {role}'s configuration")
    return options


def minion_config(path: str | None = None) -> dict[str, Any]:
    return _running("minion", path)


def master_config(path: str | None = None) -> dict[str, Any]:
    return _running("master", path)


client_config = master_config
