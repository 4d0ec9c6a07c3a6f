import contextlib
import json
import re
from typing import Any

load, loads, dump, dumps = json.load, json.loads, json.dump, json.dumps


def find_json(raw: str) -> Any:
    """The first map or list in a program's output."""
    for start in re.finditer(r"[{\[]", raw):
        with contextlib.suppress(ValueError):
            return json.JSONDecoder().raw_decode(raw, start.start())[0]
    raise ValueError("there is no JSON in the text")
