"""What happens to every request, whichever part of Remit answers it. All of it is on the hot path."""

import logging
import random
import re
import time
from collections.abc import Iterable
from typing import Any

from django.core.handlers.wsgi import WSGIHandler
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase

from cms.core.current_request import request_author, request_id
from cms.core.heavy_requests import MOVED_TO
from cms.project.serving.database_restarts import (
    database_is_down,
    database_unavailable_response,
    drop_dead_connection,
    shorten_outage_errors,
)
from cms.project.serving.proxies import ProxyHeaders
from cms.project.serving.request_bodies import refusal_response
from cms.project.serving.request_log import RequestLog

_USABLE_REQUEST_ID = re.compile(r"[A-Za-z0-9_.:-]{8,64}").fullmatch


class RemitWSGIHandler(WSGIHandler):
    def __init__(self) -> None:
        super().__init__()
        self._proxies = ProxyHeaders()
        self._log = RequestLog()
        logging.getLogger("django.request").addFilter(shorten_outage_errors)

    def __call__(self, environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:  # type: ignore[override]
        self._proxies.apply(environ)
        response: Any = super().__call__(environ, start_response)
        if not isinstance(response, HttpResponse):
            return response
        answer = response.content
        response.close()
        # A DRF view and its response refer to each other, so the body would stay until a full garbage collection.
        response.content = b""
        return [answer]

    def get_response(self, request: HttpRequest) -> HttpResponseBase:
        started = time.monotonic()
        identifier = request.META.get("HTTP_X_REQUEST_ID")
        if not (identifier and _USABLE_REQUEST_ID(identifier)):
            identifier = f"{random.getrandbits(80):020x}"
        request_id.set(identifier)
        request_author.set(None)
        drop_dead_connection(started)

        response = refusal_response(request) or super().get_response(request)
        if response.status_code == 500 and database_is_down():
            response = database_unavailable_response(request)
        response["X-Request-ID"] = identifier
        if MOVED_TO not in request.META:
            self._log.add(request, response.status_code, identifier, time.monotonic() - started)
        return response
