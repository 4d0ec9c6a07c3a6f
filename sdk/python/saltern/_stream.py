"""Content too large to pass in one piece."""

import io
from typing import Any

from wit_world.imports import streams

from . import _host

_CHUNK = 1 << 20


class Reader(io.RawIOBase):
    """A file, a `salt://` source or an HTTP body: a binary file that is read once, to its end."""

    def __init__(self, stream: streams.Reader) -> None:
        self._stream = stream

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        view = memoryview(buffer).cast("B")
        piece = _host.call(self._open().read, min(len(view), _CHUNK))
        view[: len(piece)] = piece
        return len(piece)

    def readall(self) -> bytes:
        return b"".join(iter(lambda: _host.call(self._open().read, _CHUNK), b""))

    def digest(self, algorithm: str) -> str:
        """The hash of all that is left, which does not pass through the module."""
        return _host.call(self._open().digest, algorithm)

    def close(self) -> None:
        if not self.closed:
            self._stream.__exit__(None, None, None)
        super().close()

    def _open(self) -> streams.Reader:
        if self.closed:
            raise ValueError("the reader is closed")
        return self._stream
