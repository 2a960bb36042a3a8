"""A stored scope, spelled as it was written."""

from collections.abc import Iterable, Mapping
from typing import Any

from cms.permissions.conditions import where_document
from cms.permissions.scope import Clause
from cms.schema.site_schema import SiteSchema


def scope_document(stored: Mapping[str, Any], sites: Iterable[SiteSchema]) -> dict[str, Any]:
    """Fields that have been dropped are left out, as they are out of the grant."""
    names = {
        key: name for site in sites if site.slug in stored["sites"] for key, name in site.field_names.items()
    }
    return {
        **stored,
        "types": {name: grant_document(grant, names) for name, grant in stored["types"].items()},
    }


def grant_document(stored: Mapping[str, Any], field_names: Mapping[str, str]) -> dict[str, Any]:
    shown = dict(stored)
    for key in stored.keys() & {"fields", "read_fields"}:
        shown[key] = [field_names[each] for each in stored[key] if each in field_names]
    for key in stored.keys() & {"where", "read_where"}:
        shown[key] = where_document([Clause(**clause) for clause in stored[key]], field_names)
    return shown
