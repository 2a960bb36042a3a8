"""An HTTP client for URLs that users supply.

    reply = send("POST", url, body=payload, headers=headers, seconds=15)
    download(url, file, max_bytes=UPLOAD_BYTES)

The host is looked up once, the address rule is applied to the result, and the connection goes to that very
address. No redirect is followed and no proxy is used. Whatever goes wrong is an `OutboundError`.
"""

import socket
import ssl
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from ipaddress import ip_address
from typing import IO, Any

import httpx
from django.conf import settings

from cms.outbound.addresses import Allowlist, may_call

_CONNECT_SECONDS = 5.0
_LONGEST_URL = 2000


class OutboundError(Exception):
    """Its text is one sentence for a person."""


class AddressRefused(OutboundError):
    """The URL is malformed or breaks the address rule, so trying again will not help."""


@dataclass(frozen=True)
class OutboundResponse:
    status: int
    headers: Mapping[str, str]
    body: bytes


def send(
    method: str,
    url: str,
    *,
    body: bytes = b"",
    headers: Mapping[str, str] | None = None,
    seconds: float = 15,
    keep_bytes: int = 64 * 1024,
) -> OutboundResponse:
    """Returns a reply of any status, with the first `keep_bytes` of its body. The rest is not read."""
    with _request(method, url, body, headers or {}, seconds) as response:
        kept = b""
        for chunk in response.iter_raw():
            kept += chunk
            if len(kept) >= keep_bytes:
                break
        return OutboundResponse(response.status_code, response.headers, kept[:keep_bytes])


def download(url: str, into: IO[bytes], *, max_bytes: int, seconds: float = 120) -> None:
    """Writes the whole body of a 200 reply to `into`, or raises."""
    too_large = OutboundError(f"The file is larger than {max_bytes:,} bytes.")
    with _request("GET", url, b"", {}, seconds) as response:
        if response.status_code != 200:
            raise OutboundError(describe_status(response.status_code))
        if response.headers.get("content-encoding", "identity").lower() != "identity":
            raise OutboundError("The server compressed the file, though it was asked not to.")
        if int(response.headers.get("content-length", 0)) > max_bytes:
            raise too_large
        size = 0
        for chunk in response.iter_raw():
            if (size := size + len(chunk)) > max_bytes:
                raise too_large
            into.write(chunk)


def describe_status(status: int) -> str:
    redirect = " Redirects are not followed." if 300 <= status < 400 else ""
    return f"The server answered {status}.{redirect}"


def check_url(url: str) -> None:
    """Refuses what can be refused without a look-up, for a form to say so at once."""
    host = parse_url(url).host
    with suppress(ValueError):
        _permitted_addresses(host, ["127.0.0.1" if host == "localhost" else str(ip_address(host))])


def parse_url(url: str) -> httpx.URL:
    try:
        parsed = httpx.URL(url)
        usable = parsed.scheme in ("http", "https") and parsed.host and 0 < (parsed.port or 80) < 65536
    except (httpx.InvalidURL, ValueError):
        usable = False
    if not usable or len(url) > _LONGEST_URL:
        raise AddressRefused(f"Give an http or https URL of at most {_LONGEST_URL:,} characters.")
    if parsed.userinfo:
        raise AddressRefused("The URL may not hold a user name or password.")
    return parsed


def _permitted_addresses(host: str, addresses: list[str]) -> list[str]:
    allowed = Allowlist.parse(settings.REMIT_OUTBOUND_ALLOW)
    if permitted := [address for address in addresses if may_call(host, ip_address(address), allowed)]:
        return permitted
    raise AddressRefused(f"`{host}` is a private address. An operator can allow it in REMIT_OUTBOUND_ALLOW.")


def _resolve_host(host: str) -> list[str]:
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise OutboundError(f"The host `{host}` was not found.") from None
    return list(dict.fromkeys(str(address[0]) for *_, address in found))


@contextmanager
def _request(
    method: str, url: str, body: bytes, headers: Mapping[str, str], seconds: float
) -> Iterator[httpx.Response]:
    target = parse_url(url)
    host = target.raw_host.decode()
    addresses = _permitted_addresses(host, _resolve_host(host))
    headers = {
        "User-Agent": "Remit",
        **headers,
        "Host": target.netloc.decode(),
        "Accept-Encoding": "identity",
    }
    timeout = httpx.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS))
    with (
        _Deadline(seconds) as deadline,
        httpx.Client(verify=_tls(), trust_env=False, timeout=timeout) as client,
    ):
        for address in addresses:
            try:
                with client.stream(
                    method,
                    target.copy_with(host=address),
                    content=body,
                    headers=headers,
                    extensions={"sni_hostname": host, "trace": deadline.watch},
                ) as response:
                    yield response
                    return
            except (httpx.ConnectError, httpx.ConnectTimeout) as error:
                if address == addresses[-1] or deadline.passed:
                    raise OutboundError(f"Could not connect to `{host}`: {error}.") from None
            except httpx.TimeoutException:
                raise deadline.error() from None
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                raise OutboundError(f"The exchange with `{host}` broke off: {error}") from None


@cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


class _Deadline:
    """Cuts the connection when time is up. Timeouts alone start afresh with every byte that drips in."""

    def __init__(self, seconds: float) -> None:
        self.passed = False
        self._seconds = seconds
        self._sockets: list[socket.socket] = []
        self._timer = threading.Timer(seconds, self._cut)

    def __enter__(self) -> "_Deadline":
        self._timer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._timer.cancel()
        self._timer.join()
        for connected in self._sockets:
            connected.close()
        if self.passed:
            raise self.error() from None

    def error(self) -> OutboundError:
        return OutboundError(f"There was no full answer within {self._seconds:g} seconds.")

    def watch(self, event: str, info: Mapping[str, Any]) -> None:
        if event == "connection.connect_tcp.complete":
            self._sockets.append(info["return_value"].get_extra_info("socket").dup())
            if self.passed:
                self._cut()

    def _cut(self) -> None:
        self.passed = True
        for connected in self._sockets:
            with suppress(OSError):
                connected.shutdown(socket.SHUT_RDWR)
