"""A long link on loopback, for kernels with no `tc netem`.

It has the delay and the rate of one, and the wait for TCP's handshake. It loses nothing, and has
no slow start.
"""

import socket
import time
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread

FAR_ADDRESS = "127.0.0.2"
ROUND_TRIP_SECONDS = 0.1
BYTES_A_SECOND = 500_000_000 / 8


def relay(port: int) -> None:
    """Leads a port of FAR_ADDRESS to the same one of 127.0.0.1, until the process ends."""
    Thread(target=_accept, args=[socket.create_server((FAR_ADDRESS, port))], daemon=True).start()


def _accept(listener: socket.socket) -> None:
    while True:
        near, address = listener.accept()[0], ("127.0.0.1", listener.getsockname()[1])
        try:
            far = socket.create_connection(address)
        except ConnectionRefusedError:
            near.close()
            continue
        # The client may send once its SYN is answered, and the server once that is acknowledged.
        for source, sink, handshake in ((near, far, 1.0), (far, near, 1.5)):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            way: SimpleQueue[tuple[float, bytes]] = SimpleQueue()
            opens = time.monotonic() + handshake * ROUND_TRIP_SECONDS
            Thread(target=_take, args=[source, way, opens], daemon=True).start()
            Thread(target=_deliver, args=[way, sink], daemon=True).start()


def _take(source: socket.socket, way: SimpleQueue[tuple[float, bytes]], free_at: float) -> None:
    with suppress(OSError):
        while data := source.recv(1 << 18):
            free_at = max(free_at, time.monotonic()) + len(data) / BYTES_A_SECOND
            way.put((free_at + ROUND_TRIP_SECONDS / 2, data))
    way.put((0, b""))


def _deliver(way: SimpleQueue[tuple[float, bytes]], sink: socket.socket) -> None:
    with suppress(OSError):
        while (parcel := way.get())[1]:
            time.sleep(max(0, parcel[0] - time.monotonic()))
            sink.sendall(parcel[1])
        sink.shutdown(socket.SHUT_WR)
