"""The hosts that a text's links lead to, as a browser would read them."""

import re
from urllib.parse import unquote

from cms.schema.facts import FACT
from cms.schema.kinds.base import Kind

FACT_IN_HOST = "{{fact}}"
# Stands in for a fact, whose value can change without this field being checked again.
_A_FACT = "0fact0"
_AFTER_AT = re.compile(r"@([^,;&?\s<>]*)")
_LONGEST_HOST = 254
_SCHEME = re.compile(r"([a-z][a-z0-9+.-]*):(.*)", re.DOTALL)


def ascii_host(host: str) -> str:
    # No real host is longer, and encoding one that is would be slow.
    if len(host) > _LONGEST_HOST:
        return f"{host[:_LONGEST_HOST]}…"
    try:
        return host.lower().removesuffix(".").encode("idna").decode()
    except UnicodeError:
        return host


def linked_hosts(kind: Kind, text: str) -> list[str]:
    addresses = kind.link_targets(FACT.sub(_A_FACT, text))
    return [host.replace(_A_FACT, FACT_IN_HOST) for address in addresses for host in _hosts(address) if host]


def _hosts(address: str) -> list[str]:
    """Where a browser or a mail would go, or a scheme that is not the web's. Empty for a link within the site."""
    address = re.sub(r"[\t\n\r]", "", address).lstrip("".join(map(chr, range(33)))).replace("\\", "/").lower()
    scheme, rest = found.groups() if (found := _SCHEME.fullmatch(address)) else ("", address)
    if scheme in ("asset", "tel"):
        return []
    if scheme == "mailto":
        if _A_FACT in rest.partition("?")[0]:
            return [_A_FACT]
        return [ascii_host(each) for each in _AFTER_AT.findall(unquote(rest))]
    if scheme not in ("", "http", "https", "ftp"):
        return [f"{scheme}:"]
    authority = re.split(r"[/?#]", rest.lstrip("/"), maxsplit=1)[0]
    if _A_FACT in authority:
        return [authority]
    if not scheme and not rest.startswith("//"):
        return []
    return [ascii_host(unquote(re.sub(r":\d*$", "", authority.rpartition("@")[2].split(" ")[0])))]
