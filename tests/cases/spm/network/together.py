"""Serves repo/ on port 8003, and holds each archive back until three are being asked for."""

import functools
import os
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

THREE = threading.Barrier(3)


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self) -> None:
        if self.path.endswith(".spm"):
            THREE.wait()
        super().do_GET()


server = ThreadingHTTPServer(("127.0.0.1", 8003), functools.partial(Handler, directory="repo"))
if os.fork() == 0:
    server.serve_forever()
