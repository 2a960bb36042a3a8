"""The one way in: every write of an entry, single or by the thousand, is `write_entries`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import orjson
from django.db import transaction

from cms.core import limits
from cms.core.actor import Actor, Author, Cap
from cms.core.errors import Invalid
from cms.core.preparing import prepares
from cms.core.strict_json import check_text
from cms.entries.writes import Delete, Publish, Revert, Unpublish, Write, Written
from cms.entries.writing.batch import Batch
from cms.entries.writing.going_live import Finding, check_going_live
from cms.entries.writing.integrity import check_integrity
from cms.entries.writing.problems import Labeller, raise_problems
from cms.entries.writing.state import EntryState
from cms.entries.writing.storing import Origin, store, stored_draft
from cms.permissions.resources import Action
from cms.schema.site_schema import SiteSchema, lock_site


@prepares
def write_entries(
    actor: Actor,
    site: SiteSchema,
    writes: Sequence[Write],
    *,
    label: Labeller | None = None,
    override: str | None = None,
    on_overriding: Callable[[list[Finding]], None] = lambda findings: None,
    change_set: str | None = None,
    authors: Sequence[Author] = (),
    automatic: bool = False,
) -> list[Written]:
    """Does all the writes, in order, or none.

    `override` is a person's reason for publishing past a failed check. `on_overriding` is told the findings that
    it passes. The last three are for publishing a change set: each write's versions are then its author's,
    and the publications the actor's.
    """
    if change_set or authors or automatic:
        actor.check(Action.PUBLISH, site.resource)
    if override is not None:
        actor.check(Action.OVERRIDE, site.resource)
    if override is not None and not 0 < len(override.strip()) <= limits.MESSAGE_LENGTH:
        raise Invalid.at(
            "override", f"Give the reason for overriding, in up to {limits.MESSAGE_LENGTH} characters."
        )
    check_text(override or "")
    with transaction.atomic():
        batch = Batch(actor, lock_site(actor, site.slug, exclusive=any(map(_needs_the_site, writes))))
        batch.run(writes, lock=True)
        raise_problems(batch.problems, label)
        check_integrity(batch)
        raise_problems(batch.problems, label)
        overridden = check_going_live(batch, change_set, override)
        on_overriding(overridden)
        if states := batch.touched:
            actor.spend(Cap.ENTRIES, len(states))
            actor.spend(Cap.BYTES, sum(_bytes_stored(actor, state) for state in states))
            reason = override if overridden else None
            authors = authors or [actor.author] * len(writes)
            origin = Origin(authors, actor.author, actor.call_id, change_set, automatic, reason)
            now = store(batch.site, states, origin)
            if len(writes) == 1:
                return [replace(batch.written[0], draft=stored_draft(states[0], origin, now))]
    return [batch.written[index] for index in range(len(writes))]


def rehearse(
    actor: Actor, site: SiteSchema, writes: Sequence[Write], *, handles: Mapping[str, str] | None = None
) -> Batch:
    """What the writes would do, as a proposal by this actor. Nothing is locked or stored, and nothing raised.

    The batch's states hold stored data whole, so what an actor is shown of them must still be presented.
    """
    actor.check_site(site.slug)
    batch = Batch(actor, site, proposing=True, handles=handles)
    batch.run(writes, lock=False)
    check_integrity(batch)
    return batch


def _needs_the_site(write: Write) -> bool:
    """What takes an entry out of a view must not run beside a write that starts to use it."""
    if isinstance(write, Delete | Publish | Unpublish):
        return True
    return not isinstance(write, Revert) and write.target != "draft"


def _bytes_stored(actor: Actor, state: EntryState) -> int:
    # Hidden fields are left out, since an agent can see what it has spent.
    seen = state.content_type.seen_by(actor).by_id
    return sum(
        len(orjson.dumps({key: value for key, value in new.content.data.items() if key in seen}))
        + len(new.message)
        for new in state.versions
    )
