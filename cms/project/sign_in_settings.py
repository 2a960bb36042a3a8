"""Reading the settings of single sign-on from the environment."""

import re
from typing import Any
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

from cms.project.environment import text, whole_number

_NEEDED = ("REMIT_OIDC_ISSUER", "REMIT_OIDC_CLIENT_ID", "REMIT_OIDC_CLIENT_SECRET")
_GROUP_ROLE = re.compile(r"(?P<group>.*\S)\s*=\s*(?P<role>[\w-]+)(?:@(?P<site>[\w-]+))?")


def oidc_provider(*, passwords: bool) -> dict[str, Any]:
    """Empty if there is none."""
    missing = [name for name in _NEEDED if not text(name)]
    if len(missing) == len(_NEEDED):
        if not passwords:
            raise ImproperlyConfigured(
                "With REMIT_PASSWORDS off, nobody can sign in without REMIT_OIDC_ISSUER."
            )
        return {}
    if missing:
        raise ImproperlyConfigured(f"Single sign-on also needs {' and '.join(missing)}.")
    issuer = text("REMIT_OIDC_ISSUER").removesuffix("/.well-known/openid-configuration").rstrip("/")
    url = urlsplit(issuer)
    # Only TLS vouches for the provider's answers.
    if not (
        url.scheme == "https" or (url.scheme == "http" and url.hostname in ("localhost", "127.0.0.1", "::1"))
    ):
        raise ImproperlyConfigured(f"REMIT_OIDC_ISSUER must be an https address, not `{issuer}`.")
    return {
        "issuer": issuer,
        "client_id": text("REMIT_OIDC_CLIENT_ID"),
        "client_secret": text("REMIT_OIDC_CLIENT_SECRET"),
        "name": text("REMIT_OIDC_NAME") or "single sign-on",
        "scopes": ["openid", "profile", "email", *text("REMIT_OIDC_SCOPES").replace(",", " ").split()],
        "groups_claim": text("REMIT_OIDC_GROUPS_CLAIM") or "groups",
        "roles": _group_roles(),
        "confirm_days": whole_number("REMIT_OIDC_CONFIRM_DAYS", 7),
    }


def _group_roles() -> list[dict[str, str]]:
    value = text("REMIT_OIDC_ROLES")
    # A directory's group names hold commas.
    items = [item.strip() for item in value.split(";" if ";" in value else ",") if item.strip()]
    found = []
    for item in items:
        if not (match := _GROUP_ROLE.fullmatch(item)):
            raise ImproperlyConfigured(f"REMIT_OIDC_ROLES takes GROUP=ROLE or GROUP=ROLE@SITE, not `{item}`.")
        found.append(match.groupdict(""))
    return found
