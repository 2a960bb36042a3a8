"""The rule is a pure function: nothing here opens a socket."""

from ipaddress import ip_address

import pytest

from cms.outbound.addresses import Allowlist, may_call

PUBLIC = "11.0.0.1 172.32.0.1 100.128.0.1 2a00::1 ::ffff:11.0.0.1 64:ff9b::11.0.0.1"
NOT_PUBLIC = """
    0.0.0.0 0.1.2.3 10.1.2.3 100.64.0.1 127.0.0.1 127.9.9.9 169.254.7.7 172.16.0.1 172.31.255.255 192.0.0.77
    192.0.2.1 192.168.1.1 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255
    :: ::1 fc00::1 fd12::1 fe80::1 fec0::1 ff0e::1 2001:db8::1
    ::ffff:127.0.0.1 ::ffff:100.64.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:a00:1:: 2001::1
"""


def verdict(address, *allowed, host="hooks.example"):
    return may_call(host, ip_address(address), Allowlist.parse(allowed))


@pytest.mark.parametrize("address", PUBLIC.split())
def test_a_public_address_may_be_called(address):
    assert verdict(address)


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_any_other_address_is_refused_however_it_is_wrapped(address):
    assert not verdict(address)


def test_an_allowed_network_opens_only_itself():
    assert verdict("10.1.2.3", "10.1.0.0/16")
    assert verdict("::ffff:10.1.2.3", "10.1.0.0/16")
    assert not verdict("10.2.0.1", "10.1.0.0/16", "fd00::/8")


def test_an_allowed_name_opens_only_that_name():
    assert verdict("10.1.2.3", "Builder.internal", host="builder.internal.")
    assert not verdict("10.1.2.3", "builder.internal", host="x.builder.internal")


@pytest.mark.parametrize("item", ["10.0.0.0/40", "10.0.0", "http://builder", "builder:80", "*"])
def test_a_mistyped_allowance_is_an_error(item):
    with pytest.raises(ValueError, match="does not appear"):
        Allowlist.parse([item])
