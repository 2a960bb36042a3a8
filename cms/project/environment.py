"""Reading settings from the environment. A bad value is refused in one line that names the variable."""

import importlib
import os
import sys
from collections.abc import Sequence
from email.utils import parseaddr
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import dj_database_url
from django.core.exceptions import ImproperlyConfigured
from django.http.request import split_domain_port

from cms.outbound.addresses import Allowlist

_POSTGRESQL = {"connect_timeout": 5, "keepalives_idle": 30}
_MAIL_PORTS = {"smtp": 25, "smtp+tls": 587, "smtps": 465}


def text(name: str) -> str:
    return os.environ.get(name, "").strip()


def whole_number(name: str, default: int, *, least: int = 1) -> int:
    value = text(name) or str(default)
    if not value.isdecimal() or int(value) < least:
        raise ImproperlyConfigured(f"{name} must be a whole number of at least {least}, not `{value}`.")
    return int(value)


def one_of(name: str, choices: Sequence[str], default: str) -> str:
    value = text(name).lower() or default
    if value not in choices:
        raise ImproperlyConfigured(f"{name} must be one of {', '.join(choices)}, not `{value}`.")
    return value


def switch(name: str, *, default: bool) -> bool:
    on, off = ["1", "true", "yes", "on"], ["0", "false", "no", "off"]
    return one_of(name, on + off, "on" if default else "off") in on


def comma_separated(name: str) -> list[str]:
    return [item.strip() for item in text(name).split(",") if item.strip()]


def outbound_allowlist() -> list[str]:
    items = comma_separated("REMIT_OUTBOUND_ALLOW")
    for item in items:
        try:
            Allowlist.parse([item])
        except ValueError:
            raise ImproperlyConfigured(
                f"REMIT_OUTBOUND_ALLOW takes host names, addresses and networks (10.0.0.0/8), not `{item}`."
            ) from None
    return items


def mcp_origins() -> list[str]:
    origins = [each.lower().rstrip("/") for each in comma_separated("REMIT_MCP_ORIGINS")]
    for origin in origins:
        scheme, _, host = origin.partition("://")
        if not (scheme and split_domain_port(host)[0]):
            raise ImproperlyConfigured(
                f"REMIT_MCP_ORIGINS takes origins such as http://localhost:6274, not `{origin}`."
            )
    return origins


def public_url() -> str:
    """The origin at which people reach Remit, without a final slash. Empty if it is not set."""
    url = text("REMIT_PUBLIC_URL").lower().rstrip("/")
    scheme, _, host = url.partition("://")
    if url and not (scheme in ("http", "https") and split_domain_port(host)[0]):
        raise ImproperlyConfigured(
            "REMIT_PUBLIC_URL must be a scheme and a host with no path, such as https://cms.example.com."
        )
    return url.removesuffix(":443" if scheme == "https" else ":80")


def allowed_hosts(url: str) -> list[str]:
    public = [split_domain_port(urlsplit(url).netloc)[0]] if url else []
    further = comma_separated("REMIT_ALLOWED_HOSTS")
    for host in further:
        if host != "*" and split_domain_port(host) != (host.lower(), ""):
            raise ImproperlyConfigured(
                f"REMIT_ALLOWED_HOSTS takes host names with no scheme or port, not `{host}`."
            )
    return [*public, *further, "localhost", "127.0.0.1", "[::1]"]


def database(home: Path) -> dict[str, Any]:
    try:
        found = dict(dj_database_url.parse(text("DATABASE_URL") or "sqlite:///remit", conn_max_age=None))
    except ValueError:
        found = {}
    options: Any = found.get("OPTIONS", {})
    if found.get("ENGINE") == "django.db.backends.postgresql" and found["NAME"]:
        return found | {"ENGINE": "cms.core.db.backends.postgresql", "OPTIONS": _POSTGRESQL | options}
    if found.get("ENGINE") == "django.db.backends.sqlite3" and found["NAME"] != ":memory:":
        # A transaction that starts as a reader cannot wait to become a writer, so each starts as one.
        options = {
            "transaction_mode": "IMMEDIATE",
            # Only while it connects. After that `cms.core.db.lock_waits` decides.
            "timeout": 60,
            # A commit waits for the disk. On macOS only `fullfsync` does that.
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA fullfsync=ON",
        }
        path = Path(str(found["NAME"])).resolve() if text("DATABASE_URL") else home / "remit.sqlite3"
        return found | {"ENGINE": "cms.core.db.backends.sqlite3", "NAME": str(path), "OPTIONS": options}
    # The value may hold a password, so it is not repeated.
    raise ImproperlyConfigured(
        "DATABASE_URL must be postgres://USER:PASSWORD@HOST:PORT/NAME, with odd characters percent-encoded, "
        "or sqlite:///FILE."
    )


