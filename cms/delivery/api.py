"""The routes that front ends read."""

import hashlib
from collections.abc import Callable
from datetime import datetime
from typing import Any, TypeVar, cast

from django.http import HttpResponse, HttpResponseBase, HttpResponseNotModified
from django.urls import path
from django.utils.http import urlencode
from pydantic import BaseModel, Field
from rest_framework.authentication import BaseAuthentication
from rest_framework.request import Request

from cms.api.json_http import encode_json, matches_etag
from cms.api.routes import route
from cms.api.views import ApiView
from cms.core.paging import Page
from cms.core.shapes import Shape
from cms.core.tokens import bearer_token
from cms.delivery.files import content_name, delivered_file
from cms.delivery.previews.actions import open_preview
from cms.delivery.previews.tokens import PreviewToken
from cms.delivery.queries import DeliveryListQuery, DeliveryQuery, deliver_entry, deliver_list
from cms.delivery.tokens import TOKEN_PREFIX
from cms.delivery.url_builders import delivery_base_url
from cms.delivery.visitor import Visitor, get_visitor, get_visitor_by_file_access
from cms.media.responses import file_response
from cms.schema.presentation import Presentation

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
    first_published_at: datetime
    data: dict[str, Any]
    path: str | None = Field(None, description="If its type has a `path`.")


class DeliveredFileQuery(Shape):
    size: str | None = Field(None, description="A rendition: `thumb`, `small`, `medium` or `large`.")
    crop: str | None = Field(None, description="One of the site's `crops`.")
    width: int | None = Field(None, description="One of the site's `picture_widths`.")
    v: str | None = Field(
        None, description="Names the content. While it is current, a cache may keep the file."
    )
    access: str | None = Field(None, description="Stands in for a delivery token, for this file alone.")
    preview: str | None = None


class DeliveryTokenAuthentication(BaseAuthentication):
    """Only notes the token. `BaseDeliveryView.read` verifies it, in the query that also finds the site."""

    def authenticate(self, request: Request) -> tuple[None, str] | None:
        token = bearer_token(request._request.META.get("HTTP_AUTHORIZATION"))
        return (None, token) if token and token.startswith(TOKEN_PREFIX) else None


class BaseDeliveryView(ApiView):
    """Reads as a visitor, whose scope is the site's delivery settings. Pages of any origin may call it."""

    authentication_classes = (DeliveryTokenAuthentication, *ApiView.authentication_classes)
    # The site's, once `read` has found it.
    presentation: Presentation

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        # A browser's preflight has no token, and its answer is the same for everyone.
        if request._request.method != "OPTIONS":
            super().initial(request, *args, **kwargs)

    def options(self, request: Request, *args: Any, **kwargs: Any) -> HttpResponse:  # type: ignore[override]
        return HttpResponse(status=204, headers=_PREFLIGHT)

    def finalize_response(self, request: Request, response: Any, *args: Any, **kwargs: Any) -> Any:
        response["Access-Control-Allow-Origin"] = "*"
        response["Access-Control-Expose-Headers"] = "ETag"
        # A website may show a delivered file in a frame.
        response.xframe_options_exempt = True
        return super().finalize_response(request, response, *args, **kwargs)

    @property
    def token(self) -> str | None:
        return cast(str | None, self.request.auth)

    def read(self, query: Callable[[Visitor], T], visitor: Visitor | None = None) -> T:
        visitor = visitor or get_visitor(self.kwargs["site"], self.token)
        self.presentation = visitor.site.presentation
        if self.query.preview is None:
            return query(visitor)
        overlay = open_preview(visitor.site, PreviewToken.read(visitor.site, self.query.preview))
        with overlay.shown():
            return query(Visitor(overlay.site or visitor.site, visitor.delivery_token_id, overlay))

    @property
    def base(self) -> str:
        return delivery_base_url(self.request._request, self.kwargs["site"])

    def cache_control(self, seconds: int) -> str:
        """With no seconds, a cache may keep an answer but must ask before each use: nothing delays a publish."""
        if self.query.preview:
            return "no-store"
        has_file_pass = isinstance(self.query, DeliveredFileQuery) and self.query.access
        audience = "private" if self.token or has_file_pass else "public"
        return f"{audience}, max-age={seconds}" if seconds else f"{audience}, no-cache"

    def page_at(self, route: str, page: Page) -> HttpResponse:
        sent = self.request.query_params.dict()
        return self.answer(
            page.document(lambda cursor: f"{self.base}/{route}?{urlencode(sent | {'cursor': cursor})}")
        )

    def answer(self, document: Any) -> HttpResponse:
        body = encode_json(document)
        tag = f'"{hashlib.blake2b(body, digest_size=16).hexdigest()}"'
        cache = self.cache_control(self.presentation.cache_seconds)
        headers = {"ETag": tag, "Cache-Control": cache, "Vary": "Authorization"}
        if matches_etag(self.request._request, tag):
            return HttpResponseNotModified(headers=headers)
        return HttpResponse(body, content_type="application/json", headers=headers)


class DeliveredEntryListView(BaseDeliveryView):
    @route(
        "List live entries",
        name="list_delivered_entries",
        public=True,
        query=DeliveryListQuery,
        answer=DeliveredEntry,
        page=True,
    )
    def get(self, request: Request, **kwargs: str) -> HttpResponse:
        name = self.kwargs["type"]
        return self.page_at(
            name, self.read(lambda visitor: deliver_list(visitor, name, self.query, self.base))
        )


class DeliveredEntryDetailView(BaseDeliveryView):
    @route(
        "Read a live entry by its id or key",
        name="get_delivered_entry",
        public=True,
        query=DeliveryQuery,
        answer=DeliveredEntry,
    )
    def get(self, request: Request, **kwargs: str) -> HttpResponse:
        name, key = self.kwargs["type"], self.kwargs["key"]
        return self.answer(
            self.read(lambda visitor: deliver_entry(visitor, name, key, self.query, self.base))
        )


class DeliveredFileView(BaseDeliveryView):
    @route("Read a live asset's file", public=True, query=DeliveredFileQuery, gives="*/*")
    def get(self, request: Request, **kwargs: str) -> HttpResponseBase:
        query, asset_id = self.query, self.kwargs["id"]
        holder = (
            None
            if query.access is None
            else get_visitor_by_file_access(self.kwargs["site"], asset_id, query.access)
        )
        file = self.read(
            lambda visitor: delivered_file(visitor, asset_id, query.size, query.crop, query.width), holder
        )
        # Any other address gives whatever is live, so what it gave must not be kept.
        is_named = query.v == content_name(file.sha256, file.rendition)
        cache = self.cache_control(self.presentation.file_cache_seconds if is_named else 0)
        return file_response(self.request._request, file, cache=cache)


urlpatterns = [
    path("delivery/<site>/asset/<id>/file", DeliveredFileView.as_view()),
    path("delivery/<site>/<type>/<path:key>", DeliveredEntryDetailView.as_view()),
    path("delivery/<site>/<type>", DeliveredEntryListView.as_view()),
]
