"""Who refers to an entry, or cites one of its fields."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from cms.core.actor import Actor
from cms.core.errors import Invalid
from cms.core.paging import KeysetPaginator, Page, Paging, paginate
from cms.entries.models import DraftOrLive, Link
from cms.entries.reading.serializing import entry_title
from cms.entries.reading.snapshots import Snapshot, load_snapshots
from cms.schema.facts import LINKED
from cms.schema.site_schema import SiteSchema
from cms.wording import did_you_mean, quoted


def where_used(
    actor: Actor,
    site: SiteSchema,
    entry: Snapshot,
    paging: Paging,
    *,
    field: str | None = None,
    view: str | None = None,
) -> Page:
    actor.check_read(entry.content_type)
    seen = entry.content_type.seen_by(actor)
    links = Link.objects.filter(target_id=entry.id).with_readable_views(actor, site)
    if field is not None:
        if field not in seen.by_name:
            raise Invalid.at(
                "field",
                f"{quoted(seen.name)} has no field {quoted(field)}. {did_you_mean(field, seen.by_name)}",
            )
        links = links.filter(target_field=seen.by_name[field].id)
    elif seen.has_hidden_fields:
        links = links.filter(target_field__in=["", LINKED, *seen.by_id])
    if view is not None:
        links = links.filter(**{f"in_{view}": True})

    def show(rows: list[Any]) -> Iterator[dict[str, Any] | None]:
        ids = [row.entry_id for row in rows]
        uses: dict[str, list[dict[str, Any]]] = defaultdict(list)
        for link in links.filter(entry_id__in=ids):
            cites = seen.field_names.get(link.target_field)
            uses[link.entry_id] += [
                {"field": site.field_names.get(link.field), "view": each, "cites": cites}
                for each in ([view] if view else DraftOrLive.values)
                if getattr(link, f"in_{each}")
            ]
        users = load_snapshots(actor, site, ids)
        for user in map(users.get, ids):
            if user is None:
                # It left the actor's sight between the two queries.
                yield None
                continue
            title = entry_title(actor, site, user.content_type, user.data)
            in_order = sorted(
                uses[user.id], key=lambda use: (use["view"], use["field"] or "", use["cites"] or "")
            )
            yield {"id": user.id, "type": user.content_type.name, "title": title, "uses": in_order}

    users = KeysetPaginator(links.values_list("entry_id", named=True).distinct(), ("entry_id",))
    return paginate(users, paging, show, name=f"where-used/{entry.id}")
