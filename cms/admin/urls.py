"""Finds every app's pages and serves them at /admin/."""

from importlib import import_module
from pkgutil import iter_modules

from django.apps import apps
from django.urls import include, path
from django.utils.module_loading import module_has_submodule
from django.views.generic import RedirectView

from cms.admin.admin_site import admin_site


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


_import_pages()

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="admin:index")),
    path("", include("cms.admin.sign_in.urls")),
    path("admin/", admin_site.urls),
]
