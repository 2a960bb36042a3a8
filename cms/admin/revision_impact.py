"""A revision's impact as the type builder and the review page show it, in `builder/impact_details.html`."""

from typing import Any

from cms.admin.entry_titles import titles_of
from cms.core.actor import Actor
from cms.core.ids import ids_in
from cms.definitions.impact import IncompatibleValue, RevisionImpact
from cms.schema.definition import Definition
from cms.schema.field import label_for
from cms.schema.site_schema import SiteSchema

_OPEN_ENTRIES, _MOST_ENTRIES, _MOST_MISFITS = 12, 1000, 100
_BLOCKING = "The revision cannot be published until these are fixed, in the draft and live."
_IN_HISTORY = (
    "They stay in each entry's history. Whoever restores the entry or reverts to that version is asked first."
)


def impact_context(actor: Actor, site: SiteSchema, new: Definition, impact: RevisionImpact) -> dict[str, Any]:
    def rows(misfits: list[IncompatibleValue]) -> list[dict[str, str]]:
        labels = {each.name: each.label for each in new.fields}
        views: dict[tuple[str, str, str], dict[str, None]] = {}
        for each in misfits:
            views.setdefault((each.entry, each.field, each.message), {})[each.view] = None
        return [
            {
                "entry": entry,
                "view": " and ".join(held_in),
                "label": labels.get(name) or label_for(name),
                "message": message,
            }
            for (entry, name, message), held_in in views.items()
        ]

    entries = list(impact.entries)[:_MOST_ENTRIES]
    misfits = [
        (heading, about, found[:_MOST_MISFITS], len(found))
        for heading, about, found in (
            ("stored", _BLOCKING, rows(impact.misfits)),
            ("earlier", _IN_HISTORY, rows(impact.history_misfits)),
        )
    ]
    ids = {*entries, *ids_in(repr(misfits)), *(entry for entry, _ in impact.conversions)}
    named = {
        "first": entries[:_OPEN_ENTRIES],
        "folded": entries[_OPEN_ENTRIES:],
        "unlisted": len(impact.entries) - len(entries),
        "misfits": misfits,
    }
    return {"impact": impact, "named": named, "titles": titles_of(actor, site, ids)}
