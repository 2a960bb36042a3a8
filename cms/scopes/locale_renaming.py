"""Stored scopes under a site's new locale names. They allow exactly what they did, or they cannot follow."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from cms.core.models import Site
from cms.permissions.scope import Scope
from cms.schema.locale_renaming import LocaleRenaming
from cms.schema.site_schema import SiteSchema


def scopes_with_renamed_locales(
    scopes: Sequence[Mapping[str, Any]],
    site: SiteSchema,
    renaming: LocaleRenaming,
    *,
    only_here: bool = False,
) -> list[dict[str, Any]] | None:
    """None if one would come to allow more or less, here or on another site that it covers."""
    renamed = []
    for stored in scopes:
        scope, grants = Scope.load(stored), dict(stored.get("types", {}))
        if scope.covers_site(site.slug):
            others = [] if only_here else Site.objects.exclude(id=site.id).values_list("slug", "locales")
            elsewhere = {each for slug, locales in others if scope.covers_site(slug) for each in locales}
            grants = {name: _grant(grant, site, renaming, elsewhere) for name, grant in grants.items()}
        if None in grants.values():
            return None
        renamed.append({**stored, "types": grants})
    return renamed


def _grant(
    stored: Mapping[str, Any], site: SiteSchema, renaming: LocaleRenaming, elsewhere: Collection[str]
) -> dict[str, Any] | None:
    grant = dict(stored)
    for key in ("where", "read_where"):
        if grant.get(key):
            grant[key] = [each | {"locale": renaming.new_name(each["locale"])} for each in grant[key]]
            # With its values gone, a condition such as `isnull` would come to match every entry.
            if any(each["locale"] is None for each in grant[key]):
                return None
    if (was := grant.get("locales")) is None:
        return grant
    here = [new for each in was if each in site.locales and (new := renaming.new_name(each))]
    there = [each for each in was if each in elsewhere]
    # A grant whose only locale is dropped keeps the name, which allows nothing.
    grant["locales"] = list(dict.fromkeys([*here, *there])) or was
    locales, now_here = set(grant["locales"]), set(map(renaming.new_name, site.locales))
    is_exact = locales & now_here == set(here) and locales.intersection(elsewhere) == set(there)
    return grant if is_exact else None
