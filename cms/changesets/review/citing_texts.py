"""The live texts that will read differently, because they cite a fact that a change set changes."""

from collections import defaultdict
from collections.abc import Sequence

from cms.changesets.review.diff import Diff, EntryDiff
from cms.core.actor import Actor
from cms.entries.models import DraftOrLive, Link
from cms.schema.field import Field
from cms.schema.site_schema import SiteSchema


def citing_texts(actor: Actor, site: SiteSchema, diff: Sequence[Diff]) -> dict[str, list[tuple[str, Field]]]:
    """By the entry that cites them: the changed facts, each as its entry and its field."""
    changed = {
        (item.id, value.field.id): value.field
        for item in diff
        if isinstance(item, EntryDiff) and item.content_type.entity and item.live[0] is not None
        if (live := item.changes_for(actor)[0])
        for value in live.values
        if value.field.is_fact
    }
    if not changed:
        return {}
    links = Link.objects.readable_in(DraftOrLive.LIVE, actor, site).filter(
        target_field__in={field for _, field in changed},
        target_id__in={entry for entry, _ in changed},
    )
    pages = defaultdict(list)
    rows = links.order_by("entry_id", "target_id").values_list("entry_id", "target_id", "target_field")
    for page, entry, field in rows.distinct():
        if (entry, field) in changed:
            pages[page].append((entry, changed[entry, field]))
    return dict(pages)
