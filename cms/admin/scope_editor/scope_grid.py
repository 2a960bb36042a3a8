"""The scope editor's grid, as its template needs it. Whatever a draft names is shown, even if it is wrong."""

from collections.abc import Mapping, Sequence
from typing import Any

from cms.admin.entry_titles import first_titles, replace_ids_with_titles, titles_across
from cms.admin.forms import choice_options
from cms.admin.scope_editor.condition_matches import condition_counts, known_values
from cms.admin.scope_editor.scope_form import (
    CONDITION_LISTS,
    ENTRY_LISTS,
    ConditionDraft,
    GrantDraft,
    ScopeDraft,
)
from cms.core.actor import Actor
from cms.core.errors import FieldError
from cms.core.ids import is_id
from cms.permissions.scope import EVERY, OPERATIONS
from cms.schema.definition import Definition
from cms.schema.site_schema import SiteSchema
from cms.wording import LOOKUP_WORDS

_LOOKUPS = LOOKUP_WORDS | {"isnull": "is empty"}
_YES_OR_NO = {"true": "Yes", "false": "No"}
_MOST_ENTRIES_OFFERED = 200
_MOST_ENTRIES_TO_TICK = 30


def scope_grid(
    actor: Actor,
    draft: ScopeDraft,
    sites: Sequence[SiteSchema],
    faults: Sequence[FieldError],
    operations: Sequence[str] = OPERATIONS,
) -> dict[str, Any]:
    covered = draft.covered(sites)
    only_site = covered[0] if len(covered) == 1 and EVERY not in draft.sites else None
    labels = {name: each.label for site in covered for name, each in site.types.items()}
    locales = {locale: locale for site in covered for locale in site.locales}
    names = [*labels, *(name for name in draft.grants if name not in labels and name != EVERY), EVERY]
    return {
        "sites": choice_options(
            {site.slug: site.name for site in sites} | {EVERY: "Every site"}, draft.sites
        ),
        "rows": [
            _row(actor, name, draft.grant_for(name), only_site, locales)
            | {
                "operations": choice_options(
                    {each: each.capitalize() for each in operations}, draft.grant_for(name).operations
                ),
                "entry_lists": _entry_lists(actor, name, draft.grant_for(name), covered),
                "label": "Types added later" if name == EVERY else labels.get(name, "Not defined yet"),
                "errors": [
                    each.message for each in faults if f"{each.path}.".startswith(f"scope.types.{name}.")
                ],
            }
            for name in names
        ],
        "errors": [each.message for each in faults if not each.path.startswith("scope.types.")],
        "counts": _counts(actor, draft, covered),
        "definitions": draft.definitions,
        "narrow_tools": draft.tools is not None,
        "operations": operations,
    }


def _counts(actor: Actor, draft: ScopeDraft, sites: Sequence[SiteSchema]) -> list[tuple[bool, str]]:
    counts = dict.fromkeys(condition_counts(actor, draft, sites))
    sentences = replace_ids_with_titles(actor, sites, [sentence for _, sentence in counts]) if counts else []
    return [(is_warning, sentence) for (is_warning, _), sentence in zip(counts, sentences, strict=True)]


def _row(
    actor: Actor, name: str, grant: GrantDraft, site: SiteSchema | None, locales: Mapping[str, str]
) -> dict[str, Any]:
    content_type = site.types.get(name) if site else None
    fields = {field.name: field.label for field in content_type.fields} if content_type else {}
    offers = (
        ("fields", "Changes only some fields", fields, ()),
        # Hiding starts from everything, since it is usually one field that must stay hidden.
        ("read_fields", "Sees only some fields", fields, fields),
        ("locales", "Changes only some locales", locales if len(locales) > 1 else {}, ()),
    )
    allowlists = [
        {
            "key": key,
            "label": label,
            "on": key in grant.allowlists,
            "options": choice_options(known, grant.allowlists.get(key, at_first)),
        }
        for key, label, known, at_first in offers
        if known or key in grant.allowlists
    ]
    condition_lists = [
        {
            "key": key,
            "label": label,
            "on": key in grant.conditions,
            "conditions": [
                _condition(actor, site, content_type, each)
                for each in (*grant.conditions.get(key, ()), ConditionDraft())
            ],
        }
        for key, label in CONDITION_LISTS.items()
        if fields or key in grant.conditions
    ]
    return {
        "name": name,
        "prefix": f"types.{name}",
        "allowlists": allowlists,
        "condition_lists": condition_lists,
        "live_only": grant.live_only,
        "is_narrowed": bool(grant.allowlists or grant.conditions),
    }


def _entry_lists(
    actor: Actor, name: str, grant: GrantDraft, sites: Sequence[SiteSchema]
) -> list[dict[str, Any]]:
    """The entries of a small type are all offered. Those of a large one are pasted in."""
    sites = [site for site in sites if name in site.types]
    chosen = {key: grant.allowlists[key] for key in ENTRY_LISTS if key in grant.allowlists}
    offered: dict[str, str] = {}
    if chosen and len(sites) == 1:
        titles = first_titles(actor, sites[0], [name], _MOST_ENTRIES_TO_TICK + 1)
        offered = titles if len(titles) <= _MOST_ENTRIES_TO_TICK else {}
    lists = []
    for key, label in ENTRY_LISTS.items() if sites or chosen else ():
        ids = chosen.get(key, [])
        # The chosen come first and in their order, so that an untouched form changes nothing.
        titles = {each: each for each in ids} | offered
        titles |= titles_across(actor, sites, list(filter(is_id, ids)))
        lists.append(
            {"key": key, "label": label, "on": key in chosen, "options": choice_options(titles, ids)}
        )
    return lists


def _condition(
    actor: Actor, site: SiteSchema | None, content_type: Definition | None, condition: ConditionDraft
) -> dict[str, Any]:
    paths: dict[str, str] = {}
    values: dict[str, str] = _YES_OR_NO if condition.lookup == "isnull" else {}
    if site and content_type:
        for field in content_type.fields:
            by_locale = {f"{field.name}.{each}": f"{field.label} ({each})" for each in site.locales}
            paths |= by_locale if field.localized else {field.name: field.label}
        if condition.lookup == "exact" and (chosen := content_type.by_name.get(condition.path.split(".")[0])):
            if chosen.kind.name == "boolean":
                values = _YES_OR_NO
            elif chosen.kind.name == "reference":
                targets = chosen.options.get("to") or list(site.types)
                titles = first_titles(actor, site, targets, _MOST_ENTRIES_OFFERED + 1)
                values = titles if len(titles) <= _MOST_ENTRIES_OFFERED else {}
            else:
                values = {each: each for each in chosen.options.get("choices", ())}
    return {
        "is_blank": not condition.path,
        "paths": choice_options(paths, filter(None, [condition.path])),
        "lookups": choice_options(_LOOKUPS, [condition.lookup]),
        "values": choice_options(values, filter(None, [condition.text])) if values else [],
        "suggestions": known_values(actor, content_type, condition.path)
        if content_type and not values
        else [],
        "text": condition.text,
    }
