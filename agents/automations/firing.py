"""One turn of an automation: note what has triggered it, and start a task once that has settled.

Events are read from the log, so that no write waits for an automation.
"""

from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Count, Max, Min, Q

from agents.automations.actions import HELD, record_automation_event
from agents.automations.chains import Chain, chains_behind
from agents.automations.failures import AUTOMATIONS, count_failure
from agents.automations.models import Automation, WaitingEntry
from agents.automations.selection import Selection, selects_entries
from agents.automations.triggers import next_time
from agents.tasks.actions import start_task
from agents.tasks.models import ACTIVE, Task, TaskRun, TaskStatus
from cms.changesets.models import UNFINISHED, ChangeOperation
from cms.core.batches import batched
from cms.core.errors import Problem
from cms.core.ids import first_id_at
from cms.core.models import Event
from cms.entries.models import Entry
from cms.schema.site_schema import SiteSchema, lock_site

CHAIN_LENGTH = 3
# A task starts when no event has come for the first, or the oldest has waited for the second.
_QUIET, _PATIENCE = timedelta(seconds=15), timedelta(minutes=2)
# An event's id is made before its transaction commits, so it can turn up this long behind newer ones.
_LOOK_BACK = timedelta(minutes=10)
_RETRY = timedelta(minutes=5)
_EVENTS_AT_A_TIME = 2000


@transaction.atomic
def take_turn(slug: str, automation_id: str, now: datetime) -> None:
    site = lock_site(AUTOMATIONS, slug)
    automation = (
        Automation.objects.select_for_update(no_key=True).filter(id=automation_id, enabled=True).first()
    )
    if automation is None:
        return
    if cron := automation.trigger.get("cron"):
        # However many times were missed, they make one task.
        if (due := next_time(cron, site.timezone, automation.checked_until)) <= now:
            _add_waiting(automation, {None: []}, due - _QUIET)
        automation.checked_until = max(now, automation.checked_until)
    elif "event" in automation.trigger:
        _note_events(site, automation, now)
    automation.save(update_fields=["checked_until", "seen_events"])
    if _is_ready(automation, now):
        try:
            _start(site, automation, now)
        except Problem as problem:
            automation.retry_at = now + _RETRY
            count_failure(automation, problem.detail)


def _note_events(site: SiteSchema, automation: Automation, now: datetime) -> None:
    since = automation.checked_until
    events = Event.objects.filter(
        site_id=site.id,
        name=automation.trigger["event"],
        id__gte=first_id_at(since - _LOOK_BACK),
        at__gte=since,
    )
    if content_type := site.types.get(automation.task["type"] or ""):
        events = events.filter(Q(type_id=content_type.id) | Q(type_id=None))
    times, seen = dict(events.values_list("id", "at")), set(automation.seen_events)
    unseen = sorted(times.keys() - seen)
    for ids in batched(unseen, _EVENTS_AT_A_TIME):
        some = list(Event.objects.filter(id__in_list=ids))
        chains = chains_behind(some)
        starting = [each for each in some if _starts(automation, each, chains.get(each.id))]
        # Of an entry's several causes, the one with the shortest chain counts.
        starting.sort(key=lambda each: -len(chains[each.id]))
        if starting:
            newest = max(each.at for each in starting)
            _add_waiting(automation, {each.entry_id: chains[each.id] for each in starting}, newest)
    automation.checked_until = max(since, now - _LOOK_BACK)
    automation.seen_events = [key for key, at in times.items() if at >= automation.checked_until]


def _starts(automation: Automation, event: Event, chain: Chain | None) -> bool:
    if chain is None or automation.name in chain or len(chain) >= CHAIN_LENGTH:
        return False
    return event.entry_id is not None or event.details.get("status") == TaskStatus.FINISHED


def _add_waiting(automation: Automation, chains: Mapping[str | None, Chain], at: datetime) -> None:
    ids: list[str | None] = [
        *Entry.objects.filter(id__in_list=list(filter(None, chains))).values_list("id", flat=True)
    ]
    earlier = Q(entry__id__in_list=ids)
    if None in chains:
        ids, earlier = [None, *ids], earlier | Q(entry=None)
    # A new cause gives a held entry another chance.
    automation.waiting.filter(earlier, is_held=True).delete()
    known = set(automation.waiting.filter(earlier).values_list("entry_id", flat=True))
    new = (
        WaitingEntry(automation=automation, entry_id=each, chain=chains[each], at=at)
        for each in ids
        if each not in known
    )
    WaitingEntry.objects.bulk_create(new, batch_size=500)


def _is_ready(automation: Automation, now: datetime) -> bool:
    waiting = automation.waiting.filter(is_held=False).aggregate(
        count=Count("id"), first=Min("at"), last=Max("at")
    )
    if not waiting["count"] or (automation.retry_at and automation.retry_at > now):
        return False
    if now - waiting["last"] < _QUIET and now - waiting["first"] < _PATIENCE:
        return False
    own = Task.objects.filter(site_id=automation.site_id, automation=automation.name, author_kind="system")
    # A pause is somebody's decision, and no failure.
    return automation.credential.status != "paused" and not own.filter(status__in=ACTIVE).exists()


@transaction.atomic
def _start(site: SiteSchema, automation: Automation, now: datetime) -> None:
    rows = automation.waiting.filter(is_held=False)
    chains: dict[str | None, Chain] = dict(rows.values_list("entry_id", "chain"))
    rows.delete()
    if None in chains and not selects_entries(automation):
        if _runs_left(automation, now) > 0:
            start_task(
                AUTOMATIONS, site, automation.task_request, automation=automation.name, chain=chains[None]
            )
        return
    selection = Selection(AUTOMATIONS, site, automation)
    if None in chains:
        undecided = _with_undecided_proposal(automation)
        chains = {each: chains[None] for each in selection.entry_ids() if each not in undecided}
    wanted = selection.entry_ids([each for each in chains if each], len(chains)) if chains else []
    if len(wanted) > max(_runs_left(automation, now), 0):
        _hold(automation, {each: chains[each] for each in wanted}, now)
        return
    by_chain = defaultdict(list)
    for each in wanted:
        by_chain[tuple(chains[each])].append(each)
    for chain, entry_ids in by_chain.items():
        start_task(
            AUTOMATIONS, site, selection.request_for(entry_ids), automation=automation.name, chain=chain
        )
        automation.waiting.filter(entry__id__in_list=entry_ids).delete()


def _hold(automation: Automation, chains: Mapping[str | None, Chain], now: datetime) -> None:
    _add_waiting(automation, chains, now)
    automation.waiting.update(is_held=True)
    record_automation_event(HELD, AUTOMATIONS, automation, count=len(chains))


def _runs_left(automation: Automation, now: datetime) -> int:
    recent = Task.objects.filter(
        site_id=automation.site_id,
        automation=automation.name,
        author_kind="system",
        id__gte=first_id_at(now - timedelta(hours=1)),
    )
    return automation.runs_per_hour - TaskRun.objects.filter(task__in=recent, is_latest=True).count()


def _with_undecided_proposal(automation: Automation) -> set[str | None]:
    """A pass over all entries does not propose again what still waits for review."""
    own = Task.objects.filter(site_id=automation.site_id, automation=automation.name)
    operations = ChangeOperation.objects.filter(
        change_set__token_id__in=own.values("id"), change_set__status__in=UNFINISHED
    )
    return set(operations.values_list("entry_id", flat=True))
