"""`ssl`, as far as it says whom an HTTPS request trusts. The host does the rest."""

from typing import Any, NoReturn

CERT_NONE, CERT_OPTIONAL, CERT_REQUIRED = range(3)
PROTOCOL_TLS = PROTOCOL_SSLv23 = 2
PROTOCOL_TLS_CLIENT = 16


class SSLError(OSError):
    pass


class SSLCertVerificationError(SSLError, ValueError):
    pass


CertificateError = SSLCertVerificationError


class SSLSocket:
    """Only for `isinstance`."""


class SSLContext:
    def __init__(self, protocol: int = PROTOCOL_TLS_CLIENT) -> None:
        self.check_hostname = True
        self.verify_mode = CERT_REQUIRED
        # PEM. None is the machine's certificate authorities.
        self.certificates: str | None = None

    def load_verify_locations(self, cafile: Any = None, *, cadata: str | None = None) -> None:
        if cafile:
            with open(cafile) as file:
                cadata = file.read()
        self.certificates = f"{self.certificates or ''}{cadata}\n"

    def load_cert_chain(self, *_: object, **__: object) -> NoReturn:
        raise NotImplementedError("the sandbox cannot present a client certificate")

    def wrap_socket(self, *_: object, **__: object) -> NoReturn:
        raise NotImplementedError("the sandbox has TLS only for HTTPS")


def create_default_context(*, cafile: Any = None, cadata: str | None = None) -> SSLContext:
    context = SSLContext()
    if cafile or cadata:
        context.load_verify_locations(cafile, cadata=cadata)
    return context


def _create_unverified_context() -> SSLContext:
    context = SSLContext()
    context.check_hostname, context.verify_mode = False, CERT_NONE
    return context


_create_default_https_context = create_default_context
