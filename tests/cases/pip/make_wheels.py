"""make_wheels.py NAME-VERSION...: writes a wheel of each to /srv/wheels."""

import sys
import zipfile
from pathlib import Path

Path("/srv/wheels").mkdir(parents=True, exist_ok=True)
for package in sys.argv[1:]:
    name, version = package.split("-")
    with zipfile.ZipFile(f"/srv/wheels/{package}-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{name}.py", "")
        wheel.writestr(f"{package}.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
        wheel.writestr(f"{package}.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{package}.dist-info/RECORD", "")
