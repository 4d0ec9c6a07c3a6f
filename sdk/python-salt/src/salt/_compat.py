import ipaddress
from xml.etree import ElementTree

__all__ = ["ElementTree", "ipaddress"]
