"""Answers with the request as JSON. /missing is a 404, and /late fails twice before it works."""

import http.server
import itertools
import json

late = itertools.count()


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        headers = [self.headers[name] for name in ["Authorization", "Content-Type", "X-Test"]]
        answer = json.dumps([self.command, self.path, body, headers]).encode()
        if self.path == "/late" and next(late) < 2:
            self.send_response(503)
        else:
            self.send_response(404 if self.path == "/missing" else 200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", len(answer))
        self.end_headers()
        self.wfile.write(answer)

    do_POST = do_PUT = do_GET


server = http.server.HTTPServer(("127.0.0.1", 8000), Handler)
print("ready", flush=True)
server.serve_forever()
