from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from cms.admin.decorators import action, page
from cms.admin.forms import post_data, problems_as_form_errors
from cms.admin.navigation import SidebarSection, sidebar_link
from cms.admin.typed_lists import join_typed_list
from cms.checks.actions import create_check, delete_check, update_check
from cms.checks.forms import CheckForm
from cms.checks.kinds.base import CHECK_KINDS
from cms.checks.queries import check_document, find_check, list_checks
from cms.core.actor import Actor, Role
from cms.core.errors import NotFound
from cms.schema.field import label_for
from cms.schema.site_schema import SiteSchema, get_site
from cms.wording import quoted

sidebar_link(SidebarSection.SITE_SETTINGS, "Checks", "admin:checks", "rule", order=5)


@page("sites/<slug:site>/checks/", "checks", role=Role.MANAGER)
def check_list_page(request: HttpRequest, actor: Actor, site: str) -> HttpResponse:
    opened = get_site(actor, site)
    rows = [check_document(opened, each) for each in list_checks(actor, opened)]
    for row in rows:
        row["settings"] = "; ".join(
            f"{label_for(key)}: {_format_setting(value)}" for key, value in row["config"].items()
        )
        row["is_installed"] = row["kind"] in CHECK_KINDS
    kinds = [{"name": name, "about": kind.about} for name, kind in sorted(CHECK_KINDS.items())]
    return render(request, "checks/list.html", {"site": site, "checks": rows, "kinds": kinds})


@page("sites/<slug:site>/checks/new/<kind>/", "new-check", role=Role.MANAGER)
def new_check_page(request: HttpRequest, actor: Actor, site: str, kind: str) -> HttpResponse:
    return _edit(request, actor, get_site(actor, site), {"kind": kind, "name": kind})


@page("sites/<slug:site>/checks/<check_id>/", "check", role=Role.MANAGER)
def edit_check_page(request: HttpRequest, actor: Actor, site: str, check_id: str) -> HttpResponse:
    opened = get_site(actor, site)
    return _edit(request, actor, opened, check_document(opened, find_check(actor, opened, check_id)))


@action("sites/<slug:site>/checks/<check_id>/remove/", "remove-check", role=Role.MANAGER)
def remove_check_button(request: HttpRequest, actor: Actor, site: str, check_id: str) -> HttpResponse:
    delete_check(actor, get_site(actor, site), check_id)
    messages.success(request, "The check is removed.")
    return redirect("admin:checks", site)


def _edit(request: HttpRequest, actor: Actor, site: SiteSchema, current: dict[str, Any]) -> HttpResponse:
    if (kind := CHECK_KINDS.get(current["kind"])) is None:
        raise NotFound(f"No kind of check {quoted(current['kind'])} is installed.")
    form = CheckForm(post_data(request), site, kind, current)
    if form.is_valid():
        with problems_as_form_errors(form, form.paths):
            if "id" in current:
                update_check(actor, site, current["id"], form.document())
            else:
                create_check(actor, site, form.document())
            messages.success(request, "The check is saved, and applies from now on.")
            return redirect("admin:checks", site.slug)
    return render(
        request, "checks/form.html", {"site": site.slug, "form": form, "check": current, "about": kind.about}
    )


def _format_setting(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(join_typed_list(map(str, value)).splitlines()) or "none"
    return f"{value:g}" if isinstance(value, float) else str(value)
