"""The admin site: signing in and out, and the pages that features declare. It has no model admins."""

from typing import Any

from django.contrib.auth.views import LogoutView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import URLPattern, path, re_path
from unfold.sites import UnfoldAdminSite

from cms.admin.decorators import admin_view, declared_pages, signed_in_actor, with_content_security_policy
from cms.admin.sign_in.urls import sign_in_pages
from cms.core.actor import Actor, Role
from cms.core.errors import NotFound


class RemitAdminSite(UnfoldAdminSite):
    def has_permission(self, request: HttpRequest) -> bool:
        return signed_in_actor(request) is not None

    def get_urls(self) -> list[URLPattern]:
        return [
            *sign_in_pages,
            path("logout/", LogoutView.as_view(next_page="admin:login"), name="logout"),
            *declared_pages,
            re_path(r"^(?:.*/)?$", admin_view(_no_such_page, role=Role.VIEWER)),
        ]


def _no_such_page(request: HttpRequest, actor: Actor) -> HttpResponse:
    raise NotFound("There is no page at this address.")


@with_content_security_policy
def locked_out(request: HttpRequest, *_: Any) -> HttpResponse:
    return render(request, "signin/locked_out.html", status=429)


admin_site = RemitAdminSite()
