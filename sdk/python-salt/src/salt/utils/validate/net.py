import ipaddress
import re


def _is_address(addr: str, version: int) -> bool:
    """With or without a prefix length."""
    try:
        return ipaddress.ip_interface(addr).version == version
    except ValueError:
        return False


def ipv4_addr(addr: str) -> bool:
    return _is_address(addr, 4)


def ipv6_addr(addr: str) -> bool:
    return _is_address(addr, 6)


def ip_addr(addr: str) -> bool:
    return ipv4_addr(addr) or ipv6_addr(addr)


def mac(addr: str) -> bool:
    return bool(re.fullmatch(r"(?i)[0-9a-f]{1,2}([-:.])([0-9a-f]{1,2}\1){4}[0-9a-f]{1,2}", addr))
