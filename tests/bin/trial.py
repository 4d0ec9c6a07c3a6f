#!/usr/bin/env python3
"""trial NAME [--seed N] [--rounds N] [--verbose]: runs one of the trials in tests/faults."""

import os
import sys

os.environ["PYTHONPATH"] = f"{os.environ['REPO']}/tests"
os.execv(sys.executable, [sys.executable, "-B", "-m", "faults.trials", *sys.argv[1:]])
