"""The home page, made of the panels that features add."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string

from cms.admin.decorators import page
from cms.admin.navigation import SidebarSection, get_frame, sidebar_link
from cms.core.actor import Actor
from cms.core.heavy_requests import Lane, in_lane
from cms.schema.site_schema import SiteSchema

PanelSource = Callable[[Actor, SiteSchema], dict[str, Any] | None]


@dataclass(frozen=True)
class _Panel:
    template: str
    source: PanelSource
    order: int
    side: bool


_panels: list[_Panel] = []


def home_panel(template: str, *, order: int = 50, side: bool = False) -> Callable[[PanelSource], PanelSource]:
    """Renders `template` on the home page with the context `source(actor, site)`, unless that is None."""

    def add(source: PanelSource) -> PanelSource:
        _panels.append(_Panel(template, source, order, side))
        return source

    return add


@page("", "index")
@in_lane(Lane.OVERVIEWS)
def home(request: HttpRequest, actor: Actor) -> HttpResponse:
    frame = get_frame(request)
    if slug := request.GET.get("site"):
        frame.enter_site(slug)
    columns: dict[str, list[str]] = {"main": [], "side": []}
    for panel in sorted(_panels, key=lambda panel: panel.order):
        if frame.site and (context := panel.source(actor, frame.site)) is not None:
            html = render_to_string(panel.template, {"site": frame.site} | context, request)
            columns["side" if panel.side else "main"].append(html)
    return render(request, "shell/home.html", columns)


sidebar_link(SidebarSection.TOP, "Home", "admin:index", "home", order=0)
