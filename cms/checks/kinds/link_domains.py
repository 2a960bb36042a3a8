import re
from collections.abc import Iterable
from typing import Annotated
from urllib.parse import unquote

from pydantic import AfterValidator, Field

from cms.checks.kinds.base import FieldCheck, FieldsSettings, register_check
from cms.checks.subjects import FieldChange
from cms.core.shapes import Label
from cms.schema.facts import FACT
from cms.wording import listed

# Stands in for a fact, whose value can change without this field being checked again.
_A_FACT = "0fact0"
_AFTER_AT = re.compile(r"@([^,;&?\s<>]*)")
_LONGEST_HOST = 254
_SCHEME = re.compile(r"([a-z][a-z0-9+.-]*):(.*)", re.DOTALL)


def _ascii(host: str) -> str:
    # No real host is longer, and encoding one that is would be slow.
    if len(host) > _LONGEST_HOST:
        return f"{host[:_LONGEST_HOST]}…"
    try:
        return host.lower().removesuffix(".").encode("idna").decode()
    except UnicodeError:
        return host


def _validate_domain(domain: str) -> str:
    if not re.fullmatch(r"[a-z0-9_-]+(\.[a-z0-9_-]+)*", _ascii(domain)):
        raise ValueError("Write only the domain, such as `example.com`. Its subdomains count too")
    return domain


@register_check
class LinkDomainsCheck(FieldCheck):
    name = "link_domains"
    about = "Links and pictures may point only at these domains."

    class Settings(FieldsSettings):
        domains: list[Annotated[Label, AfterValidator(_validate_domain)]] = Field(
            max_length=2000, description="Each with its subdomains. Relative links always pass."
        )

    def inspect(self, change: FieldChange) -> Iterable[str]:
        domains = [_ascii(domain) for domain in self.settings.domains]
        hosts = dict.fromkeys(
            host
            for kind, text in change.texts_with_kinds()
            for address in kind.link_targets(FACT.sub(_A_FACT, text))
            for host in _hosts(address)
        )
        outside = [
            host.replace(_A_FACT, "{{fact}}")
            for host in hosts
            if host and (_A_FACT in host or not any(f".{host}".endswith(f".{each}") for each in domains))
        ]
        if outside:
            yield f"{change.place} links to {listed(outside)}. Allowed domains: {listed(self.settings.domains)}."


def _hosts(address: str) -> list[str]:
    """Where a browser or a mail would go, or a scheme that is not the web's. Empty for a link within the site."""
    address = re.sub(r"[\t\n\r]", "", address).lstrip("".join(map(chr, range(33)))).replace("\\", "/").lower()
    scheme, rest = found.groups() if (found := _SCHEME.fullmatch(address)) else ("", address)
    if scheme in ("asset", "tel"):
        return []
    if scheme == "mailto":
        if _A_FACT in rest.partition("?")[0]:
            return [_A_FACT]
        return [_ascii(each) for each in _AFTER_AT.findall(unquote(rest))]
    if scheme not in ("", "http", "https", "ftp"):
        return [f"{scheme}:"]
    authority = re.split(r"[/?#]", rest.lstrip("/"), maxsplit=1)[0]
    if _A_FACT in authority:
        return [authority]
    if not scheme and not rest.startswith("//"):
        return []
    return [_ascii(unquote(re.sub(r":\d*$", "", authority.rpartition("@")[2].split(" ")[0])))]
