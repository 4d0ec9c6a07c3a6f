from typing import Any

import yaml

import salt.utils.yaml

from . import DeserializationError, SerializationError

available = True


def deserialize(stream_or_string: Any) -> Any:
    try:
        return yaml.safe_load(stream_or_string)
    except yaml.YAMLError as error:
        raise DeserializationError(error) from error


def serialize(obj: object, **options: Any) -> str:
    try:
        text: str = salt.utils.yaml.safe_dump(obj, **{"allow_unicode": False} | options)
    except yaml.YAMLError as error:
        raise SerializationError(error) from error
    return text.removesuffix("...\n").removesuffix("\n")