def side_databases(main: dict[str, Any]) -> dict[str, Any]:
    """SQLite's second file: see `cms.core.db.side_database`. Nothing holds its lock for long."""
    if not main["ENGINE"].endswith("sqlite3"):
        return {}
    # Erased text is overwritten at once, so the file need never be locked for rewriting.
    pragmas = "PRAGMA synchronous=NORMAL; PRAGMA fullfsync=ON; PRAGMA secure_delete=ON"
    own = {"ENGINE": "django.db.backends.sqlite3", "NAME": f"{main['NAME']}-calls"}
    return {"side": main | own | {"OPTIONS": main["OPTIONS"] | {"init_command": pragmas}}}


def file_storage() -> dict[str, Any]:
    if not (bucket := text("REMIT_S3_BUCKET")):
        return {"BACKEND": "django.core.files.storage.FileSystemStorage"}
    if not (find_spec("storages") and find_spec("boto3")):
        raise ImproperlyConfigured("REMIT_S3_BUCKET needs Remit's `s3` extra: pip install '.[s3]'.")
    endpoint = text("REMIT_S3_ENDPOINT")
    if endpoint and not endpoint.startswith(("http://", "https://")):
        raise ImproperlyConfigured("REMIT_S3_ENDPOINT must be an http or https URL.")
    options = {
        "bucket_name": bucket,
        "endpoint_url": endpoint or None,
        "region_name": text("REMIT_S3_REGION") or None,
        "location": text("REMIT_S3_PREFIX").strip("/"),
        "addressing_style": "path" if endpoint else None,
        "max_memory_size": 4 * 1024 * 1024,
    }
    return {"BACKEND": "cms.media.s3.BucketStorage", "OPTIONS": options}


def mail_server(public_url: str) -> dict[str, Any]:
    """Django's settings for the server in EMAIL_URL. A password is only ever sent over TLS."""
    if not text("EMAIL_URL"):
        return {"EMAIL_HOST": ""}
    try:
        url = urlsplit(text("EMAIL_URL"))
        port = url.port or _MAIL_PORTS[url.scheme]
        understood = url.scheme in _MAIL_PORTS and url.hostname and not (url.path.strip("/") or url.query)
    except (KeyError, ValueError):
        understood = False
    if not understood:
        raise ImproperlyConfigured(
            "EMAIL_URL must be smtp://USER:PASSWORD@HOST:PORT, with odd characters percent-encoded. "
            "smtp+tls:// always uses STARTTLS, and smtps:// uses TLS from the start."
        )
    if not public_url:
        raise ImproperlyConfigured("EMAIL_URL needs REMIT_PUBLIC_URL, for the links in mails.")
    sender = text("REMIT_EMAIL_FROM") or f"Remit <remit@{urlsplit(public_url).hostname}>"
    if "@" not in parseaddr(sender)[1]:
        raise ImproperlyConfigured(
            f"REMIT_EMAIL_FROM must be an address, such as Remit <remit@example.com>, not `{sender}`."
        )
    return {
        "EMAIL_HOST": url.hostname,
        "EMAIL_PORT": port,
        "EMAIL_HOST_USER": unquote(url.username or ""),
        "EMAIL_HOST_PASSWORD": unquote(url.password or ""),
        "EMAIL_USE_SSL": url.scheme == "smtps",
        "EMAIL_USE_TLS": url.scheme == "smtp+tls" or (url.scheme == "smtp" and bool(url.username)),
        "EMAIL_TIMEOUT": 10,
        "DEFAULT_FROM_EMAIL": sender,
    }


def custom_settings() -> dict[str, Any]:
    """The settings in the module that REMIT_SETTINGS names."""
    if not (name := text("REMIT_SETTINGS")):
        return {}
    # `manage.py` finds a module in the current folder, so the installed command does too.
    sys.path.append(os.getcwd())
    try:
        module = importlib.import_module(name)
    except Exception as error:
        raise ImproperlyConfigured(
            f"REMIT_SETTINGS names the module `{name}`, which does not import: {error!r}"
        ) from error
    return {setting: value for setting, value in vars(module).items() if setting.isupper()}
