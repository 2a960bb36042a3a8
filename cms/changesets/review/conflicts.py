"""Operations that someone's later edit stands in the way of: what that edit is, and settling it either way."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from django.db import transaction

from cms.changesets.models import ChangeOperation, ChangeSet
from cms.changesets.payloads import payload_paths, payload_size, payload_values
from cms.changesets.proposals.actions import check_digest, edit_change_set
from cms.changesets.proposals.simulation import Simulation, simulate_change_set
from cms.changesets.proposals.stored_operations import narrowed_payload
from cms.changesets.workflow import begin_transition
from cms.core import limits
from cms.core.actor import Actor
from cms.core.errors import VersionConflict, WrongStatus
from cms.core.ids import new_id
from cms.core.locks.restartable import restartable
from cms.core.strict_json import same_json
from cms.entries.diff import FieldPath, changed_paths, value_at
from cms.entries.models import Version
from cms.entries.reading.snapshots import load_versions_unchecked
from cms.entries.writing.entry_state import EntryState, VersionData
from cms.permissions.resources import Action
from cms.schema.definition import Data
from cms.schema.site_schema import SiteSchema


@dataclass(frozen=True)
class ProposalConflict:
    """It holds stored data whole."""

    operation: ChangeOperation
    state: EntryState
    # What the proposer started from, and what stands there now.
    base: Data
    current: VersionData
    # What the proposal would put at each contested path. An operation on a whole entry has none.
    proposed: dict[FieldPath, Any]

    @property
    def paths(self) -> Iterable[FieldPath]:
        return self.proposed or changed_paths(self.state.content_type, self.base, self.current.data)


def edit_conflicts(simulation: Simulation, entry_ids: Container[str | None]) -> Iterator[ProposalConflict]:
    overtaken = [
        (operation, problem.members["fields"])
        for index, problem in sorted(simulation.plan.problems.items())
        if isinstance(problem, VersionConflict) and "current_version" in problem.members
        if (operation := simulation.operations[index]).entry_id in entry_ids
    ]
    bases = load_versions_unchecked(simulation.batch.site, {_base_of(each) for each, _ in overtaken})
    for operation, names in overtaken:
        state, base = simulation.batch.states.get(operation.entry_id or ""), bases.get(_base_of(operation))
        if state and base and (conflict := _edit_conflict(operation, state, base.data, names)):
            yield conflict


def _base_of(operation: ChangeOperation) -> tuple[str, int]:
    payload = operation.payload
    number = payload["pin"][0] if "pin" in payload else payload.get("base") or payload.get("seen")
    return operation.entry_id or "", number or 0


def _edit_conflict(
    operation: ChangeOperation, state: EntryState, base: Data, names: list[str]
) -> ProposalConflict | None:
    payload = operation.payload
    current = state.was_live if payload.get("target") == "live" else state.was_draft
    if current is None:
        return None
    values = payload_values(payload)
    for field, locale, find, replace, *every in payload.get("edits", ()):
        path = FieldPath(field, locale)
        text = values.get(path, value_at(base, path))
        if not isinstance(text, str) or find not in text:
            # It builds on an operation that has been dropped, so there is no text to offer.
            return None
        if every and text.count(find) * len(replace) > limits.ENTRY_BYTES:
            return None
        values[path] = text.replace(find, replace, -1 if every else 1)
    contested = {
        path: value
        for path, value in values.items()
        if state.content_type.by_id[path.field].name in names
        and not same_json(value_at(base, path), value_at(current.data, path))
    }
    return (
        ProposalConflict(operation, state, base, current, contested)
        if contested or "pin" in payload
        else None
    )


def latest_edits(
    actor: Actor, conflicts: Iterable[ProposalConflict]
) -> dict[tuple[str, FieldPath | None], Version]:
    """By entry, the version that last changed each path, and under None the newest of all."""
    current = {each.state.id: each for each in conflicts}
    versions = Version.objects.filter(entry_id__in=list(current)).readable_by(actor).defer("data")
    latest: dict[tuple[str, FieldPath | None], Version] = {}
    for version in versions.order_by("number"):
        conflict = current[version.entry_id]
        on_its_line = not version.live_only or conflict.operation.payload.get("target") == "live"
        if on_its_line and version.number <= conflict.current.number:
            changed = conflict.state.content_type.upgrade_paths(version.changed, version.revision)
            for path in (None, *(FieldPath(*each) for each in changed)):
                latest[version.entry_id, path] = version
    return latest


@restartable
@transaction.atomic
def resolve_conflict(
    actor: Actor,
    site: SiteSchema,
    change_set_id: str,
    operation_id: str,
    *,
    use_proposal: bool,
    version: int,
    digest: str,
) -> ChangeSet:
    """Lets the proposal replace the later edit, or keeps that edit and the rest of the operation.

    `version` is the one whose values the reviewer saw. The operation stays its proposer's, under the same scope.
    """
    actor.check(Action.REVIEW, site.resource)
    site, change_set = begin_transition(actor, site, change_set_id, "edit")
    simulation = simulate_change_set(actor, site, change_set)
    check_digest(actor, simulation, digest)
    entry = {each.entry_id for each in simulation.operations if each.id == operation_id}
    conflict = next(
        (each for each in edit_conflicts(simulation, entry) if each.operation.id == operation_id), None
    )
    if conflict is None:
        raise WrongStatus("That conflict is no longer there.", current_status=change_set.status)
    actor.check(Action.PUBLISH, conflict.state.content_type.resource)
    if conflict.current.number != version:
        raise VersionConflict(
            "That entry was changed again while the page was open. Look at its newest value, and choose again.",
            entry=conflict.state.id,
            fields=[],
        )
    if payload := (_overwriting if use_proposal else _yielding)(conflict):
        # An operation never changes, so another takes its place. The old one moves aside until it is dropped.
        replacement = conflict.operation
        last = simulation.operations[-1].position
        change_set.operations.filter(id=operation_id).update(position=last + 1)
        replacement.id, replacement.payload = new_id(), payload
        replacement.save(force_insert=True)
        change_set.operation_count += 1
        change_set.size += payload_size(payload)
        change_set.save(update_fields=["operation_count", "size"])
    resolution = {
        "entry": conflict.state.id,
        "chose": "proposal" if use_proposal else "edit",
        "version": version,
    }
    return edit_change_set(actor, site, change_set_id, drop=[operation_id], resolved=resolution)


def _overwriting(conflict: ProposalConflict) -> dict[str, Any]:
    payload, live = conflict.operation.payload, conflict.state.was_live
    if "pin" in payload:
        return payload | {"pin": [conflict.current.number, live.number if live else None]}
    rest = _without_contested(conflict)
    values = [*rest["values"], *([*path, value] for path, value in conflict.proposed.items())]
    return rest | {"values": values, "shape": payload["shape"], "base": None, "seen": conflict.current.number}


def _yielding(conflict: ProposalConflict) -> dict[str, Any] | None:
    rest = _without_contested(conflict) if conflict.proposed else {}
    return rest if payload_paths(rest) else None


def _without_contested(conflict: ProposalConflict) -> dict[str, Any]:
    return narrowed_payload(conflict.state.content_type, conflict.operation.payload, conflict.proposed)
