"""What the log keeps of a call. A name that the caller made up is content, so only real names are kept."""

from collections.abc import Collection
from typing import Any

from django.db.models import QuerySet

from agents.tools.registry import REGISTRY
from cms.api.routes import CALL_NAMES
from cms.core.db.compiled_queries import compiled_query
from cms.core.errors import CapExceeded, Denied, Problem, ScopeDenied
from cms.core.ids import is_id
from cms.core.models import Site
from cms.permissions.scope import EVERY, OPERATIONS
from cms.schema.site_schema import SiteSchema, get_cached_site

MODEL_REQUEST = "model_request"
UNKNOWN_TOOL = "unknown_tool"
_MOST_NAMES = 100
_FIXED_NAMES = {"operation": set(OPERATIONS), "view": {"draft"}}


def logged_tool(tool: str) -> str:
    known = tool in REGISTRY or tool in CALL_NAMES or tool == MODEL_REQUEST
    return tool if known else UNKNOWN_TOOL


def is_read_tool(tool: str) -> bool:
    return tool in REGISTRY and not REGISTRY[tool].writes


def logged_problem(problem: Problem, scoped_sites: Collection[str]) -> dict[str, Any]:
    """The problem as it is logged. That never includes its `detail`, which may quote what was sent."""
    members, logged = problem.members, {"code": problem.code}
    if isinstance(problem, CapExceeded):
        return logged | {key: members.get(key) for key in ("cap", "limit", "period")}
    if isinstance(problem, Denied) and problem.entry_id and is_id(problem.entry_id):
        logged["entry"] = problem.entry_id
    if not isinstance(problem, ScopeDenied):
        return logged
    part, refused, type_name = members.get("part"), members.get("refused", []), members.get("content_type")
    real: set[str] = set()
    if part == "tool":
        real = set(REGISTRY)
    elif part == "site":
        real = {slug for slug, _ in _stamps(refused)}
    elif type_name:
        sites = [site for site in _sites(scoped_sites) if type_name in site.types]
        if sites:
            logged["content_type"] = type_name
        real = _FIXED_NAMES.get(str(part)) or _names_in(sites, type_name)
    kept = [name for name in refused if name in real]
    unknown = {"unknown_names": len(refused) - len(kept)} if len(kept) < len(refused) else {}
    return logged | {"part": part, "refused": kept[:_MOST_NAMES]} | unknown


def _names_in(sites: list[SiteSchema], type_name: str) -> set[str]:
    return {name for site in sites for name in (type_name, *site.locales, *site.types[type_name].by_name)}


def _sites(slugs: Collection[str]) -> list[SiteSchema]:
    stamps = _all_stamps() if EVERY in slugs else _stamps(slugs)
    return [get_cached_site(slug, stamp) for slug, stamp in stamps]


def _stamps(slugs: Collection[str]) -> list[tuple[Any, ...]]:
    # A slug is plain ASCII, and PostgreSQL would refuse some of what a caller can send instead.
    if not (slugs := [slug for slug in slugs if slug.isascii() and slug.isprintable()]):
        return []
    return _stamps_of(slugs)


@compiled_query
def _stamps_of(slugs: Collection[str]) -> QuerySet[Any, Any]:
    return Site.objects.filter(slug__in_list=slugs).values_list("slug", "stamp")


@compiled_query
def _all_stamps() -> QuerySet[Any, Any]:
    return Site.objects.values_list("slug", "stamp")
