"""YAML as Salt reads and writes it."""

import collections
from typing import Any

import yaml
from python_salt import stores
from yaml import YAMLError, constructor, parser, scanner

__all__ = [
    "SafeOrderedDumper",
    "SaltYamlSafeLoader",
    "YAMLError",
    "constructor",
    "dump",
    "load",
    "parser",
    "safe_dump",
    "safe_load",
    "scanner",
]


class SaltYamlSafeLoader(yaml.SafeLoader):  # type: ignore[misc]
    """A leading zero makes no octal number, a date stays text, and a key may not come twice."""

    def construct_integer(self, node: Any) -> Any:
        is_padded = node.value.startswith("0") and node.value.isdigit()
        return int(node.value) if is_padded else self.construct_yaml_int(node)

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                if (key.tag, key.value) in seen:
                    problem = f"found conflicting ID '{key.value}'"
                    raise constructor.ConstructorError(None, None, problem, key.start_mark)
                seen.add((key.tag, key.value))
        return super().construct_mapping(node, deep)


SaltYamlSafeLoader.add_constructor("tag:yaml.org,2002:int", SaltYamlSafeLoader.construct_integer)
SaltYamlSafeLoader.add_constructor("tag:yaml.org,2002:timestamp", yaml.SafeLoader.construct_scalar)


class SafeOrderedDumper(yaml.SafeDumper):  # type: ignore[misc]
    def represent_in_order(self, mapping: Any) -> Any:
        return self.represent_dict(list(mapping.items()))


SafeOrderedDumper.add_representer(collections.OrderedDict, SafeOrderedDumper.represent_in_order)
for _kind in collections.defaultdict, stores.Store:
    SafeOrderedDumper.add_representer(_kind, yaml.SafeDumper.represent_dict)


def load(stream: Any, Loader: Any = SaltYamlSafeLoader) -> Any:
    return yaml.load(stream, Loader)


def safe_dump(data: object, stream: Any = None, **options: Any) -> Any:
    usual = {"Dumper": SafeOrderedDumper, "allow_unicode": True, "default_flow_style": None}
    return yaml.dump(data, stream, **usual | options)


safe_load, dump = load, safe_dump
