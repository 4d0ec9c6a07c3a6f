import netaddr
