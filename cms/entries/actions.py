"""The one way in: every write of an entry, single or by the thousand, is `write_entries`."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import orjson
from django.db import transaction

from cms.core.actor import Actor, Author, Cap
from cms.core.db.sql import on_postgresql, sent_together
from cms.core.ids import is_id
from cms.core.locks.heavy_work import expect_heavy_work
from cms.core.locks.prepare_and_retry import prepare_and_retry
from cms.core.locks.read_snapshots import in_read_snapshot
from cms.entries.models import DRAFT, RunValues, run_of
from cms.entries.writes import Create, Write, WriteResult
from cms.entries.writing.batch import WriteBatch
from cms.entries.writing.batch_errors import Labeller, raise_problems
from cms.entries.writing.entry_state import EntryState
from cms.entries.writing.etags import check_etags
from cms.entries.writing.findings import Finding
from cms.entries.writing.integrity import check_integrity
from cms.entries.writing.locks import lock_links, share_types_and_site
from cms.entries.writing.publish_gate import PublishRequest, check_publish_gate, check_publish_request
from cms.entries.writing.saving import Attribution, save_batch, stored_draft
from cms.schema.site_schema import SiteSchema


@prepare_and_retry
def write_entries(
    actor: Actor,
    site: SiteSchema,
    writes: Sequence[Write],
    *,
    label: Labeller | None = None,
    override: str | None = None,
    shown: Collection[str] | None = None,
    if_match: Collection[str] | None = None,
    savepoint: bool = True,
) -> list[WriteResult]:
    """Does all the writes, in order, or none. `override` is a person's reason for publishing past a failed check.

    `shown` are the ids of the only findings that it may pass.
    With `if_match`, each entry that exists must have one of those ETags.
    A caller whose own transaction ends at any error needs no `savepoint`.
    """
    authors, runs = [actor.author] * len(writes), [run_of(actor)] * len(writes)
    request = PublishRequest(override, shown=shown)
    return _write(actor, site, writes, label, request, authors, runs, if_match, savepoint=savepoint)[0]


def write_reviewed_entries(
    actor: Actor,
    site: SiteSchema,
    writes: Sequence[Write],
    request: PublishRequest,
    *,
    label: Labeller,
    authors: Sequence[Author],
    runs: Sequence[RunValues],
    calls: Sequence[str | None],
) -> list[Finding]:
    """`write_entries` for a change set. Returns the findings that were overridden.

    Each write's versions are on record as its own author's, and the publications as the actor's.
    """
    return _write(actor, site, writes, label, request, authors, runs, calls=calls)[1]


def _write(
    actor: Actor,
    site: SiteSchema,
    writes: Sequence[Write],
    label: Labeller | None,
    request: PublishRequest,
    authors: Sequence[Author],
    runs: Sequence[RunValues],
    if_match: Collection[str] | None = None,
    calls: Sequence[str | None] = (),
    savepoint: bool = True,
) -> tuple[list[WriteResult], list[Finding]]:
    check_publish_request(actor, site, request)
    expect_heavy_work(len(writes))
    with transaction.atomic(savepoint=savepoint):
        existing = {write.entry for write in writes if not isinstance(write, Create) and is_id(write.entry)}
        created = {write.type for write in writes if isinstance(write, Create) and write.type.isprintable()}
        site = share_types_and_site(actor, site, existing, created)
        batch = WriteBatch(actor, site, direct=request.change_set is None)
        batch.authors = authors
        batch.run(writes, lock=not in_read_snapshot())
        if if_match is not None:
            check_etags(batch, if_match)
        raise_problems(batch.problems, label)
        lock_links(batch)
        check_integrity(batch, beside_other_writes=not in_read_snapshot())
        raise_problems(batch.problems, label)
        overridden = check_publish_gate(batch, request)
        written = [batch.written[index] for index in range(len(writes))]
        if states := batch.touched:
            reason = request.override if overridden else None
            attribution = Attribution(
                authors,
                actor.author,
                calls or [actor.call_id] * len(writes),
                request.change_set,
                request.automatic,
                reason,
                runs,
                overridden,
            )
            if _may_spend_last(states):
                with sent_together():
                    now = save_batch(batch.site, states, attribution)
                    _spend_caps(actor, states)
            else:
                _spend_caps(actor, states)
                now = save_batch(batch.site, states, attribution)
            if len(writes) == 1:
                written = [replace(written[0], draft=stored_draft(states[0], attribution, now))]
    return written, overridden


def simulate_writes(
    actor: Actor, site: SiteSchema, writes: Sequence[Write], *, handles: Mapping[str, str] | None = None
) -> WriteBatch:
    """What the writes would do, as a proposal by this actor. Nothing is locked or stored, and nothing raised.

    The batch's states hold stored data whole, so what an actor is shown of them must still be presented.
    """
    actor.check_site(site.slug)
    batch = WriteBatch(actor, site, proposing=True, handles=handles)
    batch.run(writes, lock=False)
    check_integrity(batch)
    return batch


def _may_spend_last(states: Sequence[EntryState]) -> bool:
    """Spending holds the credential until the commit, so an agent's parallel writes take turns from there on.

    One small update can be stored first. Not one that stores a unique value, which the holder may be waiting for.
    """
    (state, *others), unique = states, states[0].content_type.fields.unique
    if others or not on_postgresql() or in_read_snapshot() or state.publications:
        return False
    before, after = state.before_and_after(DRAFT)
    if before is None or after is None or state.content_type.is_placed:
        return False
    return all(before.get(field.id) == after.get(field.id) for field in unique)


def _spend_caps(actor: Actor, states: Sequence[EntryState]) -> None:
    actor.spend(Cap.ENTRIES, len(states))
    actor.spend(Cap.BYTES, sum(_bytes_stored(actor, state) for state in states))


def _bytes_stored(actor: Actor, state: EntryState) -> int:
    # Hidden fields are left out, since an agent can see what it has spent.
    seen = state.content_type.seen_by(actor).by_id
    return sum(
        len(orjson.dumps({key: value for key, value in new.content.data.items() if key in seen}))
        + len(new.message.encode())
        for new in state.versions
    )
