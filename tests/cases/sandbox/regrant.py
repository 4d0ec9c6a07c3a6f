"""Writes the probe module with other permissions: regrant.py PERMISSIONS_AS_YAML > probe.wasm"""

import os
import sys
from pathlib import Path

SECTION = b"\x0dsalt:manifest"

probe = Path(os.environ["REPO"], "tests/modules/probe/dist/probe.wasm").read_bytes()
section = SECTION + f"{{format: 1, name: probe, permissions: {{{sys.argv[1]}}}}}".encode()
size = bytes([len(section) & 0x7F | 0x80, len(section) >> 7])
sys.stdout.buffer.write(probe.replace(SECTION, b"\x0dold::manifest") + b"\0" + size + section)
