"""An agent's unpublished uploads go live with the entries that it proposes to use them in."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import Exists, OuterRef

from cms.changesets.models import ChangeOperation
from cms.changesets.proposals.new_operations import NewOperations
from cms.core import limits
from cms.core.actor import Actor
from cms.entries.links import find_links
from cms.entries.models import Entry, Publication, Version
from cms.schema.kinds.links import ASSET_TYPE
from cms.schema.site_schema import SiteSchema


def checked_with_own_uploads(
    actor: Actor,
    site: SiteSchema,
    existing: Sequence[ChangeOperation],
    documents: Sequence[Any],
    rule_count: int = 0,
) -> NewOperations:
    """Adds a `publish` for each upload, as if the agent had sent it. If it could not have, they stay drafts."""
    sent = NewOperations(actor, site, existing, documents, rule_count=rule_count)
    sent.check()
    uploads = _own_uploads(sent) if actor.author.is_agent and ASSET_TYPE in site.types else []
    if not uploads or len(existing) + len(sent.checked) + len(uploads) > limits.OPERATIONS_PER_CHANGE_SET:
        return sent
    publishes = [{"op": "publish", "entry": each} for each in uploads]
    whole = NewOperations(actor, site, existing, [*documents, *publishes], rule_count=rule_count)
    return sent if whole.problems else whole


def _own_uploads(sent: NewOperations) -> list[str]:
    """Those that nobody else has written and that were never live, so that nothing taken down comes back."""
    targets = sent.batch.targets
    linked = set(_newly_live_links(sent)) - {each.entry_id for each in sent.existing}
    linked -= {entry for _, _, entry, _ in sent.checked.values()}
    targets.load(linked)
    drafts = [
        each
        for each in linked
        if (target := targets.get_visible(each))
        and target.content_type.name == ASSET_TYPE
        and not (target.is_live or target.deleted)
    ]
    by_others = Version.objects.filter(entry_id=OuterRef("id")).exclude(author_id=sent.actor.author.id)
    was_live = Publication.objects.filter(entry_id=OuterRef("id"))
    own = Entry.objects.filter(~Exists(by_others), ~Exists(was_live), id__in_list=drafts)
    return sorted(own.values_list("id", flat=True)) if drafts else []


def _newly_live_links(sent: NewOperations) -> Iterator[str]:
    for entry_id in {entry for _, _, entry, _ in sent.checked.values() if entry}:
        state = sent.batch.states[entry_id]
        if state.live is not None:
            before, after = state.was_live.data if state.was_live else {}, state.live.data
            fields = state.content_type.seen_by(sent.actor).fields
            changed = [each for each in fields if before.get(each.id) != after.get(each.id)]
            if links := {link.target for link in find_links(changed, after)}:
                yield from links - {link.target for link in find_links(changed, before)}
