"""`http.client`, `urllib.request` and `requests` on the host's HTTP, which also has TLS."""

import errno
import http.client
import io
import logging
import warnings
from typing import Any

import saltern
from saltern import http as host_http

from .. import host
from . import tls
from .sockets import seconds

# The host frames each message itself.
_FRAMING = ("connection", "content-length", "transfer-encoding")


class _Exchange:
    """Stands in for a connection's socket: takes a request's bytes, and gives the response's."""

    def __init__(self, origin: str, context: tls.SSLContext, timeout: object) -> None:
        self._origin, self._context, self._timeout = origin, context, timeout
        self._sent = bytearray()

    def sendall(self, content: bytes) -> None:
        self._sent += content

    def close(self) -> None:
        pass

    def makefile(self, _mode: str) -> io.BufferedReader:
        sent = io.BytesIO(self._sent)
        method, target, _ = sent.readline().decode("latin-1").split()
        headers = http.client.parse_headers(sent)
        is_chunked = headers.get("transfer-encoding") == "chunked"
        try:
            response = host.call(
                host_http.request,
                method,
                self._origin + target if target.startswith("/") else target,
                headers={k: v for k, v in headers.items() if k.lower() not in (*_FRAMING, "host")}
                | _foreign_host(headers.get("host"), self._origin),
                body=_unchunk(sent) if is_chunked else sent.read(),
                certificates=self._context.certificates,
                verify=self._context.verify_mode != tls.CERT_NONE,
                timeout=seconds(self._timeout),
            )
        except saltern.Error as failure:
            raise _as_connection_error(failure) from None
        reason = http.client.responses.get(response.status, "")
        lines = [
            f"{name}: {value}"
            for name, value in response.headers
            if name.lower() not in _FRAMING[::2]
        ]
        head = "\r\n".join(
            [f"HTTP/1.1 {response.status} {reason}", *lines, "Connection: close", "", ""]
        )
        return io.BufferedReader(_Response(head.encode("latin-1", "replace"), response.body))


class _Response(io.RawIOBase):
    def __init__(self, head: bytes, body: saltern.Reader) -> None:
        self._head, self._body = io.BytesIO(head), body

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return self._head.readinto(buffer) or host.call(self._body.readinto, buffer)
        except saltern.Error as failure:
            raise _as_connection_error(failure) from None

    def close(self) -> None:
        self._body.close()
        super().close()


def _foreign_host(name: str | None, origin: str) -> dict[str, str]:
    """The usual `Host` is left to the host, or it would follow a redirect to another server."""
    address = origin.partition("://")[2]
    return {} if name in (None, address, address.rpartition(":")[0]) else {"Host": str(name)}


def _unchunk(sent: io.BytesIO) -> bytes:
    pieces = []
    while size := int(sent.readline(), 16):
        pieces.append(sent.read(size))
        sent.readline()
    return b"".join(pieces)


def _as_connection_error(failure: saltern.Error) -> OSError:
    message = str(failure)
    if isinstance(failure, saltern.TimedOut):
        return TimeoutError(message)
    if "certificate" in message:
        return tls.SSLCertVerificationError(message)
    return (
        OSError(errno.ECONNREFUSED, message) if "refused" in message else ConnectionError(message)
    )


def _connect(connection: Any) -> None:
    scheme = "https" if isinstance(connection, HTTPSConnection) else "http"
    name = f"[{connection.host}]" if ":" in connection.host else connection.host
    context = getattr(connection, "context", None) or tls._create_default_https_context()
    connection.sock = _Exchange(f"{scheme}://{name}:{connection.port}", context, connection.timeout)


class HTTPSConnection(http.client.HTTPConnection):
    default_port = http.client.HTTPS_PORT

    def __init__(
        self, *arguments: Any, context: tls.SSLContext | None = None, **keywords: Any
    ) -> None:
        super().__init__(*arguments, **keywords)
        self.context = context


def _send(
    adapter: Any,
    request: Any,
    timeout: Any = None,
    verify: Any = True,
    cert: Any = None,
    **more: Any,
) -> Any:
    """`requests`' transport."""
    import requests
    import urllib3

    if any((more.get("proxies") or {}).values()):
        raise NotImplementedError("the sandbox cannot send a request through a proxy")
    url = urllib3.util.parse_url(request.url)
    has_bundle = url.scheme == "https" and isinstance(verify, str)
    context = tls.create_default_context(cafile=verify if has_bundle else None)
    context.verify_mode = tls.CERT_REQUIRED if verify else tls.CERT_NONE
    if cert:
        context.load_cert_chain(cert)
    timeout = timeout[-1] if isinstance(timeout, tuple) else timeout
    connection: http.client.HTTPConnection
    if url.scheme == "https":
        connection = HTTPSConnection(url.netloc, timeout=timeout, context=context)
    else:
        connection = http.client.HTTPConnection(url.netloc, timeout=timeout)
    headers = {k: v for k, v in request.headers.items() if k.lower() != "transfer-encoding"}
    body = request.body.encode() if isinstance(request.body, str) else request.body
    if isinstance(request.body, str):
        headers["Content-Length"] = str(len(body))
    try:
        connection.request(request.method, request.path_url, body, headers)
        answer = connection.getresponse()
    except TimeoutError as failure:
        raise requests.exceptions.ReadTimeout(failure, request=request) from None
    except tls.SSLError as failure:
        raise requests.exceptions.SSLError(failure, request=request) from None
    except OSError as failure:
        raise requests.exceptions.ConnectionError(failure, request=request) from None
    raw = urllib3.HTTPResponse(
        answer,
        urllib3.HTTPHeaderDict(answer.getheaders()),
        answer.status,
        reason=answer.reason,
        preload_content=False,
        decode_content=False,
        original_response=answer,
        request_method=request.method,
    )
    return adapter.build_response(request, raw)


def install() -> None:
    """`urllib.request` decides as it is imported whether there is HTTPS, so that comes after."""
    http.client.HTTPConnection.connect = _connect  # type: ignore[method-assign, assignment]
    vars(http.client).update(
        HTTPSConnection=HTTPSConnection,
        _create_https_context=lambda _: tls._create_default_https_context(),
    )
    import urllib.request

    vars(urllib.request)["getproxies"] = dict  # The host knows of no proxies.
    # It warns that it has no detector of character sets.
    with warnings.catch_warnings(action="ignore"):
        import requests
    requests.adapters.HTTPAdapter.send = _send
    # It would look in the home folder for every request.
    requests.sessions.get_netrc_auth = lambda *_: None
    requests.sessions.get_environ_proxies = lambda *_, **__: {}
    logging.getLogger("urllib3").setLevel(logging.ERROR)
