"""What curl cannot do to the API: many connections, and ones that say or read nothing."""

import http.client
import json
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

ADDRESS = ("127.0.0.1", 9191)


def post(path: str, data: object, token: str = "") -> str:
    connection = http.client.HTTPConnection(*ADDRESS)
    headers = {"Content-Type": "application/json", "X-Auth-Token": token}
    connection.request("POST", f"/api{path}", json.dumps(data), headers)
    return connection.getresponse().read().decode()


def crowd(token: str) -> None:
    ping = {"client": "local", "tgt": "one", "fun": "test.ping", "timeout": 120}
    with ThreadPoolExecutor(100) as pool:
        print(*set(pool.map(lambda _: post("/", ping, token), range(100))))
        ping |= {"username": "ann", "password": "open-sesame", "eauth": "sharedsecret"}
        print(*set(pool.map(lambda _: post("/run", ping), range(100))))


def slow_reader(token: str) -> None:
    """Sends more than all buffers hold past a stream that is not read, and then reads it."""
    connection = http.client.HTTPConnection(*ADDRESS)
    connection.sock = socket.socket()
    connection.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65536)
    connection.sock.connect(ADDRESS)
    connection.request("GET", "/api/events", headers={"X-Auth-Token": token})
    stream = connection.getresponse()
    print(*{post("/in/big", "x" * 250_000) for _ in range(50)})
    print(next(line for line in stream if line.startswith(b"tag: salt/netapi/m")).decode(), end="")


def idlers(_: str) -> None:
    """Opens connections until one is turned away, and waits for a slow one to be closed."""
    slow = socket.create_connection(ADDRESS)
    slow.sendall(b"GET /api/ HTTP/1.1\r\nHost:")
    kept = []
    with suppress(ConnectionError):
        while len(kept) < 900:
            connection = http.client.HTTPConnection(*ADDRESS)
            connection.request("POST", "/api/nothing")
            connection.getresponse().read()
            kept.append(connection)
    print("turned away:", 500 < len(kept) < 900)
    print("too slow:", slow.recv(100))


if __name__ == "__main__":
    {"crowd": crowd, "slow-reader": slow_reader, "idlers": idlers}[sys.argv[1]](sys.argv[2])
