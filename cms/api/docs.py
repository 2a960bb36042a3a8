"""The OpenAPI document and its readable page."""

from functools import cache
from typing import Any

from django.http import HttpResponse
from django.template.loader import render_to_string
from django.urls import path
from rest_framework.request import Request

from cms.api.routes import route
from cms.api.views import ApiView

_POLICY = "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'"


@cache
def openapi_document() -> dict[str, Any]:
    # Imported here to keep it out of every worker's memory.
    from drf_spectacular.generators import SchemaGenerator

    document: dict[str, Any] = SchemaGenerator().get_schema(public=True)
    return document


class OpenApiView(ApiView):
    @route("This document", public=True, tool="describe_access")
    def get(self, request: Request, **kwargs: str) -> HttpResponse:
        return self.answer(openapi_document())


class ApiDocsView(ApiView):
    @route("This document as a page", public=True, tool="describe_access", gives="text/html")
    def get(self, request: Request, **kwargs: str) -> HttpResponse:
        return HttpResponse(render_to_string("api/docs.html"), headers={"Content-Security-Policy": _POLICY})


urlpatterns = [path("openapi.json", OpenApiView.as_view()), path("docs", ApiDocsView.as_view())]
