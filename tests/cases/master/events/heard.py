"""Prints the events in `bus` whose tag matches a glob: each tag, its keys, and the named values."""

import fnmatch
import json
import sys
from pathlib import Path

for line in Path("bus").read_text().splitlines():
    tag, _, text = line.partition("\t")
    if fnmatch.fnmatch(tag, sys.argv[1]):
        data = json.loads(text)
        # Salt leaves the request's own time in a minion's event.
        keys = ",".join(sorted(data.keys() - {"ts"}))
        print(tag, keys, *(json.dumps(data.get(key), sort_keys=True) for key in sys.argv[2:]))
