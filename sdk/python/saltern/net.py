"""TCP and UDP. A host needs `connect`."""

from typing import Literal, Self

from wit_world.imports import sockets

from . import _host

InterfaceAddress = sockets.InterfaceAddress
# Type checkers take this name for the `typing.Protocol` that the bindings import.
_PROTOCOLS = vars(sockets)["Protocol"]


class Connection:
    """`timeout` is the seconds that connecting, and each later call, may take."""

    def __init__(
        self, host: str, port: int, *, protocol: Literal["tcp", "udp"] = "tcp", timeout: float = 60
    ) -> None:
        chosen = _PROTOCOLS[protocol.upper()]
        self._socket: sockets.Connection | None
        self._socket = _host.call(sockets.connect, chosen, host, port, timeout)

    def send(self, content: str | bytes) -> None:
        """A dry run refuses it."""
        _host.call(self._open().send, _host.to_bytes(content))

    def receive(self, limit: int = 65536) -> bytes:
        """What has arrived, up to `limit` bytes, or one datagram. Nothing means the end."""
        return _host.call(self._open().receive, limit)

    def close(self) -> None:
        socket, self._socket = self._socket, None
        if socket is not None:
            socket.__exit__(None, None, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _open(self) -> sockets.Connection:
        if self._socket is None:
            raise ValueError("the connection is closed")
        return self._socket


def resolve(host: str) -> list[str]:
    """The IP addresses of a name."""
    return _host.call(sockets.resolve, host)


def local_addresses() -> list[InterfaceAddress]:
    return _host.call(sockets.local_addresses)
