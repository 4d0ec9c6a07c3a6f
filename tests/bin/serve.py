#!/usr/bin/env python3
"""Serves a folder at http://127.0.0.1:PORT/ until the case ends. Returns once it is listening."""

import argparse
import functools
import os
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer


def main() -> None:
    parser = argparse.ArgumentParser(prog="serve", description=__doc__)
    parser.add_argument("folder", type=os.path.abspath)
    parser.add_argument("port", type=int, nargs="?", default=8000)
    parser.add_argument("--log", default=os.devnull, help="a file for one line a request")
    options = parser.parse_args()

    handler = functools.partial(SimpleHTTPRequestHandler, directory=options.folder)
    server = ThreadingHTTPServer(("127.0.0.1", options.port), handler)
    log = os.open(options.log, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o644)
    if os.fork() == 0:
        os.dup2(log, 1)
        os.dup2(log, 2)
        server.serve_forever()


if __name__ == "__main__":
    main()
