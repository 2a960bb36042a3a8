"""Finds every app's pages and serves them at /admin/."""

from importlib import import_module
from pkgutil import iter_modules

from django.apps import apps
from django.contrib.auth.views import LogoutView
from django.http import HttpRequest, HttpResponse
from django.urls import include, path, re_path
from django.utils.module_loading import module_has_submodule
from django.views.generic import RedirectView

from cms.admin.decorators import admin_view, declared_pages
from cms.admin.sign_in.urls import sign_in_pages
from cms.core.actor import Actor, Role
from cms.core.errors import NotFound


def _import_pages() -> None:
    for app in apps.get_app_configs():
        if app.name.startswith(("django.", "allauth", "axes", "oauth2_provider", "django_tasks", "unfold")):
            continue  # Their model admins would write behind the actions' back.
        if app.name.endswith(".admin"):
            pages = import_module(app.name)
        elif module_has_submodule(app.module, "admin"):
            pages = import_module(f"{app.name}.admin")
        else:
            continue
        for module in iter_modules(getattr(pages, "__path__", []), f"{pages.__name__}."):
            import_module(module.name)


def _no_such_page(request: HttpRequest, actor: Actor) -> HttpResponse:
    raise NotFound("There is no page at this address.")


_import_pages()
_pages = [
    *sign_in_pages,
    path("logout/", LogoutView.as_view(next_page="admin:login"), name="logout"),
    *declared_pages,
    re_path(r"^(?:.*/)?$", admin_view(_no_such_page, role=Role.VIEWER)),
]

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="admin:index")),
    path("", include("cms.admin.sign_in.urls")),
    path("admin/", include((_pages, "admin"))),
]
