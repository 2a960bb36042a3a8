"""What a write holds on PostgreSQL, so that only writes that concern each other wait. SQLite has one lock for all.

In this order: the site, the types, the entries, the entries that they link to, and those that they take away.
"""

from collections.abc import Collection, Iterator

from cms.core.actor import Actor
from cms.core.db.sql import execute_many, fetch_all, in_clause, on_postgresql, sent_together
from cms.core.locks.read_snapshots import in_read_snapshot
from cms.entries.links import find_links
from cms.entries.models import DRAFT, LIVE, Entry
from cms.entries.writing.batch import WriteBatch
from cms.entries.writing.entry_state import EntryState, locking_statement
from cms.entries.writing.fact_findings import new_fact_faults
from cms.entries.writing.findings import going_live
from cms.schema.site_schema import SITE_LOCKS, TYPE_LOCKS, SiteSchema, get_site
from cms.schema.values import parts_by_locale

# One statement, since every write runs it.
_SHARE_TYPES_AND_SITE = f"""
    SELECT pg_advisory_xact_lock_shared(kind, number) FROM (
        SELECT {TYPE_LOCKS} AS kind, content_type_id::int AS number FROM entries_entry
        WHERE {{}} AND site_id = %s
        UNION SELECT {TYPE_LOCKS}, id::int FROM schema_contenttype WHERE {{}} AND site_id = %s
        UNION SELECT {SITE_LOCKS}, hashtext(%s)
        ORDER BY kind, number
    ) AS wanted"""


def share_types_and_site(
    actor: Actor, site: SiteSchema, entry_ids: Collection[str], type_names: Collection[str]
) -> SiteSchema:
    """Keeps the definitions of these entries and types, and the site's settings, as it returns them."""
    if not _takes_locks():
        return get_site(actor, site.slug)
    # Given a short array, PostgreSQL would plan the statement again at every write.
    by_id, ids = in_clause("id", entry_ids or [""])
    by_name, names = in_clause("name", type_names or [""])
    values = [ids, site.id, names, site.id, site.slug]
    with sent_together():
        execute_many(_SHARE_TYPES_AND_SITE.format(by_id, by_name), [values])
        return get_site(actor, site.slug)


def lock_entries(site: SiteSchema, entry_ids: Collection[str]) -> None:
    """For a caller that reads them before it writes them."""
    if entry_ids and _takes_locks():
        fetch_all(*locking_statement(site, entry_ids))


def lock_links(batch: WriteBatch) -> None:
    """A write that links to an entry and one that takes it away must take turns, or both would pass their checks.

    The first holds the entry's key (see `LinkValidator`), which lets its other writes go on. The second needs that key.
    """
    if not _takes_locks():
        return
    batch.targets.load(_relied_on_by_live(batch))
    if taken := [state.id for state in batch.touched if state.was_draft and _takes_away(batch, state)]:
        list(Entry.objects.filter(id__in_list=taken).order_by("id").select_for_update().values_list("id"))


def _relied_on_by_live(batch: WriteBatch) -> Iterator[str]:
    for state, live in going_live(batch):
        fields = state.content_type.fields
        if links := list(find_links(fields, live.data)):
            old = set(find_links(fields, state.was_live.data)) if state.was_live else set()
            # A fact that was cited already may now be cited in another locale.
            yield from (use.target for use in links if use.cites_a_fact or use not in old)


def _takes_away(batch: WriteBatch, state: EntryState) -> bool:
    if state.leaves(DRAFT) or state.leaves(LIVE):
        return True
    before, after = state.before_and_after(LIVE)
    if before is None or after is None or not state.content_type.entity:
        return False
    facts = [
        each
        for each in state.content_type.fields
        if each.is_fact and before.get(each.id) != after.get(each.id)
    ]
    # Who must approve a changed fact, and which checks read its text, depends on the texts that cite it.
    return any(
        batch.site.approval_rules
        or any(isinstance(part, str) for _, part in parts_by_locale(each, after.get(each.id)))
        or new_fact_faults(batch.site, each, before, after)
        for each in facts
    )


def _takes_locks() -> bool:
    return on_postgresql() and not in_read_snapshot()
