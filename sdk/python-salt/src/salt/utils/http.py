from typing import Any

from python_salt import functions


def query(url: str, method: str = "GET", opts: object = None, **options: object) -> Any:
    """The function `http.query`, which takes the same arguments."""
    return functions.salt["http.query"](url, method=method, **options)
