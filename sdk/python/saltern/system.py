"""Time, randomness and hashes."""

from wit_world.imports import system

from . import _host


def now() -> float:
    """Seconds since 1970."""
    return _host.call(system.now)


def format_time(time: float, format: str, *, utc: bool = False) -> str:
    """As C's `strftime`, in the machine's time zone or in UTC."""
    return _host.call(system.format_time, time, format, utc)


def sleep(seconds: float) -> None:
    _host.call(system.sleep, seconds)


def random_bytes(count: int) -> bytes:
    """Fit for secrets."""
    return _host.call(system.random_bytes, count)


def digest(algorithm: str, content: str | bytes) -> str:
    """Lower-case hexadecimal of `md5`, `sha1`, `sha224`, `sha256`, `sha384` or `sha512`."""
    return _host.call(system.digest, algorithm, _host.to_bytes(content))
