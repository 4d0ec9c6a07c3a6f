"""Values on their way to the host."""

import datetime
from collections.abc import Iterator, Mapping, MappingView, Sequence, Set

from saltern import _wire

decode = _wire.decode

_SCALARS = (str, int, float, bytes, bytearray, datetime.date, type(None))


def encode(value: object) -> str:
    return _wire.encode(_as_data(value))


def _as_data(value: object) -> object:
    """Modules return exceptions, addresses and versions, which Salt's outputters print as text."""
    if isinstance(value, _SCALARS):
        return value
    if isinstance(value, Mapping):
        return {_as_key(key): _as_data(item) for key, item in value.items()}
    if isinstance(value, Sequence | Set | Iterator | MappingView):
        return [_as_data(item) for item in value]  # type: ignore[union-attr]
    return str(value)


def _as_key(key: object) -> object:
    return key if isinstance(key, (*_SCALARS, tuple)) else str(key)
