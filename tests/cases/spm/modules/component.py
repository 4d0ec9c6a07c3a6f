"""Writes a runner module without code: component.py PERMISSIONS [INTERFACE_TO_IMPORT]"""

import sys


def sized(content: bytes) -> bytes:
    return bytes([len(content) & 0x7F | 0x80, len(content) >> 7]) + content


permissions, *imports = (word.encode() for word in sys.argv[1:])
manifest = b"{format: 1, name: tool, permissions: {%s}}" % permissions
sections = [(0, sized(b"salt:manifest") + manifest), (5, b"\1\1\0")]
for interface in imports:
    # The type of an instance with one function, and an import of that type.
    sections.append((7, b"\1\x42\2\1\x40\0\1\0\4\0" + sized(b"send") + b"\1\0"))
    sections.append((10, b"\1\0" + sized(interface) + b"\5\0"))
sections.append((11, b"\1\0" + sized(b"salt:module/runner-functions@1.0.0") + b"\5\0\0"))
body = b"".join(bytes([kind]) + sized(content) for kind, content in sections)
sys.stdout.buffer.write(b"\0asm\x0d\0\1\0" + body)
