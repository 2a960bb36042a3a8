"""The sidebar: which site a person is in, and the links that features add."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

from django.http import HttpRequest, HttpResponseBase
from django.urls import reverse

from cms.core.actor import Actor, Person
from cms.permissions.resources import INSTALLATION, Action
from cms.schema.site_schema import SiteSchema
from cms.sites.queries import list_sites

_SITE_COOKIE = "remit_site"
_A_YEAR = 365 * 24 * 3600
# How many links and headings a window 800 px high has room for.
_ROWS_IN_SIGHT = 20


class SidebarSection(Enum):
    """In the sidebar's order. `SITE_SETTINGS` needs the right `manage`, and `AGENTS` and `INSTALLATION` an operator."""

    TOP = ""
    CONTENT = "Content"
    TOOLS = "Tools"
    AGENTS = "Agents"
    SITE_SETTINGS = "Site settings"
    INSTALLATION = "Installation"
    AUDIT = "Audit"


_OPERATORS_SECTIONS = {SidebarSection.AGENTS, SidebarSection.INSTALLATION}


@dataclass(frozen=True)
class SidebarLink:
    section: SidebarSection
    label: str
    url: str
    icon: str = "circle"
    count: int = 0
    order: int = 50


LinkSource = Callable[[Actor, SiteSchema | None], Iterable[SidebarLink]]
_sources: list[LinkSource] = []


def sidebar(source: LinkSource) -> LinkSource:
    """Adds the links of `source(actor, site)` to every page. `site` is None until there is one."""
    _sources.append(source)
    return source


def sidebar_link(section: SidebarSection, label: str, route: str, icon: str, order: int) -> None:
    """A link for all who see its section. In `SITE_SETTINGS`, the route takes the site's slug."""

    @sidebar
    def link(actor: Actor, site: SiteSchema | None) -> Iterable[SidebarLink]:
        if section is not SidebarSection.SITE_SETTINGS:
            yield SidebarLink(section, label, reverse(route), icon, order=order)
        elif site:
            yield SidebarLink(section, label, reverse(route, args=[site.slug]), icon, order=order)


class PageFrame:
    """What surrounds a page, as `request.frame`. Nothing is queried until a template asks."""

    def __init__(self, request: HttpRequest, actor: Actor, slug: str | None) -> None:
        self.actor = actor
        self.is_operator = actor.can(Action.ADMINISTER, INSTALLATION)
        self._request = request
        self._slug = slug
        self._here = request.path

    @cached_property
    def sites(self) -> list[SiteSchema]:
        return list_sites(self.actor)

    @cached_property
    def site(self) -> SiteSchema | None:
        """The site in the address, else the one last visited, else the first."""
        by_slug = {site.slug: site for site in self.sites}
        wanted = (self._slug, self._request.COOKIES.get(_SITE_COOKIE), *by_slug)
        return next((by_slug[slug] for slug in wanted if slug in by_slug), None)

    @property
    def is_manager(self) -> bool:
        return self.site is not None and self.actor.can(Action.MANAGE, self.site.resource)

    @property
    def role_label(self) -> str:
        role = (
            self.actor.role_in(self.site.slug if self.site else "")
            if isinstance(self.actor, Person)
            else None
        )
        return role.label if role else ""

    def enter_site(self, slug: str) -> None:
        """For a page that is about a site but has no `site` in its route."""
        self._slug = slug

    def highlight_link(self, url: str) -> None:
        """Highlights the sidebar's link to `url`, for a page whose own address does not start with that."""
        self._here = url

    def remember_site(self, response: HttpResponseBase) -> None:
        changed = self._slug and self._slug != self._request.COOKIES.get(_SITE_COOKIE)
        if changed and "site" in self.__dict__ and self.site:
            response.set_cookie(_SITE_COOKIE, self.site.slug, max_age=_A_YEAR, httponly=True, samesite="Lax")

    @cached_property
    def links(self) -> list[SidebarLink]:
        links = [link for source in _sources for link in source(self.actor, self.site)]
        closed = set() if self.is_operator else set(_OPERATORS_SECTIONS)
        if not self.is_manager:
            closed.add(SidebarSection.SITE_SETTINGS)
        shown = (link for link in links if link.section not in closed)
        return sorted(shown, key=lambda link: (list(SidebarSection).index(link.section), link.order))

    @cached_property
    def current_link(self) -> SidebarLink | None:
        """The link with the longest address that this page is under."""
        here, home = self._here, reverse("admin:index")
        above = [
            link
            for link in self.links
            if here == link.url or (here.startswith(link.url) and link.url != home)
        ]
        return max(above, key=lambda link: len(link.url), default=None)

    @cached_property
    def only_open_section(self) -> SidebarSection | None:
        """Where not every link would be in sight, the other sections are folded."""
        headed = {link.section for link in self.links} - {SidebarSection.TOP}
        if len(self.links) + len(headed) <= _ROWS_IN_SIGHT:
            return None
        here = self.current_link
        return here.section if here and here.section in headed else SidebarSection.CONTENT


def get_frame(request: HttpRequest) -> PageFrame:
    return request.frame  # type: ignore[attr-defined]
