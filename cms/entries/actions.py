"""The one way in: every write of an entry, single or by the thousand, is `write_entries`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import orjson
from django.db import transaction

from cms.core.actor import Actor, Author, Cap
from cms.core.preparing import prepares
from cms.entries.models import RunValues, run_of
from cms.entries.writes import Delete, Publish, Revert, Unpublish, Write, Written
from cms.entries.writing.batch import Batch
from cms.entries.writing.gate import PublishRequest, check_request, pass_gate
from cms.entries.writing.going_live import Finding
from cms.entries.writing.integrity import check_integrity
from cms.entries.writing.problems import Labeller, raise_problems
from cms.entries.writing.state import EntryState
from cms.entries.writing.storing import Origin, store, stored_draft
from cms.schema.site_schema import SiteSchema, lock_site


@prepares
def write_entries(
    actor: Actor,
    site: SiteSchema,
    writes: Sequence[Write],
    *,
    label: Labeller | None = None,
    override: str | None = None,
) -> list[Written]:
    """Does all the writes, in order, or none. `override` is a person's reason for publishing past a failed check."""
    authors, runs = [actor.author] * len(writes), [run_of(actor)] * len(writes)
    return _write(actor, site, writes, label, PublishRequest(override), authors, runs)[0]


def write_reviewed_entries(
    actor: Actor,
    site: SiteSchema,
    writes: Sequence[Write],
    request: PublishRequest,
    *,
    label: Labeller,
    authors: Sequence[Author],
    runs: Sequence[RunValues],
) -> list[Finding]:
    """`write_entries` for a change set. Returns the findings that were overridden.

    Each write's versions are on record as its own author's, and the publications as the actor's.
    """
    return _write(actor, site, writes, label, request, authors, runs)[1]


def _write(
    actor: Actor,
    site: SiteSchema,
    writes: Sequence[Write],
    label: Labeller | None,
    request: PublishRequest,
    authors: Sequence[Author],
    runs: Sequence[RunValues],
) -> tuple[list[Written], list[Finding]]:
    check_request(actor, site, request)
    with transaction.atomic():
        batch = Batch(actor, lock_site(actor, site.slug, exclusive=any(map(_needs_the_site, writes))))
        batch.run(writes, lock=True)
        raise_problems(batch.problems, label)
        check_integrity(batch)
        raise_problems(batch.problems, label)
        overridden = pass_gate(batch, request)
        written = [batch.written[index] for index in range(len(writes))]
        if states := batch.touched:
            actor.spend(Cap.ENTRIES, len(states))
            actor.spend(Cap.BYTES, sum(_bytes_stored(actor, state) for state in states))
            reason = request.override if overridden else None
            origin = Origin(
                authors, actor.author, actor.call_id, request.change_set, request.automatic, reason, runs
            )
            now = store(batch.site, states, origin)
            if len(writes) == 1:
                written = [replace(written[0], draft=stored_draft(states[0], origin, now))]
    return written, overridden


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
        + len(new.message.encode())
        for new in state.versions
    )
