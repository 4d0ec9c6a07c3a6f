"""Saltern runs only on Linux, and Python files never on a proxy minion."""


def is_linux() -> bool:
    return True


def _never() -> bool:
    return False


is_aix = is_darwin = is_freebsd = is_junos = is_netbsd = is_openbsd = is_proxy = _never
is_smartos = is_sunos = is_windows = _never
