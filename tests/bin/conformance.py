#!/usr/bin/env python3
"""Builds and tests the conformance module of a language in ./conformance. Prints what fails."""

import argparse
import functools
import json
import os
import shutil
import socket
import ssl
import subprocess
import sys
import tempfile
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

PROJECT = "conformance"
HOST, PORT, TLS_PORT = "127.0.0.1", 8461, 8462


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


class Server(ThreadingHTTPServer):
    def handle_error(self, *_: object) -> None:
        """A module may hang up once it has read enough."""


def make_certificate(path: Path) -> str:
    """Signs itself. Its key is beside it."""
    command = ["openssl", "req", "-x509", "-nodes", "-out", str(path), "-keyout", f"{path}.key"]
    command += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    command += ["-subj", f"/CN={path.name}", "-addext", f"subjectAltName=IP:{HOST}"]
    command += ["-addext", "basicConstraints=CA:FALSE"]
    subprocess.run(command, check=True, stderr=subprocess.DEVNULL)
    return path.read_text()


def shout_back(listener: socket.socket) -> None:
    while True:
        datagram, sender = listener.recvfrom(1024)
        listener.sendto(datagram.upper(), sender)


def serve(folder: Path) -> None:
    """Until this program ends."""
    (folder / "hello.txt").write_text("hello\n")
    handler = functools.partial(Quiet, directory=str(folder))
    plain, secure = (Server((HOST, port), handler) for port in (PORT, TLS_PORT))
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(folder / "SERVER", folder / "SERVER.key")
    secure.socket = tls.wrap_socket(secure.socket, server_side=True)
    datagrams = socket.socket(type=socket.SOCK_DGRAM)
    datagrams.bind((HOST, PORT))
    for work in (plain.serve_forever, secure.serve_forever, lambda: shout_back(datagrams)):
        Thread(target=work, daemon=True).start()


def main() -> int:
    parser = argparse.ArgumentParser(prog="conformance", description=__doc__)
    parser.add_argument("language")
    language = parser.parse_args().language
    specification = Path(os.environ["REPO"], "tests/conformance")

    scaffold = ["salt-extend", "module", PROJECT, "--lang", language]
    subprocess.run(scaffold, check=True, stderr=subprocess.DEVNULL)
    shutil.copytree(specification / language, PROJECT, dirs_exist_ok=True)
    shutil.copy(specification / "manifest.yaml", PROJECT)

    served, tests = Path(tempfile.mkdtemp()), (specification / "tests.yaml").read_text()
    for name in ("SERVER", "OTHER"):
        tests = tests.replace(f"{name}_CERTIFICATE", json.dumps(make_certificate(served / name)))
    Path(PROJECT, "tests.yaml").write_text(tests)
    serve(served)

    test = ["salt-extend", "test", PROJECT]
    tested = subprocess.run(test, check=False, stdout=subprocess.PIPE, text=True)
    for line in tested.stdout.splitlines():
        if not line.startswith("ok "):
            print(line)
    return tested.returncode


if __name__ == "__main__":
    sys.exit(main())
