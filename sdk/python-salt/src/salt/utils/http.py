from typing import Any

import salt.loader


def query(url: str, method: str = "GET", opts: object = None, **options: object) -> Any:
    """The function `http.query`, which takes the same arguments."""
    return salt.loader.minion_mods()["http.query"](url, method=method, **options)
