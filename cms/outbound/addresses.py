"""Which addresses Remit may call: public ones, and whatever the operator allows. Nothing here does I/O."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_network

Address = IPv4Address | IPv6Address

_HOST_NAME = re.compile(r"([a-z0-9_-]+\.)*[a-z_][a-z0-9_-]*")
_GLOBAL_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")
# Not public, though some versions of Python call them global.
_SPECIAL = [
    ip_network(text) for text in ("192.0.0.0/24", "192.88.99.0/24", "2001::/23", "2002::/16", "3fff::/20")
]


@dataclass(frozen=True)
class Allowlist:
    """The private places that an operator has opened."""

    hosts: frozenset[str] = frozenset()
    networks: tuple[IPv4Network | IPv6Network, ...] = ()

    @classmethod
    def parse(cls, items: Iterable[str]) -> "Allowlist":
        """From host names, addresses and networks. Anything else is a `ValueError`."""
        names = [item.lower().rstrip(".") for item in items]
        hosts = frozenset(name for name in names if _HOST_NAME.fullmatch(name))
        return cls(hosts, tuple(ip_network(name, strict=False) for name in names if name not in hosts))


def may_call(host: str, address: Address, allowed: Allowlist) -> bool:
    """Whether a request for `host` may connect to `address`."""
    address = _unwrapped(address)
    return (
        _is_public(address)
        or host.lower().rstrip(".") in allowed.hosts
        or any(address in network for network in allowed.networks)
    )


def _unwrapped(address: Address) -> Address:
    """The IPv4 address that an IPv6 one stands for, if it does."""
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address


def _is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address) and address not in _GLOBAL_UNICAST:
        return False
    return address.is_global and not address.is_multicast and not any(address in net for net in _SPECIAL)
