"""HTTP and HTTPS. The URL's host needs `connect`, and so does that of each redirect."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from wit_world.imports import http

from . import _host
from ._stream import Reader


@dataclass
class Response:
    status: int
    headers: list[tuple[str, str]]
    body: Reader

    def header(self, name: str) -> str | None:
        return next((value for key, value in self.headers if key.lower() == name.lower()), None)

    @cached_property
    def content(self) -> bytes:
        """All that was left of `body`."""
        return self.body.readall()

    def text(self) -> str:
        return self.content.decode(errors="replace")

    def json(self) -> Any:
        return json.loads(self.content)


def request(
    method: str,
    url: str,
    *,
    headers: Mapping[str, str] | None = None,
    body: str | bytes = b"",
    certificates: str | None = None,
    verify: bool = True,
    timeout: float = 60,
) -> Response:
    """A status such as 404 is no error. A dry run refuses all but GET, HEAD and OPTIONS.

    Args:
        certificates: PEM to trust, in place of the machine's certificate authorities.
        verify: False trusts any server at all, unless `certificates` is given.
        timeout: Seconds that the server may stay silent.
    """
    trust: http.Trust = http.Trust_Anyone() if verify is False else http.Trust_System()
    if certificates is not None:
        trust = http.Trust_Certificates(certificates)
    pairs = list((headers or {}).items())
    sent = http.Request(method, url, pairs, _host.to_bytes(body), trust, timeout)
    response = _host.call(http.send, sent)
    return Response(response.status, response.headers, Reader(response.body))
