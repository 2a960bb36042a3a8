"""Works round two problems with request bodies: Django ignores chunked ones, and granian drops unread ones."""

from collections.abc import Iterator
from contextlib import suppress
from tempfile import SpooledTemporaryFile
from typing import Any

from django.http import HttpRequest
from django.http.response import HttpResponseBase

from cms.core import limits

_MEGABYTE = 1024 * 1024
_MOST_DISCARDED = 2 * limits.UPLOAD_BYTES


def measure_chunked_body(environ: dict[str, Any]) -> None:
    """Django takes a chunked body for an empty one. Reading stops once it is plainly past its limit."""
    is_upload = environ.get("CONTENT_TYPE", "").startswith("multipart/")
    most = (limits.UPLOAD_BYTES if is_upload else limits.REQUEST_BYTES) + 2 * _MEGABYTE
    body = SpooledTemporaryFile(_MEGABYTE)  # noqa: SIM115
    while body.tell() <= most and (chunk := environ["wsgi.input"].read(_MEGABYTE)):
        body.write(chunk)
    environ["CONTENT_LENGTH"], environ["wsgi.input"] = str(body.tell()), body
    body.seek(0)


def drain_refused_body(request: HttpRequest, response: HttpResponseBase) -> None:
    """granian drops a connection whose body is unread: the client then sees a broken pipe, not the refusal."""
    length = request.META["CONTENT_LENGTH"]
    if length.isdecimal() and int(length) <= _MEGABYTE:
        with suppress(OSError):
            request.read()
    # A client that sent `Expect: 100-continue` has sent no body, and a chunked body may never end.
    elif "HTTP_EXPECT" in request.META or "HTTP_TRANSFER_ENCODING" in request.META or response.streaming:
        response["Connection"] = "close"
    else:
        response["Content-Length"] = len(response.content)  # type: ignore[attr-defined]
        request.META["remit.discard_body"] = True


def answer_then_discard_body(answer: bytes, environ: dict[str, Any]) -> Iterator[bytes]:
    """For a large body, so that the refusal does not wait for it."""
    yield answer
    with suppress(OSError):
        for _ in range(_MOST_DISCARDED // _MEGABYTE):
            if not environ["wsgi.input"].read(_MEGABYTE):
                break
