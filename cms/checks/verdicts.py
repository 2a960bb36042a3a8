"""Asking a slow check once, and keeping what it said."""

import hashlib
import hmac
from collections.abc import Iterator
from datetime import timedelta

import orjson
from django.db.models import Q
from django.utils import timezone

from cms.checks.engine import Outcome, Trial
from cms.checks.kinds.base import CheckKind, Flag
from cms.checks.models import Verdict
from cms.core.actor import Actor
from cms.core.hash_keys import record_key
from cms.entries.readable import readable_in
from cms.wording import quoted

# After this, whoever was asking is taken to have died.
PATIENCE = timedelta(minutes=10)
FINAL = ("passed", "failed")


def verdict_key(trial: Trial) -> str:
    """Covers what a change set's digest does, but not the set's id: a new set gets no second opinion either."""
    check = trial.check
    key = hmac.new(record_key(), orjson.dumps([check.id, check.kind, check.config]), hashlib.sha256)
    for subject in trial.subjects:
        entry = subject.content_type.name if subject.is_new else subject.entry
        changes = [[each.field.id, each.locale, each.before, each.after] for each in subject.changes()]
        key.update(orjson.dumps([entry, subject.after is None, changes], option=orjson.OPT_SORT_KEYS))
    return key.hexdigest()


def find_verdict(trial: Trial) -> Verdict | None:
    return Verdict.objects.filter(key=verdict_key(trial)).first()


def expect_verdict(trial: Trial) -> Verdict:
    """Marks it as on its way, unless there is one. An error is no verdict."""
    verdict, _ = Verdict.objects.get_or_create(key=verdict_key(trial))
    Verdict.objects.filter(key=verdict.key).exclude(status__in=FINAL).update(
        status="running", flags=[], updated_at=timezone.now()
    )
    return verdict


def reach_verdict(trial: Trial) -> Outcome:
    """Call it with no lock held. It answers `running` while someone else is asking."""
    verdict, _ = Verdict.objects.get_or_create(key=verdict_key(trial))
    undecided, now = Verdict.objects.filter(key=verdict.key).exclude(status__in=FINAL), timezone.now()
    if not undecided.filter(Q(held_until=None) | Q(held_until__lt=now)).update(held_until=now + PATIENCE):
        verdict.refresh_from_db()
        return outcome_of(trial, verdict if verdict.status in FINAL else None)
    shown: dict[str, set[str]] = {}

    def ask(kind: CheckKind) -> Iterator[Flag]:
        subjects = kind.narrow(trial.subjects)
        for subject in subjects:
            shown.setdefault(subject.content_type.name, set()).update(subject.content_type.by_id)
        yield from kind.review(subjects)

    try:
        outcome = trial.run(ask)
    except BaseException:
        undecided.update(held_until=None)
        raise
    places = {subject.entry: place for place, subject in enumerate(trial.subjects)}
    undecided.update(
        status=outcome.status,
        flags=[[places.get(flag.entry or ""), flag.field, flag.message] for flag in outcome.flags],
        shown={name: sorted(ids) for name, ids in shown.items()},
        held_until=None,
        updated_at=timezone.now(),
    )
    return outcome


def outcome_of(trial: Trial, verdict: Verdict | None) -> Outcome:
    if verdict is None or verdict.status == "running":
        return Outcome("running", [Flag(f"The check {quoted(trial.check.name)} has not finished.")])
    flags = [
        Flag(message, None if place is None else trial.subjects[place].entry, field)
        for place, field, message in verdict.flags
    ]
    return Outcome(verdict.status, flags)


def may_know(actor: Actor, trial: Trial, verdict: Verdict) -> bool:
    """A verdict can depend on anything that the check was shown."""
    shown = {each.entry for each in trial.subjects if each.content_type.name in verdict.shown}
    if shown - {each.entry for each in trial.subjects_readable_by(actor)}:
        return False
    types = readable_in(actor, trial.occasion.site)
    readable = {each.seen.name: actor.readable_fields(each.content_type) for each in types}
    return all(
        name in readable and ((fields := readable[name]) is None or fields.issuperset(ids))
        for name, ids in verdict.shown.items()
    )
