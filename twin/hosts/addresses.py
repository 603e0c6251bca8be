"""What kind of place an address is."""

from enum import Enum, auto
from ipaddress import IPv4Address, IPv6Address, ip_network

Address = IPv4Address | IPv6Address


class AddressKind(Enum):
    EXAMPLE = auto()
    PUBLIC = auto()
    PRIVATE = auto()
    LOOPBACK = auto()
    FORBIDDEN = auto()
    """Link-local, a cloud's metadata service, or no single host."""


_RANGES = {
    AddressKind.FORBIDDEN: "169.254.0.0/16 100.100.100.200/32 168.63.129.16/32 192.0.0.0/24 224.0.0.0/4"
    " 255.255.255.255/32 fe80::/10 ff00::/8 fd00:ec2::/32 fd20:ce::254/128"
    " fd00:c1::a9fe:a9fe/128 fd00:42::42/128",
    AddressKind.LOOPBACK: "127.0.0.0/8 0.0.0.0/8",
    # 198.18.0.0/15 is left out: some VPNs answer every look-up from it.
    AddressKind.PRIVATE: "10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 100.64.0.0/10 fc00::/7 fec0::/10",
    AddressKind.EXAMPLE: "192.0.2.0/24 198.51.100.0/24 203.0.113.0/24 2001:db8::/32 3fff::/20",
}
_NETWORKS = [(ip_network(each), kind) for kind, ranges in _RANGES.items() for each in ranges.split()]
# These end in an IPv4 address, and lead to it. The first also holds ::1, which so becomes 0.0.0.1.
_WRAPPERS = [ip_network(each) for each in ("::/96", "::ffff:0:0/96", "64:ff9b::/96", "64:ff9b:1::/48")]


def kind_of(address: Address) -> AddressKind:
    if isinstance(address, IPv6Address):
        if any(address in wrapper for wrapper in _WRAPPERS):
            address = IPv4Address(address.packed[-4:])
        else:
            address = address.sixtofour or (address.teredo[1] if address.teredo else address)
    return next((kind for network, kind in _NETWORKS if address in network), AddressKind.PUBLIC)
