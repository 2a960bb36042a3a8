"""Change sets follow a site's locales, and keep their schedules and, but for those under a rule, their approvals."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from cms.changesets.models import (
    UNFINISHED,
    ChangeOperation,
    ChangeSet,
    ChangeSetSchedule,
    OperationScopes,
    Strike,
)
from cms.changesets.payloads import payload_paths
from cms.changesets.proposals.check_report import get_check_report
from cms.changesets.proposals.simulation import REVIEWER, Simulation, simulate_change_set
from cms.changesets.proposals.stored_operations import fits_definition, narrowed_payload
from cms.changesets.review.required_approvals import RequiredApprovals
from cms.entries.writing.findings import Finding, going_live
from cms.schema.site_schema import SiteSchema, get_site
from cms.scopes.locale_renaming import scopes_with_renamed_locales
from cms.sites.locale_changes import LocaleChange

_ROWS_AT_A_TIME = 200


class ApprovedState(NamedTuple):
    digests: tuple[str, str]
    warnings: list[str]
    # Only of a set whose schedule passes some.
    findings: Sequence[Finding]


@contextmanager
def change_sets_follow_locales(change: LocaleChange) -> Iterator[None]:
    site = change.before
    unfinished = ChangeSet.objects.filter(site=site.id, status__in=UNFINISHED)
    change.losses.change_set_titles = dict(unfinished.values_list("id", "title"))
    for operation in ChangeOperation.objects.filter(change_set__in=unfinished).iterator(_ROWS_AT_A_TIME):
        for path in payload_paths(operation.payload):
            change.losses.add(path.locale, "change_sets", operation.change_set_id)
        for locale in operation.payload.get("locales", ()):
            change.losses.add(locale, "change_sets", operation.change_set_id)
    approved = {
        each: _state(simulate_change_set(REVIEWER, site, each))
        for each in unfinished.filter(approvals__isnull=False).distinct()
    }
    yield
    now = get_site(REVIEWER, site.slug)
    _rewrite_operations(change, now)
    _rewrite_strikes_and_scopes(change)
    _rewrite_formulas(change)
    for change_set, before in approved.items():
        simulation = simulate_change_set(REVIEWER, now, change_set)
        if RequiredApprovals(now, simulation).applies and _has_moved_text(change, simulation):
            # Whoever a rule asks for saw that text in another locale.
            change_set.approvals.update(digest="")
        else:
            _keep_approvals(change_set, before, _state(simulation))


def _has_moved_text(change: LocaleChange, simulation: Simulation) -> bool:
    lost = (kinds.get("change_sets", ()) for kinds in change.losses.held.values())
    if any(simulation.change_set.id in each for each in lost):
        return True
    renamed = {new for new in change.renaming.names.values() if new}
    return any(
        not renamed.isdisjoint(live.data.get(field.id) or ())
        for state, live in going_live(simulation.batch)
        for field in state.content_type.fields
        if field.localized
    )


def _state(simulation: Simulation) -> ApprovedState:
    change_set = simulation.change_set
    has_override = change_set.has_schedule and change_set.schedule.overridden
    findings = get_check_report(REVIEWER, simulation).findings if has_override else []
    return ApprovedState(simulation.valid_digests, [each.code for each in simulation.warnings], findings)


def _rewrite_operations(change: LocaleChange, now: SiteSchema) -> None:
    """Those of finished sets too, since a revert and the end of a sale read them."""
    operations = ChangeOperation.objects.filter(change_set__site=now.id).select_related("change_set")
    last = ""
    while portion := list(operations.filter(id__gt=last).order_by("id")[:_ROWS_AT_A_TIME]):
        last, changed = portion[-1].id, []
        for operation in portion:
            if (payload := _payload(change, now, operation)) != operation.payload:
                operation.payload = payload
                changed.append(operation)
        ChangeOperation.objects.bulk_update(changed, ["payload"])


def _payload(change: LocaleChange, now: SiteSchema, operation: ChangeOperation) -> dict[str, Any]:
    payload, renaming, name = dict(operation.payload), change.renaming, operation.type_name
    is_open = operation.change_set.status in UNFINISHED
    if operation.op == "define":
        if is_open:
            payload["definition"] = renaming.definition(payload["definition"])
            if name in now.types and payload["base"] == change.before.types[name].revision:
                payload["base"] = now.types[name].revision
        return payload
    if "locales" in payload:
        payload["locales"] = [name for each in payload["locales"] if (name := renaming.new_name(each))]
    lost = {path for path in payload_paths(payload) if renaming.new_name(path.locale) is None}
    if lost and fits_definition(now, operation):
        narrowed = narrowed_payload(now.types[name], {"edits": []} | payload, lost)
        payload = {key: narrowed[key] for key in payload}
    return payload | {key: renaming.paths(payload[key]) for key in ("values", "edits") if key in payload}


def _rewrite_strikes_and_scopes(change: LocaleChange) -> None:
    site, renaming = change.before, change.renaming
    for strike in Strike.objects.filter(change_set__site=site.id).exclude(spared=[]):
        spared = [[view, *path] for view, *old in strike.spared for path in renaming.paths([old])]
        Strike.objects.filter(id=strike.id).update(spared=spared)
    for row in OperationScopes.objects.filter(change_set__site=site.id, change_set__status__in=UNFINISHED):
        # These are only ever asked about this site.
        if scopes := scopes_with_renamed_locales(row.scopes, site, renaming, only_here=True):
            OperationScopes.objects.filter(id=row.id).update(scopes=scopes)


def _rewrite_formulas(change: LocaleChange) -> None:
    """Review and reverts find by them what a rule started from."""
    for key, rules in (
        ChangeSet.objects.filter(site=change.before.id).exclude(rules=[]).values_list("id", "rules")
    ):
        for rule in rules:
            pairs = (change.renaming.paths([each[:2], each[2:]]) for each in rule["formulas"])
            rule["formulas"] = [[*pair[0], *pair[1]] for pair in pairs if len(pair) == 2]
        ChangeSet.objects.filter(id=key).update(rules=rules)


def _keep_approvals(change_set: ChangeSet, before: ApprovedState, after: ApprovedState) -> None:
    """The set does what was approved, or less. An approval that was already void stays so."""
    if after.warnings != before.warnings:
        return
    for old, new in dict(zip(before.digests, after.digests, strict=True)).items():
        change_set.approvals.filter(digest=old).update(digest=new)
        ChangeSet.objects.filter(id=change_set.id, digest=old).update(digest=new)
    if before.findings:
        # A finding's id covers its words, which may name the locale.
        passed = set(change_set.schedule.overridden)
        places = {_place(each) for each in before.findings}
        places -= {_place(each) for each in before.findings if each.id not in passed}
        passed |= {each.id for each in after.findings if _place(each) in places}
        ChangeSetSchedule.objects.filter(change_set=change_set).update(overridden=sorted(passed))


def _place(finding: Finding) -> tuple[str | None, ...]:
    return finding.check, finding.severity, finding.entry, finding.field
