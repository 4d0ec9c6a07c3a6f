"""Makes archives in /tmp/www that try to write to /tmp/outside."""

import io
import tarfile
import zipfile
from tarfile import DIRTYPE, LNKTYPE, REGTYPE, SYMTYPE

TARS = {
    "parent": [("app/../../../tmp/outside/parent", REGTYPE, "")],
    "absolute": [("/tmp/outside/absolute", REGTYPE, "")],
    "symlink": [("app/out", SYMTYPE, "/tmp/outside"), ("app/out/symlink", REGTYPE, "")],
    "hardlink": [("app/in", LNKTYPE, "/tmp/outside/victim"), ("app/in", REGTYPE, "")],
    "planted": [("app/out/planted", REGTYPE, "")],
    "dot": [("./", DIRTYPE, "")],
}
for name, members in TARS.items():
    with tarfile.open(f"/tmp/www/{name}.tar", "w") as archive:
        for path, kind, target in [("app/first", REGTYPE, ""), *members]:
            member = tarfile.TarInfo(path)
            member.type, member.linkname, member.mode = kind, target, 0o777
            archive.addfile(member, io.BytesIO())

with zipfile.ZipFile("/tmp/www/link.zip", "w") as archive:
    link = zipfile.ZipInfo("out")
    link.external_attr = 0o120777 << 16
    archive.writestr(link, "/tmp/outside")
    archive.writestr("out/zip", "")
