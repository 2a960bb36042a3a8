"""Which change sets an actor sees, and on which a person with a narrow role may decide.

Everyone sees their own. A reviewer sees another's only if they may read all that it changes, since its title and
its comments may quote any of that.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from django.db.models import Exists, OuterRef, Q, QuerySet

from cms.changesets.models import UNFINISHED, ChangeOperation, ChangeSet, DroppedOperation
from cms.changesets.payloads import payload_paths, payload_values
from cms.core.actor import Actor
from cms.core.models import Event
from cms.entries.diff import changed_paths, with_values
from cms.entries.models import DraftOrLive
from cms.entries.readable import ReadableType, get_readable_types, within_limit
from cms.entries.reading.snapshots import hidden_entry_ids, load_snapshots_unchecked
from cms.permissions.resources import Action, Resource
from cms.permissions.scope import EVERY
from cms.schema.definition import Definition
from cms.schema.site_schema import SiteSchema

Row = TypeVar("Row", ChangeOperation, DroppedOperation)


def visible_change_sets(actor: Actor, site: SiteSchema) -> QuerySet[ChangeSet]:
    actor.check_site(site.slug)
    change_sets = _within_token(actor).filter(site_id=site.id)
    if actor.can(Action.REVIEW, site.resource):
        return change_sets
    own = Q(author_id=actor.author.id)
    if not actor.author.is_agent:
        # A task reads no more than whoever started it, so what it proposes is theirs to see.
        asked = ChangeOperation.objects.filter(change_set_id=OuterRef("id"), started_by_id=actor.author.id)
        own |= Q(Exists(asked))
    return change_sets.filter(own | _open_to(actor, site) if is_reviewer(actor, site) else own)


def own_change_sets(actor: Actor) -> QuerySet[ChangeSet]:
    """Those that it opened, in any site."""
    return _within_token(actor).filter(author_id=actor.author.id)


def _within_token(actor: Actor) -> QuerySet[ChangeSet]:
    """A task token sees only the sets that it opened."""
    return ChangeSet.objects.filter(token_id=actor.token_id) if actor.token_id else ChangeSet.objects.all()


def readable_operations(
    actor: Actor, site: SiteSchema, types: Mapping[str, Definition], rows: Iterable[Row]
) -> list[Row]:
    """Those whose type and stored entry the actor may read. `types` define their entries."""
    every = list(rows)
    names = {each.type_name for each in every}
    readable = {name for name in names if actor.can(Action.READ, Resource(site.slug, name))}
    of_readable_types = [each for each in every if each.type_name in readable]
    entries = {
        each.entry_id: types[each.type_name]
        for each in of_readable_types
        if each.entry_id and each.type_name in types
    }
    hidden = hidden_entry_ids(actor, site, entries)
    return [each for each in of_readable_types if each.entry_id not in hidden]


def is_reviewer(actor: Actor, site: SiteSchema) -> bool:
    return actor.can(Action.APPROVE, site.resource) or actor.can(Action.PUBLISH, site.resource)


def takes_part_in_review(actor: Actor, site: SiteSchema) -> bool:
    """False for whoever only reads, and so has no change set to see."""
    return any(actor.can(each, site.resource) for each in (Action.PROPOSE, Action.REVIEW)) or is_reviewer(
        actor, site
    )


def may_on_each_type(actor: Actor, site: SiteSchema, change_set: ChangeSet, move: Action) -> bool:
    return all(actor.can(move, each) for each in _types_to_ask(actor, site, change_set, move))


def check_each_type(actor: Actor, site: SiteSchema, change_set: ChangeSet, move: Action) -> None:
    for each in _types_to_ask(actor, site, change_set, move):
        actor.check(move, each)


def reads_all_of(actor: Actor, site: SiteSchema, change_set: ChangeSet) -> bool:
    """For a set that is unfinished."""
    types, operations = _types_with_drafts(actor, site), change_set.operations.all()
    return not operations.exclude(type_name__in=types).exists() and not any(
        _sets_with_hidden_parts(actor, _partly_read(types), operations)
    )


def _types_with_drafts(actor: Actor, site: SiteSchema) -> dict[str, ReadableType]:
    return {each.content_type.name: each for each in get_readable_types(actor, site) if not each.live_only}


def _partly_read(types: dict[str, ReadableType]) -> dict[str, ReadableType]:
    return {name: each for name, each in types.items() if each.limit or each.seen.has_hidden_fields}


def _types_to_ask(actor: Actor, site: SiteSchema, change_set: ChangeSet, move: Action) -> list[Resource]:
    """The set's types, which are not looked up for whoever may make the move on any."""
    if all(actor.can(move, Resource(site.slug, name)) for name in (EVERY, *site.types)):
        return [site.resource]
    names = change_set.operations.order_by("type_name").values_list("type_name", flat=True).distinct()
    return [site.resource, *(Resource(site.slug, name) for name in names)]


