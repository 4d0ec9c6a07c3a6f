"""Serves /case/served as plain files, to the user ada alone."""

import base64
import functools
from http.server import HTTPServer, SimpleHTTPRequestHandler


class Guarded(SimpleHTTPRequestHandler):
    def do_GET(self) -> None:
        # Only a request to a proxy has the whole URL.
        self.path = self.path.removeprefix("http://127.0.0.1:8000/proxied")
        if self.headers["Authorization"] == f"Basic {base64.b64encode(b'ada:s3cr@t').decode()}":
            return super().do_GET()
        self.send_response(401)
        self.send_header("WWW-Authenticate", "Basic")
        self.end_headers()


HTTPServer(("127.0.0.1", 8000), functools.partial(Guarded, directory="/case/served")).serve_forever()
