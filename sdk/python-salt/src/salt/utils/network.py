import ipaddress
import socket
from typing import Any

from python_salt import functions


def _version(text: object) -> int | None:
    try:
        return ipaddress.ip_address(str(text)).version
    except ValueError:
        return None


def is_ip(ip: object) -> bool:
    return _version(ip) is not None


def is_ipv4(ip: object) -> bool:
    return _version(ip) == 4


def is_ipv6(ip: object) -> bool:
    return _version(ip) == 6


def host_to_ips(host: str) -> list[str] | None:
    try:
        return [str(found[4][0]) for found in socket.getaddrinfo(host, 0, type=socket.SOCK_STREAM)]
    except OSError:
        return None


def __getattr__(name: str) -> Any:
    """These are functions of the module `network` too."""
    if name not in ("hw_addr", "in_subnet", "interfaces", "ip_addrs", "ip_addrs6", "subnets"):
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return functions.salt[f"network.{name}"]