def _open_to(actor: Actor, site: SiteSchema) -> Q:
    """Others' sets that hold a type which the actor reviews, and nothing that is hidden from it."""
    types = _types_with_drafts(actor, site)
    reviewed = [
        name
        for name, each in types.items()
        if any(actor.can(move, each.content_type.resource) for move in (Action.APPROVE, Action.PUBLISH))
    ]
    operations = ChangeOperation.objects.filter(change_set_id=OuterRef("id"))
    readable = Q(Exists(operations.filter(type_name__in=reviewed))) & ~Q(
        Exists(operations.exclude(type_name__in=types))
    )
    if not (partly := _partly_read(types)):
        return readable
    # Operations are read one by one, which only the unfinished sets are few enough for.
    waiting = ChangeOperation.objects.filter(change_set__site_id=site.id, change_set__status__in=UNFINISHED)
    unfinished = Q(status__in=UNFINISHED) & ~Q(id__in=set(_sets_with_hidden_parts(actor, partly, waiting)))
    took_part = Event.objects.filter(change_set_id=OuterRef("id"), author_id=actor.author.id)
    finished = ~Q(status__in=UNFINISHED) & (
        Q(Exists(took_part)) | ~Q(Exists(operations.filter(type_name__in=partly)))
    )
    return readable & (unfinished | finished)


def _sets_with_hidden_parts(
    actor: Actor, types: dict[str, ReadableType], among: QuerySet[ChangeOperation]
) -> Iterator[str]:
    by_type = defaultdict(list)
    for operation in among.filter(type_name__in=types):
        by_type[operation.type_name].append(operation)
    for name, operations in by_type.items():
        hidden = _hiding_entries(actor, types[name], operations)
        yield from (
            each.change_set_id
            for each in operations
            if each.op == "define" or each.entry_id in hidden or _writes_hidden(types[name], each)
        )


def _hiding_entries(actor: Actor, readable: ReadableType, operations: Sequence[ChangeOperation]) -> set[str]:
    """Those that are hidden, and those whose whole draft would go live with a change to a hidden field."""
    site, content_type = readable.site, readable.content_type
    hidden = hidden_entry_ids(
        actor, site, {each.entry_id: content_type for each in operations if each.entry_id}
    )
    whole = {each.entry_id for each in operations if each.entry_id and each.op in ("publish", "restore")}
    if not (whole and readable.seen.has_hidden_fields):
        return hidden
    drafts, live = (load_snapshots_unchecked(site, whole, view) for view in DraftOrLive.values)
    for key, draft in drafts.items():
        paths = changed_paths(content_type, live[key].data if key in live else {}, draft.data)
        if any(path.field not in readable.seen.by_id for path in paths):
            hidden.add(key)
    return hidden


def _writes_hidden(readable: ReadableType, operation: ChangeOperation) -> bool:
    content_type, paths = readable.content_type, payload_paths(operation.payload)
    if any(path.field in content_type.by_id and path.field not in readable.seen.by_id for path in paths):
        return True
    if operation.op != "create" or readable.limit is None:
        return False
    data = with_values({}, payload_values(operation.payload))
    return not within_limit(readable.limit, content_type, operation.entry_id or "", data)
