#!/usr/bin/env python3
"""precompiled [ROOT_DIR...]: shares the machine code that scripts/prepare-python.sh has made."""

import os
import sys
from pathlib import Path

prepared = Path(os.environ["SALTERN_CACHE"]) / "python-cases/compiled"
if not prepared.is_dir():
    sys.exit("the Python component is not compiled\nhint: ./x run scripts/prepare-python.sh")
for root in sys.argv[1:] or ["/case/root"]:
    for role in ("minion", "master"):
        cache = Path(root) / "var/cache/salt" / role
        cache.mkdir(parents=True, exist_ok=True)
        (cache / "compiled").symlink_to(prepared)
