"""The routes that front ends read."""

import hashlib
from collections.abc import Callable
from contextlib import nullcontext
from datetime import datetime
from typing import Any, TypeVar

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.urls import path
from django.utils.http import urlencode
from pydantic import BaseModel, Field

from cms.api.routes import route, route_of
from cms.api.views import ApiView
from cms.api.wire import encode, is_unchanged, problem_response
from cms.core.errors import Problem
from cms.core.shapes import Shape, parse
from cms.core.tokens import bearer_token
from cms.delivery.addresses import delivery_base
from cms.delivery.files import delivered_file
from cms.delivery.previews import previewing
from cms.delivery.queries import DeliveryListQuery, DeliveryQuery, deliver_entry, deliver_list
from cms.delivery.tokens import TOKEN_PREFIX
from cms.delivery.visitor import Visitor, admit_file_pass, admit_visitor
from cms.media.responses import file_response

T = TypeVar("T")
_PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, HEAD",
    "Access-Control-Allow-Headers": "Authorization, If-None-Match, Range",
    "Access-Control-Max-Age": "86400",
}


class DeliveredEntry(BaseModel):
    id: str
    type: str
    published_at: datetime
    data: dict[str, Any]


class DeliveredFileQuery(Shape):
    size: str | None = Field(None, description="A rendition: `thumb`, `small`, `medium` or `large`.")
    access: str | None = Field(None, description="Stands in for a delivery token, for this file alone.")
    preview: str | None = None


class DeliveryView(ApiView):
    """A visitor is neither a person nor an agent, so its reads go past DRF's request and permission classes."""

    http: HttpRequest
    token: str | None

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        header = request.META.get("HTTP_AUTHORIZATION")
        token = bearer_token(header) if header else None
        self.http, self.token = request, token if token and token.startswith(TOKEN_PREFIX) else None
        if request.method == "OPTIONS":
            response: HttpResponseBase = HttpResponse(status=204, headers=_PREFLIGHT)
        elif (header and not self.token) or (declared := route_of(self, request.method)) is None:
            response = super().dispatch(request, *args, **kwargs)
        else:
            try:
                self._check_address(request)
                self.query = parse(declared.query, self._parameters(request), from_text=True)
                response = self.get()
            except Problem as problem:
                response = problem_response(problem)
        response["Access-Control-Allow-Origin"] = "*"
        response["Access-Control-Expose-Headers"] = "ETag"
        return response

    def get(self) -> HttpResponseBase:
        raise NotImplementedError

    def read(self, query: Callable[[Visitor], T], visitor: Visitor | None = None) -> T:
        visitor = visitor or admit_visitor(self.kwargs["site"], self.token)
        with (
            nullcontext(visitor)
            if self.query.preview is None
            else previewing(visitor, self.query.preview) as seeing
        ):
            return query(seeing)

    @property
    def base(self) -> str:
        return delivery_base(self.http, self.kwargs["site"])

    @property
    def cache_control(self) -> str:
        """A cache may keep an answer, but must ask before each use: nothing delays a publish."""
        if self.query.preview:
            return "no-store"
        return (
            "private, no-cache" if self.token or getattr(self.query, "access", None) else "public, no-cache"
        )

    def answer(self, document: Any) -> HttpResponse:
        body = encode(document)
        tag = f'"{hashlib.blake2b(body, digest_size=16).hexdigest()}"'
        headers = {"ETag": tag, "Cache-Control": self.cache_control, "Vary": "Authorization"}
        if is_unchanged(self.http, tag):
            return HttpResponse(status=304, headers=headers)
        return HttpResponse(body, content_type="application/json", headers=headers)


class DeliveredEntries(DeliveryView):
    @route("List live entries", public=True, query=DeliveryListQuery, answer=DeliveredEntry, page=True)
    def get(self) -> HttpResponse:
        def link(cursor: str) -> str:
            return f"{self.base}/{name}?{urlencode(self.http.GET.dict() | {'cursor': cursor})}"

        name = self.kwargs["type"]
        return self.answer(
            self.read(lambda visitor: deliver_list(visitor, name, self.query, self.base)).document(link)
        )


class OneDeliveredEntry(DeliveryView):
    @route("Read a live entry by its id or key", public=True, query=DeliveryQuery, answer=DeliveredEntry)
    def get(self) -> HttpResponse:
        name, key = self.kwargs["type"], self.kwargs["key"]
        return self.answer(
            self.read(lambda visitor: deliver_entry(visitor, name, key, self.query, self.base))
        )


class DeliveredFile(DeliveryView):
    @route("Read a live asset's file", public=True, query=DeliveredFileQuery, gives="*/*")
    def get(self) -> HttpResponseBase:
        query, asset_id = self.query, self.kwargs["id"]
        holder = (
            None if query.access is None else admit_file_pass(self.kwargs["site"], asset_id, query.access)
        )
        file = self.read(lambda visitor: delivered_file(visitor, asset_id, query.size), holder)
        return file_response(self.http, file, cache=self.cache_control)


urlpatterns = [
    path("delivery/<site>/asset/<id>/file", DeliveredFile.as_view()),
    path("delivery/<site>/<type>/<path:key>", OneDeliveredEntry.as_view()),
    path("delivery/<site>/<type>", DeliveredEntries.as_view()),
]
