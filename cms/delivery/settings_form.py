"""The Delivery page's rows, and the settings that its form sends."""

from collections.abc import Collection, Mapping
from typing import Any

from django.http import QueryDict

from cms.admin.forms import choice_options
from cms.schema.site_schema import SiteSchema
from cms.sites.delivery import eligible_fields, last_selection, usual_fields

_AUDIENCES = {"nobody": "Not delivered", "token": "With a token", "public": "Public"}
_LISTS = ("fields", "raw", "facts")
# By type: its `audience`, and the names that are ticked in each list.
Ticks = dict[str, dict[str, Any]]


def stored_ticks(site: SiteSchema, offered: Collection[str] = ()) -> Ticks:
    """A type that is off shows what it last delivered. `offered` are facts to tick as well, as `type.field`."""
    ticks = {}
    for name, content_type in site.types.items():
        stored = site.delivery.get(name, {})
        ids = last_selection(site, name) | {"facts": stored.get("facts", [])}
        lists = {key: [site.field_names.get(each) for each in ids.get(key, ())] for key in _LISTS}
        if "fields" not in ids:
            lists["fields"] += usual_fields(content_type)
        lists["facts"] += [each for each in content_type.by_name if f"{name}.{each}" in offered]
        audience = "nobody" if "fields" not in stored else "public" if stored["public"] else "token"
        ticks[name] = {"audience": audience, **lists}
    return ticks


def posted_ticks(site: SiteSchema, form: QueryDict) -> Ticks:
    return {
        name: {
            "audience": form.get(f"{name}.audience"),
            **{key: form.getlist(f"{name}.{key}") for key in _LISTS},
        }
        for name in site.types
    }


def delivery_from_ticks(ticks: Ticks) -> dict[str, Any]:
    return {
        name: {"public": each["audience"] == "public", **{key: each[key] for key in _LISTS}}
        if each["audience"] in ("token", "public")
        else {"facts": each["facts"]}
        for name, each in ticks.items()
    }


def rows_from_ticks(site: SiteSchema, ticks: Ticks) -> list[Mapping[str, Any]]:
    return [
        {
            "type": content_type,
            "missing_for_paths": [
                each.label for each in content_type.path_fields if each.name not in ticks[name]["fields"]
            ],
            "audiences": choice_options(_AUDIENCES, [ticks[name]["audience"]]),
            **{
                key: choice_options({each.name: each.label for each in fields.values()}, ticks[name][key])
                for key, fields in eligible_fields(content_type).items()
            },
        }
        for name, content_type in site.types.items()
    ]
