"""A site's schedules and running sales.

Their approvals were given by another installation's people, so nothing is scheduled here: each arrives as a set to
review. A running sale comes as the published set that it is, and its end as the revert of that set.
"""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from cms.changesets import workflow
from cms.changesets.models import ChangeOperation, ChangeSet, ChangeSetStatus, Strike
from cms.changesets.proposals.simulation import simulate_change_set
from cms.changesets.reverts.actions import revert_change_set
from cms.core.actor import Actor
from cms.core.errors import Invalid, WrongStatus
from cms.schema.site_schema import SiteSchema
from cms.transfer.reading.source import ImportNote

_AUTHOR = ("author_kind", "author_id", "author_name")
_SET = (
    "id",
    "title",
    "description",
    "operation_count",
    "size",
    "created_at",
    "updated_at",
    "published_at",
    *_AUTHOR,
)
_OPERATION = ("id", "change_set_id", "position", "op", "type_name", "entry_id", "payload", *_AUTHOR)
_STRIKE = [field.attname for field in Strike._meta.concrete_fields if not field.primary_key]
_PLANNED = Q(status=ChangeSetStatus.SCHEDULED) | Q(
    status=ChangeSetStatus.PUBLISHED, schedule__revert_at__isnull=False
)
Row = dict[str, Any]


def carried_sets(site: SiteSchema) -> QuerySet[ChangeSet]:
    """With the published reverts, or the end of one sale could bring back the price of another that has ended."""
    takes_back = Q(Exists(Strike.objects.filter(change_set=OuterRef("id"))), status=ChangeSetStatus.PUBLISHED)
    return ChangeSet.objects.filter(_PLANNED | takes_back, site_id=site.id).order_by("id")


def set_rows(site: SiteSchema) -> Iterator[Row]:
    for each in carried_sets(site).select_related("schedule"):
        times = {"publish_at": None if each.published_at else each.publish_at, "revert_at": each.revert_at}
        yield {column: getattr(each, column) for column in (*_SET, "rules")} | times


def operation_rows(site: SiteSchema) -> Iterator[Row]:
    operations = ChangeOperation.objects.filter(change_set__in=carried_sets(site))
    return operations.order_by("change_set_id", "position").values(*_OPERATION, "rule").iterator(16)


def strike_rows(site: SiteSchema) -> Iterator[Row]:
    strikes = Strike.objects.filter(change_set__site_id=site.id, change_set__status=ChangeSetStatus.PUBLISHED)
    return strikes.order_by("id").values(*_STRIKE).iterator()


def restore_set(actor: Actor, site: SiteSchema, row: Row) -> None:
    columns = {column: row[column] for column in _SET} | {"rules": row.get("rules", [])}
    if row["published_at"]:
        columns["status"] = ChangeSetStatus.PUBLISHED
    else:
        # Its proposer is not here to be asked whether they still may.
        description = f"{_plan(row)} {row['author_name']} proposed it.\n\n{row['description']}".strip()
        columns |= actor.author.columns() | {"description": description}
    ChangeSet.objects.create(site_id=site.id, **columns)


def restore_operation(site: SiteSchema, row: Row) -> None:
    _check_is_ours(site, row)
    ChangeOperation.objects.create(**{column: row[column] for column in _OPERATION}, rule=row.get("rule"))


def restore_strike(site: SiteSchema, row: Row) -> None:
    _check_is_ours(site, row)
    Strike.objects.create(**{column: row[column] for column in _STRIKE})


def submit_for_review(actor: Actor, site: SiteSchema, row: Row) -> Iterator[ImportNote]:
    """Call it when the site is whole. Each set has a note of its own, so that the report names them all."""
    if not row["published_at"]:
        change_set = workflow.find_change_set(actor, site, row["id"], lock=True)
        change_set.digest = simulate_change_set(actor, site, change_set).digest
        workflow.finish_transition(actor, change_set, workflow.SUBMITTED, ChangeSetStatus.SUBMITTED)
        yield ImportNote("schedule", f"“{row['title']}” waits in review. {_plan(row)}", 1, [change_set.id])
    elif row["revert_at"]:
        was = f"“{row['title']}” is live, and was to end at {_time(row['revert_at'])}."
        try:
            end = revert_change_set(actor, site, row["id"])
        except WrongStatus:
            yield ImportNote("sale_end", f"{was} Nothing of it is left to take back.", 1, [row["id"]])
            return
        message = f"{was} It will not end until you publish or schedule “{end.title}”."
        ChangeSet.objects.filter(id=end.id).update(description=message)
        yield ImportNote("sale_end", message, 1, [end.id])


def _check_is_ours(site: SiteSchema, row: Row) -> None:
    if not ChangeSet.objects.filter(id=row["change_set_id"], site_id=site.id).exists():
        raise Invalid.at("", "The export is damaged: a row names a change set that it does not have.")


def _plan(row: Row) -> str:
    end = f", and to end at {_time(row['revert_at'])}" if row["revert_at"] else ""
    return f"It was scheduled to go live at {_time(row['publish_at'])}{end}. Schedule it again."


def _time(text: str) -> str:
    return f"{datetime.fromisoformat(text).astimezone(UTC):%Y-%m-%d %H:%M} UTC"
