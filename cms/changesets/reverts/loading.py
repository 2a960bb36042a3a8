"""Loading entries' versions, publications and published updates, without their data."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from functools import cache
from typing import Any

from cms.changesets.models import ChangeOperation, ChangeSet, ChangeSetStatus, Strike
from cms.changesets.reverts.history import Past, PublicationStep, SetStep, VersionStep
from cms.changesets.reverts.strikes import operation_views
from cms.changesets.reverts.version_values import fingerprint_of
from cms.changesets.rules.stored_rules import StoredRule
from cms.entries.diff import cached_field_path
from cms.entries.models import Publication, Version

Times = Mapping[str, Sequence[datetime]]
_VERSION = (
    "entry_id",
    "change_set_id",
    "at",
    "number",
    "parent",
    "operation",
    "live_only",
    "changed",
    "revision",
)
_PUBLICATION = ("entry_id", "change_set_id", "at", "id", "before", "after")


def load_pasts(entry_ids: list[str], recorded: Mapping[str, list[Strike]]) -> dict[str, Past]:
    taking_back = {(entry, each.change_set_id) for entry, strikes in recorded.items() for each in strikes}
    steps: dict[str, list[VersionStep]] = defaultdict(list)
    written_at, published_at = defaultdict(list), defaultdict(list)
    versions = Version.objects.filter(entry_id__in=entry_ids).order_by("number").values_list(*_VERSION)
    for entry, change_set, at, number, parent, operation, live_only, changed, revision in versions:
        written_at[entry].append(at)
        paths, takes_back = [cached_field_path(*path) for path in changed], (entry, change_set) in taking_back
        steps[entry].append(
            VersionStep(number, parent, operation, live_only, paths, revision, change_set, takes_back)
        )

    moves: dict[str, list[PublicationStep]] = defaultdict(list)
    publications = Publication.objects.filter(entry_id__in=entry_ids).order_by("at", "id")
    for entry, change_set, at, key, before, after in publications.values_list(*_PUBLICATION):
        published_at[entry].append(at)
        earlier, newest = moves[entry], bisect_right(written_at[entry], at)
        previous, takes_back = (
            before or (earlier[-1].before if earlier else None),
            (entry, change_set) in taking_back,
        )
        earlier.append(
            PublicationStep(key, len(earlier), before, after, previous, newest, change_set, takes_back)
        )

    sets = _load_set_steps(entry_ids, written_at, published_at)
    return {
        entry: Past(steps[entry], moves[entry], [_with_versions(each, moves[entry]) for each in sets[entry]])
        for entry in entry_ids
    }


def _load_set_steps(
    entry_ids: Collection[str], written_at: Times, published_at: Times
) -> dict[str, list[SetStep]]:
    """By entry, oldest first. The times are those of each entry's versions and publications.

    A set that writes the value that is there already makes no version, but it holds that value all the same.
    Otherwise the end of one sale would take away the price of another that asks the same.
    """
    steps = defaultdict(list)
    updates = ChangeOperation.objects.filter(
        entry_id__in=entry_ids,
        op="update",
        change_set__status=ChangeSetStatus.PUBLISHED,
        change_set__reversal__isnull=True,
    ).order_by("change_set__published_at", "position")
    rows: Any = updates.values_list(
        "entry_id", "change_set_id", "change_set__published_at", "payload", "rule"
    )
    sources = cache(lambda key: [StoredRule(**each).sources for each in ChangeSet.objects.get(id=key).rules])
    for entry, change_set, at, payload, rule in rows.iterator(chunk_size=200):
        steps[entry].append(
            SetStep(
                change_set,
                operation_views("update", payload.get("target")),
                {cached_field_path(*path): fingerprint_of(value) for *path, value in payload["values"]},
                bisect_right(written_at[entry], at),
                bisect_right(published_at[entry], at),
                payload.get("base"),
                {} if rule is None else sources(change_set)[rule],
            )
        )
    return steps


def _with_versions(step: SetStep, moves: Sequence[PublicationStep]) -> tuple[SetStep, int, int | None]:
    # The draft is always the newest version.
    return step, step.newest, moves[step.publications - 1].after if step.publications else None


def since_first_strike(past: Past, strikes: Sequence[Strike]) -> Past:
    struck = {key for each in strikes for key in each.publications}
    sets = [step for step, *_ in past.sets if step.change_set in struck]
    numbers = [*(number for each in strikes for number in each.versions), *(step.newest + 1 for step in sets)]
    first = min(numbers, default=len(past.steps) + 1)
    places = [move.place for move in past.moves if move.id in struck or move.newest >= first]
    start = min([*places, *(step.publications for step in sets)], default=len(past.moves))
    recent_sets = [
        each for each in past.sets if each[0].newest >= first - 1 and each[0].publications >= start
    ]
    return Past(past.steps[first - 1 :], past.moves[start:], recent_sets)
