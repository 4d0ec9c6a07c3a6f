"""A JSON API over TLS at port 8443, another site at 8444, and two that are self-signed."""

import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOKEN = "t0ken/secret"
things = {
    "/api/system": {"model": "PDU-8", "id": "spoofed"},
    "/api/ports/1": {"label": "old", "limit": 16.0, "alarm": {"low": 1, "high": 9}},
    "/api/ports/2": {"label": "old", "on": True},
    "/api/fixed": {"label": "old"},
}
REDIRECTS = {
    "/api/moved": (302, "/api/system"),
    "/api/renamed": (308, "ports/9"),
    "/api/away": (302, "https://localhost:8444/api/"),
    "/api/outside": (302, "/admin?key=1"),
}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def respond(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        with open(f"{self.server.server_port}.log", "a") as log:
            print(self.command, self.path, sent, file=log)
        status, body = self.answer(self.path, json.loads(sent or "null"))
        self.send_response(status)
        if status in (302, 308):
            self.send_header("Location", body)
        # JSON ends with the connection, and TLS with no goodbye, as on many small devices.
        if isinstance(body, str):
            self.send_header("Content-Length", len(body) + (self.path == "/api/cut"))
        self.close_connection = not isinstance(body, str) or self.path == "/api/cut"
        self.end_headers()
        text = body if isinstance(body, str) else json.dumps(body).replace("/", "\\/")
        self.wfile.write(text.encode())

    def answer(self, path, data):
        given = self.headers["X-Key"] or self.headers["Authorization"]
        if given != (TOKEN if self.headers["X-Key"] else f"Bearer {TOKEN}"):
            return 401, {"refused": given}
        if path in REDIRECTS:
            return REDIRECTS[path]
        if path == "/api/broken":
            return 500, {"failed with": given}
        if path in ("/api/peer", "/api/cut"):
            return 200, str(self.client_address[1])
        if path == "/api/count":
            return 200, 42
        if path == "/api/page":
            return 200, "<html>"
        if "?" in path:
            return 200, {"query": path.partition("?")[2]}
        if self.command == "POST":
            path = f"{path}/{data['name']}"
        if self.command in ("POST", "PUT"):
            things[path] = data
        if path not in things:
            return 404, ""
        if self.command == "DELETE":
            del things[path]
            return 204, ""
        if self.command == "PATCH" and path != "/api/fixed":
            things[path] |= data
        return 200, things[path]

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = respond


for port, name in (8446, "named"), (8445, "bare"), (8444, "site"), (8443, "site"):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(f"{name}.pem", f"{name}.key")
    server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever).start()
