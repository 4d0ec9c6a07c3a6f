import json
from typing import Any

from . import DeserializationError, SerializationError

available = True


def deserialize(stream_or_string: Any, **options: Any) -> Any:
    text = stream_or_string.read() if hasattr(stream_or_string, "read") else stream_or_string
    try:
        return json.loads(text, **options)
    except ValueError as error:
        raise DeserializationError(error) from error


def serialize(obj: object, **options: Any) -> str:
    try:
        return json.dumps(obj, **options)
    except (TypeError, ValueError) as error:
        raise SerializationError(error) from error
