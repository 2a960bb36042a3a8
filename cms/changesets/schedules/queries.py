"""The sets that have a start or an end ahead, and which of them touch the same entries and fields."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

from django.db.models import Q, QuerySet
from django.db.models.functions import Coalesce

from cms.changesets.models import ChangeOperation, ChangeSet, ChangeSetStatus
from cms.changesets.payloads import payload_part, payload_paths
from cms.changesets.visibility import visible_change_sets
from cms.core.actor import Actor
from cms.entries.diff import FieldPath
from cms.entries.locales import WHOLE_ENTRY, LocaleChoice
from cms.entries.models import DraftOrLive
from cms.entries.reading.snapshots import Snapshot, load_snapshots_unchecked
from cms.permissions.resources import Action
from cms.schema.site_schema import SiteSchema

SCHEDULED = Q(status=ChangeSetStatus.SCHEDULED)
# A sale: live now, and to be taken back.
RUNNING = Q(status=ChangeSetStatus.PUBLISHED, schedule__revert_at__isnull=False)

# By entry, the paths that are written. None stands for the whole entry.
Touched = dict[str, set[FieldPath] | None]


@dataclass(frozen=True)
class Overlap:
    change_set: ChangeSet
    entry_count: int
    # Empty where whole entries are published or removed.
    labels: list[str]


def planned_change_sets(site: SiteSchema) -> QuerySet[ChangeSet]:
    return ChangeSet.objects.filter(SCHEDULED | RUNNING, site_id=site.id).select_related(
        "schedule", "reversal"
    )


def scheduled_on_same_entries(site: SiteSchema, change_set: ChangeSet) -> list[ChangeSet]:
    entries = change_set.operations.values("entry_id")
    others = planned_change_sets(site).filter(SCHEDULED, operations__entry_id__in=entries)
    return list(others.exclude(id=change_set.id).distinct().order_by("id"))


def touched_by(site: SiteSchema, operations: Iterable[ChangeOperation]) -> Touched:
    touched: Touched = {}
    for operation in operations:
        if operation.entry_id and operation.payload.get("target") != "draft":
            paths = touched.get(operation.entry_id, set())
            own = _paths_written(site, operation)
            touched[operation.entry_id] = None if paths is None or own is None else paths | own
    return touched


def _paths_written(site: SiteSchema, operation: ChangeOperation) -> set[FieldPath] | None:
    if operation.op == "update":
        return set(payload_paths(operation.payload))
    part, content_type = payload_part(operation.payload), site.types.get(operation.type_name)
    if part.is_whole or content_type is None:
        return None
    return {
        FieldPath(field.id, locale)
        for field in content_type.fields
        for locale in (site.locales if field.localized else [""])
        if part.covers(locale)
    }


def find_overlaps(
    site: SiteSchema, get_touched: Callable[[], Touched], *, but: Collection[str] = ()
) -> list[Overlap]:
    """The schedules that write any of the same live fields, soonest first. Most sites have none, and load nothing."""
    ordered = planned_change_sets(site).order_by(Coalesce("schedule__publish_at", "published_at"), "id")
    planned = list(ordered.exclude(id__in=but))
    if not planned or not (touched := get_touched()):
        return []
    operations = defaultdict(list)
    for each in ChangeOperation.objects.filter(change_set__in=planned, entry_id__in_list=list(touched)):
        operations[each.change_set_id].append(each)
    overlaps = (_overlap(site, touched, each, operations[each.id]) for each in planned)
    return [each for each in overlaps if each.entry_count]


def visible_overlaps(actor: Actor, site: SiteSchema, overlaps: list[Overlap]) -> list[Overlap]:
    if not overlaps or actor.can(Action.REVIEW, site.resource):
        return overlaps
    found = visible_change_sets(actor, site).filter(id__in=[each.change_set.id for each in overlaps])
    visible = set(found.values_list("id", flat=True))
    return [each for each in overlaps if each.change_set.id in visible]


def overlaps_of(actor: Actor, site: SiteSchema, change_set: ChangeSet) -> list[Overlap]:
    found = find_overlaps(site, lambda: touched_by(site, change_set.operations.all()), but=[change_set.id])
    return visible_overlaps(actor, site, found)


def stopped_by_publishing(
    site: SiteSchema, drafts: Collection[Snapshot], part: LocaleChoice = WHOLE_ENTRY
) -> list[Overlap]:
    """The schedules that have not started, and whose approval these drafts would void by going live."""

    def touched() -> Touched:
        live = load_snapshots_unchecked(site, [each.id for each in drafts], DraftOrLive.LIVE)
        return {
            each.id: None
            if each.deleted or each.id not in live
            else set(part.differences(each.content_type, live[each.id].data, each.data))
            for each in drafts
        }

    return [each for each in find_overlaps(site, touched) if each.change_set.publish_at]


def _overlap(
    site: SiteSchema, touched: Touched, change_set: ChangeSet, operations: list[ChangeOperation]
) -> Overlap:
    types = {each.entry_id: site.types.get(each.type_name) for each in operations}
    count, labels = 0, set()
    for entry_id, paths in touched_by(site, operations).items():
        own = touched[entry_id]
        shared = own if paths is None else paths if own is None else own & paths
        count += shared is None or bool(shared)
        if content_type := types[entry_id]:
            fields = (content_type.by_id.get(path.field) for path in shared or ())
            labels |= {field.label or field.name for field in fields if field}
    return Overlap(change_set, count, sorted(labels))
