"""Rules between entries, judged on how the whole batch leaves them: `unique`, "in use", and those of pages."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from typing import Any

from django.db.models import Q, QuerySet

from cms.core.db.compiled_queries import Rows, compiled_query
from cms.core.db.sql import on_postgresql
from cms.core.errors import DuplicateValue, EntryInUse, Problem
from cms.core.locks.process_locks import transaction_locks
from cms.entries.derived.filter_index import unique_claims
from cms.entries.links import find_links
from cms.entries.models import DraftOrLive, Link, Value
from cms.entries.readable import get_readable_types
from cms.entries.reading.snapshots import hidden_entry_ids
from cms.entries.writing.batch import WriteBatch
from cms.entries.writing.entry_state import EntryState
from cms.entries.writing.page_rules import page_problems
from cms.schema.definition import Data
from cms.schema.facts import LINKED
from cms.schema.field import Field
from cms.wording import listed, quoted

_USERS_NAMED = 25
_VALUE_LOCKS = 0x52454D56


def check_integrity(batch: WriteBatch, *, beside_other_writes: bool = False) -> None:
    """`beside_other_writes` is for a batch that will be stored."""
    touched, lock = batch.touched, beside_other_writes and on_postgresql()
    for view in DraftOrLive.values:
        for state, problem in (
            *_in_use(batch, touched, view),
            *_duplicates(batch, touched, view, lock),
            *page_problems(batch, touched, view, lock=lock),
        ):
            batch.problems.setdefault(state.index, problem)


def _duplicates(
    batch: WriteBatch, touched: list[EntryState], view: str, lock: bool
) -> Iterator[tuple[EntryState, Problem]]:
    claims: dict[str, tuple[EntryState, Field]] = {}
    given_up: set[str] = set()
    for state in sorted(touched, key=lambda each: each.index):
        before, after = state.before_and_after(view)
        for field in state.content_type.fields.unique if before is not after else ():
            old, new = _claimed(field, view, before), _claimed(field, view, after)
            given_up |= old.keys() - new.keys()
            for digest in {new[own] for own in new.keys() - old.keys()}:
                if digest in claims:
                    yield state, _duplicate(batch, state, field, claims[digest][0].id, view)
                claims.setdefault(digest, (state, field))
    if lock and (
        turns := {_turn(field, key) for key, (_, field) in claims.items() if field.kind.is_caseless}
    ):
        # The database's constraint tells `About` from `about`, so writes that may claim one value take turns.
        transaction_locks(_VALUE_LOCKS, turns)
    for own, caseless, holder in _HOLDERS[view](set(claims)) if claims else ():
        state, field = claims[caseless or own]
        if own not in given_up and holder != state.id:
            yield state, _duplicate(batch, state, field, holder, view)


def _turn(field: Field, digest: str) -> int:
    """One of the field's sixteen, since an import keeps all that it takes."""
    return zlib.crc32(f"{field.id}{digest[0]}".encode()) >> 1


def _holders(column: str) -> Callable[[Collection[str]], Rows]:
    def holders(digests: Collection[str]) -> QuerySet[Any, Any]:
        # The second conditions let SQLite use the partial indexes.
        values = Value.objects.filter(
            Q((f"{column}__in_list", digests), (f"{column}__isnull", False))
            | Q(caseless_hash__in_list=digests, caseless_hash__isnull=False)
        )
        return values.values_list(column, "caseless_hash", "entry_id")

    return compiled_query(holders)


_HOLDERS = {view: _holders(f"{view}_hash") for view in DraftOrLive.values}


@compiled_query
def _links_to(entry_ids: Collection[str], view: str) -> QuerySet[Any, Any]:
    links = Link.objects.filter(target__id__in_list=entry_ids, view=view).order_by("target_id", "entry_id")
    return links.values_list("target_id", "entry_id", "content_type_id", "field", "target_field")


def _claimed(field: Field, view: str, data: Data | None) -> dict[str, str]:
    return unique_claims(field, view, data.get(field.id)) if data else {}


def _duplicate(batch: WriteBatch, state: EntryState, field: Field, holder: str, view: str) -> DuplicateValue:
    if field.id not in state.content_type.seen_by(batch.actor).by_id:
        return DuplicateValue(
            "This entry would repeat another's unique value. Ask someone who may read more."
        )
    if hidden_entry_ids(batch.actor, batch.site, {holder: state.content_type}, view):
        detail = f"{quoted(field.name)} must be unique, and this value is taken."
        return DuplicateValue(detail, field=field.name)
    case = " Capitals make no difference." if field.kind.is_caseless else ""
    return DuplicateValue(
        f"{quoted(field.name)} must be unique, and the {view} version of entry {quoted(holder)} has this value.{case}",
        field=field.name,
        entry=holder,
        view=view,
    )


def _in_use(batch: WriteBatch, touched: list[EntryState], view: str) -> Iterator[tuple[EntryState, Problem]]:
    leaving = {state.id: state for state in touched if state.was_draft and state.leaves(view)}
    if not leaving:
        return
    users: dict[str, list[tuple[str, int, str, str]]] = defaultdict(list)
    rewritten = {state.id for state in touched}
    for target, *user in _links_to(leaving, view):
        if user[0] not in rewritten:
            users[target].append(tuple(user))
    for state in touched:
        for use in find_links(state.content_type.fields, state.before_and_after(view)[1] or {}):
            if use.target in leaving:
                users[use.target].append((state.id, state.content_type.id, use.field, use.target_field))
    if view == DraftOrLive.LIVE:
        # A link in live text may lead to what is not live.
        users = {
            target: holding
            for target, found in users.items()
            if (holding := [user for user in found if user[3] != LINKED])
        }

    readable = {each.id: each.seen for each in get_readable_types(batch.actor, batch.site)}
    types = {
        user[0]: batch.site.types_by_id[user[1]]
        for found in users.values()
        for user in found
        if user[1] in readable
    }
    hidden = hidden_entry_ids(batch.actor, batch.site, types, view)
    for target, found in users.items():
        named = {
            entry_id: readable[type_id].name
            for entry_id, type_id, field_id, _ in found
            if type_id in readable and field_id in readable[type_id].by_id and entry_id not in hidden
        }
        shown = list(named)[:_USERS_NAMED]
        who = f"by {listed(shown)}" if shown else "by content that you cannot read"
        yield (
            leaving[target],
            EntryInUse(
                f"The entry {quoted(target)} is in use ({view}) {who}. Remove those references and facts first.",
                entry=target,
                view=view,
                used_by=[{"id": entry_id, "type": named[entry_id]} for entry_id in shown],
            ),
        )
