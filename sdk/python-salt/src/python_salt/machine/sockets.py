"""`socket`, for clients of TCP and UDP."""

import errno
import ipaddress
import socket
from typing import Any, Literal, Self

import saltern
from saltern import net

from .. import host, stores
from .errors import error, system_call
from .replacing import replaces

# The host wants a limit where Python has none.
_LONGEST_WAIT = 600.0
_real_socket = socket.socket


def seconds(timeout: object) -> float:
    """`timeout` may be None, or the object that stands for the default."""
    return (
        timeout if isinstance(timeout, int | float) else socket.getdefaulttimeout() or _LONGEST_WAIT
    )


class Socket:
    def __init__(
        self, family: int = socket.AF_INET, type: int = socket.SOCK_STREAM, proto: int = 0
    ) -> None:
        if family not in (socket.AF_INET, socket.AF_INET6):
            raise OSError(errno.EAFNOSUPPORT, "the sandbox has only TCP and UDP sockets")
        self.family, self.type, self.proto = family, type, proto
        self._timeout = socket.getdefaulttimeout()
        self._connection: net.Connection | None = None
        self._peer: tuple[Any, ...] = ()
        # What `makefile` counts: a connection stays open for its files.
        self._io_refs, self._closed = 0, False

    def settimeout(self, timeout: float | None) -> None:
        self._timeout = timeout

    def gettimeout(self) -> float | None:
        return self._timeout

    def setsockopt(self, *_: object) -> None:
        """A client's options only tune it."""

    def connect(self, address: tuple[Any, ...]) -> None:
        protocol: Literal["tcp", "udp"] = "udp" if self.type == socket.SOCK_DGRAM else "tcp"
        name, port = address[:2]
        self._connection = system_call(
            None,
            net.Connection,
            name or "localhost",
            int(port),
            protocol=protocol,
            timeout=seconds(self._timeout),
        )
        self._peer = address

    def connect_ex(self, address: tuple[Any, ...]) -> int:
        try:
            self.connect(address)
        except OSError as failure:
            return failure.errno or errno.EIO
        return 0

    def getpeername(self) -> tuple[Any, ...]:
        self._connected()
        return self._peer

    def send(self, content: bytes) -> int:
        system_call(None, self._connected().send, memoryview(content).tobytes())
        return len(content)

    def sendall(self, content: bytes) -> None:
        self.send(content)

    def sendto(self, content: bytes, address: tuple[Any, ...]) -> int:
        if address != self._peer:
            self.connect(address)
        return self.send(content)

    def recv(self, limit: int) -> bytes:
        return system_call(None, self._connected().receive, limit)

    def recvfrom(self, limit: int) -> tuple[bytes, tuple[Any, ...]]:
        return self.recv(limit), self._peer

    def recv_into(self, buffer: Any, limit: int = 0) -> int:
        piece = self.recv(limit or len(buffer))
        buffer[: len(piece)] = piece
        return len(piece)

    makefile = _real_socket.makefile

    def shutdown(self, how: int) -> None:
        if how == socket.SHUT_WR:
            raise OSError(errno.ENOTSUP, "the sandbox cannot close half of a connection")
        self.close()

    def close(self) -> None:
        self._closed = True
        if self._connection and not self._io_refs:
            self._connection.close()
            self._connection = None

    def _decref_socketios(self) -> None:
        self._io_refs -= 1
        if self._closed:
            self.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"a socket in the sandbox has no `{name}`: it can only be a client")

    def _connected(self) -> net.Connection:
        if not self._connection:
            raise error(errno.EBADF if self._closed else errno.ENOTCONN)
        return self._connection


vars(socket).update(socket=Socket, AF_UNIX=1)


@replaces(socket)
def create_connection(
    address: tuple[Any, ...], timeout: object = None, source_address: None = None
) -> Socket:
    """Connects by name, since a grant names the host and not its addresses."""
    connection = Socket()
    connection.settimeout(seconds(timeout))
    connection.connect(address)
    return connection


def _addresses(name: str, family: int) -> list[str]:
    try:
        found = [str(ipaddress.ip_address(name))]
    except ValueError:
        try:
            found = host.call(net.resolve, name)
        except saltern.Error:
            found = []
    if not (found := [each for each in found if family in (socket.AF_UNSPEC, _family(each))]):
        raise socket.gaierror(-2, "Name or service not known")
    return found


def _family(address: str) -> socket.AddressFamily:
    return socket.AF_INET6 if ":" in address else socket.AF_INET


@replaces(socket)
def getaddrinfo(
    host: str,
    port: int | str | None,
    family: int = 0,
    type: int = 0,
    proto: int = 0,
    flags: int = 0,
) -> list[tuple[Any, ...]]:
    kinds = {socket.SOCK_STREAM: socket.IPPROTO_TCP, socket.SOCK_DGRAM: socket.IPPROTO_UDP}
    return [
        (_family(address), kind, number, "", (address, int(port or 0), *(0, 0) * (":" in address)))
        for address in _addresses(host, family)
        for kind, number in kinds.items()
        if type in (0, kind) and proto in (0, number)
    ]


@replaces(socket)
def gethostbyname(name: str) -> str:
    return _addresses(name, socket.AF_INET)[0]


@replaces(socket)
def gethostbyname_ex(name: str) -> tuple[str, list[str], list[str]]:
    return name, [], _addresses(name, socket.AF_INET)


@replaces(socket)
def gethostbyaddr(address: str) -> Any:
    raise NotImplementedError("the sandbox cannot look up the name of an address")


@replaces(socket)
def gethostname() -> str:
    return str(stores.grains["nodename"])


@replaces(socket)
def getfqdn(name: str = "") -> str:
    return str(stores.grains["fqdn"]) if name in ("", gethostname()) else name
