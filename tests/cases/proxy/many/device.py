"""A device on a port. It answers each line with the connection's number, and logs what it hears."""

import itertools
import socketserver
import sys
import threading

numbers = itertools.count(1)


class Handler(socketserver.StreamRequestHandler):
    def handle(self) -> None:
        number = next(numbers)
        for line in self.rfile:
            word = line.decode().strip()
            print(number, word, flush=True)
            if word == "hang" or word == "hello mute":
                threading.Event().wait()
            if word == "drop":
                return
            self.wfile.write(b"mk2\n" if word == "model" else f"connection {number}\n".encode())


socketserver.ThreadingTCPServer.allow_reuse_address = True
socketserver.ThreadingTCPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
