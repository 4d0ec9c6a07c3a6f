#!/usr/bin/env python3
"""peak COMMAND...: runs it with its output dropped, and prints its peak memory in MiB."""

import resource
import subprocess
import sys

subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)
