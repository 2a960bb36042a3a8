"""Asking a slow check once, and keeping what it said."""

import hashlib
import hmac
from collections.abc import Iterator, Mapping
from datetime import timedelta

import orjson
from django.db.models import Q
from django.utils import timezone

from cms.checks.engine import CheckResult, CheckRun
from cms.checks.kinds.base import CheckKind, Flag
from cms.checks.models import Verdict
from cms.core.actor import Actor
from cms.core.hash_keys import record_key
from cms.entries.readable import get_readable_types
from cms.wording import quoted

# After this long, the process that was running the check is taken to have died.
VERDICT_TIMEOUT = timedelta(minutes=10)
FINAL_STATUSES = ("passed", "failed")


def verdict_key(check_run: CheckRun, renamed: Mapping[str, str | None] | None = None) -> str:
    """Covers the check and the values that change, but not the change set's id, so a new set gets the same verdict."""
    check = check_run.check
    key = hmac.new(record_key(), orjson.dumps([check.id, check.kind, check.config]), hashlib.sha256)
    for subject in check_run.subjects:
        entry = subject.content_type.name if subject.is_new else subject.entry
        changes = [
            [each.field.id, (renamed or {}).get(each.locale, each.locale), each.before, each.after]
            for each in subject.changes()
        ]
        key.update(orjson.dumps([entry, subject.after is None, changes], option=orjson.OPT_SORT_KEYS))
    return key.hexdigest()


def find_verdict(check_run: CheckRun) -> Verdict | None:
    return Verdict.objects.filter(key=verdict_key(check_run)).first()


def mark_verdict_running(check_run: CheckRun) -> Verdict:
    """Marks the verdict as running, unless it has already passed or failed."""
    verdict, _ = Verdict.objects.get_or_create(key=verdict_key(check_run))
    Verdict.objects.filter(key=verdict.key).exclude(status__in=FINAL_STATUSES).update(
        status="running", flags=[], updated_at=timezone.now()
    )
    return verdict


def run_slow_check(check_run: CheckRun) -> CheckResult:
    """Call it with no lock held. It answers `running` while someone else is asking."""
    verdict, _ = Verdict.objects.get_or_create(key=verdict_key(check_run))
    undecided, now = (
        Verdict.objects.filter(key=verdict.key).exclude(status__in=FINAL_STATUSES),
        timezone.now(),
    )
    if not undecided.filter(Q(held_until=None) | Q(held_until__lt=now)).update(
        held_until=now + VERDICT_TIMEOUT
    ):
        verdict.refresh_from_db()
        return result_from_verdict(check_run, verdict if verdict.status in FINAL_STATUSES else None)
    shown: dict[str, set[str]] = {}

    def ask(kind: CheckKind) -> Iterator[Flag]:
        subjects = kind.narrow(check_run.subjects)
        for subject in subjects:
            shown.setdefault(subject.content_type.name, set()).update(subject.content_type.by_id)
        yield from kind.review(subjects)

    try:
        outcome = check_run.run(ask)
    except BaseException:
        undecided.update(held_until=None)
        raise
    places = {subject.entry: place for place, subject in enumerate(check_run.subjects)}
    undecided.update(
        status=outcome.status,
        flags=[[places.get(flag.entry or ""), flag.field, flag.message] for flag in outcome.flags],
        shown={name: sorted(ids) for name, ids in shown.items()},
        held_until=None,
        updated_at=timezone.now(),
    )
    return outcome


def result_from_verdict(check_run: CheckRun, verdict: Verdict | None) -> CheckResult:
    if verdict is None or verdict.status == "running":
        return CheckResult("running", [Flag(f"The check {quoted(check_run.check.name)} has not finished.")])
    flags = [
        Flag(message, None if place is None else check_run.subjects[place].entry, field)
        for place, field, message in verdict.flags
    ]
    return CheckResult(verdict.status, flags)


def can_read_verdict(actor: Actor, check_run: CheckRun, verdict: Verdict) -> bool:
    """A verdict can depend on anything that the check was shown."""
    shown = {each.entry for each in check_run.subjects if each.content_type.name in verdict.shown}
    if shown - {each.entry for each in check_run.subjects_readable_by(actor)}:
        return False
    types = get_readable_types(actor, check_run.context.site)
    readable = {each.seen.name: actor.readable_fields(each.content_type) for each in types}
    return all(
        name in readable and ((fields := readable[name]) is None or fields.issuperset(ids))
        for name, ids in verdict.shown.items()
    )
