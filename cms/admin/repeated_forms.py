"""A form that is sent twice acts once, and the second answer is the first one again.

No page opts in. Django masks the CSRF token anew for each page that it serves, so the token tells one showing of a
form from another, and the same token with the same values is a repeat. The first answer may hold a one-time secret.
It is stored encrypted, under a key that comes from the request and is not stored.
"""

import base64
import hashlib
import logging
import zlib
from collections.abc import Callable
from typing import Any, TypeVar

import orjson
from cryptography.fernet import Fernet
from django.contrib import messages
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils.crypto import salted_hmac
from django.utils.safestring import SafeData, SafeString

from cms.core.idempotency import FORM_SENDER
from cms.core.locks.process_locks import process_lock
from cms.core.models import IdempotencyRecord
from cms.core.outages import is_lock_timeout

logger = logging.getLogger(__name__)
V = TypeVar("V")


def urgent(view: V) -> V:
    """For a button that is harmless to press twice and must not wait for a lock, as keeping its answer would."""
    view.is_urgent = True  # type: ignore[attr-defined]
    return view


def answer_once(request: HttpRequest, respond: Callable[[], HttpResponseBase]) -> HttpResponseBase:
    """A refusal is not kept, so the same form can be tried again. Nor is a download."""
    is_form = "csrfmiddlewaretoken" in request.POST and request.headers.get("Accept") != "application/json"
    if not is_form:
        return respond()
    sent = _what_was_sent(request)
    name = salted_hmac("form name", sent, algorithm="sha256").hexdigest()
    cipher = Fernet(base64.urlsafe_b64encode(salted_hmac("form key", sent, algorithm="sha256").digest()))
    # The second click of two waits here for the first to finish.
    with process_lock(f"form {name}"):
        if record := IdempotencyRecord.objects.filter(actor_id=FORM_SENDER, key=name).first():
            return _replay(request, orjson.loads(zlib.decompress(cipher.decrypt(record.receipt))))
        response = respond()
        if isinstance(response, HttpResponse) and _is_worth_keeping(response):
            receipt = cipher.encrypt(zlib.compress(orjson.dumps(_describe(request, response)))).decode()
            try:
                IdempotencyRecord.objects.create(actor_id=FORM_SENDER, key=name, receipt=receipt)
            except DatabaseError as error:
                # The work is done, so the person must still get its result.
                if not is_lock_timeout(error):
                    logger.exception("A form's answer could not be kept")
        return response


def _what_was_sent(request: HttpRequest) -> bytes:
    files = []
    for field, uploads in request.FILES.lists():
        for upload in uploads:
            digest = hashlib.sha256()
            for chunk in upload.chunks():
                digest.update(chunk)
            upload.seek(0)
            files.append([field, upload.name, digest.hexdigest()])
    return ascii([request.user.pk, request.get_full_path(), list(request.POST.lists()), files]).encode()


def _is_worth_keeping(response: HttpResponse) -> bool:
    return response.status_code < 400 and "Content-Disposition" not in response


def _describe(request: HttpRequest, response: HttpResponse) -> dict[str, Any]:
    # A browser drops the first answer of two, and with it the cookie that holds a redirect's messages.
    said = _take_messages(request) if "Location" in response else []
    _add_messages(request, said)
    return {
        "status": response.status_code,
        "headers": dict(response.headers),
        "body": base64.b64encode(response.content).decode(),
        "messages": said,
    }


def _replay(request: HttpRequest, answer: dict[str, Any]) -> HttpResponse:
    if answer["messages"]:
        waiting = _take_messages(request)
        _add_messages(
            request, [*(each for each in waiting if each not in answer["messages"]), *answer["messages"]]
        )
    return HttpResponse(base64.b64decode(answer["body"]), status=answer["status"], headers=answer["headers"])


def _take_messages(request: HttpRequest) -> list[list[Any]]:
    return [
        [each.level, str(each.message), each.extra_tags, isinstance(each.message, SafeData)]
        for each in messages.get_messages(request)
    ]


def _add_messages(request: HttpRequest, said: list[list[Any]]) -> None:
    for level, text, tags, is_html in said:
        messages.add_message(request, level, SafeString(text) if is_html else text, tags or "")
