"""Prints some fields of a log's records about a function. Every line must be a JSON object."""

import json
import sys
from pathlib import Path

for record in map(json.loads, Path(sys.argv[1]).read_text().splitlines()):
    if record.get("function") == sys.argv[2]:
        print(",".join(record), json.dumps([record[key] for key in sys.argv[3:] if key in record]))
