"""Before 2019 these were here too, and many public modules still call them so."""

from .args import clean_kwargs, shlex_split
from .data import compare_dicts, is_true, traverse_dict_and_list
from .decorators import memoize
from .files import fopen, mkstemp
from .functools import alias_function, namespaced_function
from .path import check_or_die, which, which_bin
from .platform import is_darwin, is_linux, is_proxy, is_windows
from .stringutils import to_bytes, to_str
from .versions import compare as compare_versions
from .versions import version_cmp, warn_until

__all__ = [
    "alias_function",
    "check_or_die",
    "clean_kwargs",
    "compare_dicts",
    "compare_versions",
    "fopen",
    "is_darwin",
    "is_linux",
    "is_proxy",
    "is_true",
    "is_windows",
    "memoize",
    "mkstemp",
    "namespaced_function",
    "shlex_split",
    "to_bytes",
    "to_str",
    "traverse_dict_and_list",
    "version_cmp",
    "warn_until",
    "which",
    "which_bin",
]
