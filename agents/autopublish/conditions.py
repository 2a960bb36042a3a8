"""What keeps a change set waiting for a person although its credential has auto-publish."""

from collections.abc import Iterator

from django.db.models import F, Q

from agents.credentials.models import Credential
from cms.changesets import life_cycle
from cms.changesets.checking import CheckReport, findings_for
from cms.changesets.models import ChangeOperation, ChangeSet
from cms.changesets.operations import paths_of
from cms.changesets.rehearsal import Rehearsal
from cms.checks.change_sets import unattended_findings
from cms.core.actor import Actor, Person, Role
from cms.core.models import Event
from cms.core.strict_json import same_json
from cms.entries.change import value_at
from cms.entries.models import Version, version_id
from cms.entries.writing.going_live import Finding
from cms.people.queries import person_for, role_of
from cms.wording import quoted

_INTERVENTIONS = (
    life_cycle.CHANGED,
    life_cycle.CHANGES_REQUESTED,
    life_cycle.APPROVED,
    life_cycle.SCHEDULED,
)


def vouching_operator(change_set: ChangeSet) -> Person | None:
    """In whose name it may be published, while both they and the credential are still good."""
    if not change_set.author.is_agent:
        return None
    credential = Credential.objects.select_related("auto_publisher").get(id=change_set.author_id)
    user = credential.auto_publisher
    if user is None or credential.status != "active" or not user.is_active or role_of(user) != Role.OPERATOR:
        return None
    return person_for(user)


def reports(actor: Actor, rehearsal: Rehearsal) -> Iterator[CheckReport]:
    """Whatever stops auto-publish and no person, as warnings."""
    if vouching_operator(rehearsal.change_set):
        waits = findings_for(actor, rehearsal, list(_waits(rehearsal)))
        yield CheckReport("passed", [*waits, *unattended_findings(actor, rehearsal)])


def _waits(rehearsal: Rehearsal) -> Iterator[Finding]:
    change_set, operations = rehearsal.change_set, rehearsal.operations
    if Event.objects.filter(
        change_set_id=change_set.id, name__in=_INTERVENTIONS, author_kind="person"
    ).exists():
        yield _wait("A person has taken up this change set.")
    if any(each.op == "define" for each in operations):
        yield _wait("It changes a definition.")
    shared = _shared_drafts(rehearsal)
    for operation in operations:
        yield from _about_entry(rehearsal, operation, operation.entry_id in shared)


def _about_entry(rehearsal: Rehearsal, operation: ChangeOperation, is_shared: bool) -> Iterator[Finding]:
    state = rehearsal.batch.states.get(operation.entry_id or "")
    if state is None or state.was_draft is None:
        return
    live = state.was_live
    if live is None:
        yield _wait(f"The entry {quoted(state.id)} is not live.", state.id)
    elif operation.op == "update":
        base = rehearsal.batch.contents.get(
            version_id(state.id, operation.payload["base"] or 0), state.was_draft
        )
        for path in paths_of(operation.payload):
            if not same_json(value_at(base.data, path), value_at(live.data, path)):
                name = state.content_type.field_names.get(path.field)
                yield _wait(
                    f"It changes {quoted(name)} from a value that is not the live one.", state.id, name
                )
    elif operation.op in ("publish", "restore"):
        # These put a whole version live, with whatever anyone else has left in it.
        version = operation.payload.get("version") or state.was_draft.number
        if version < live.number or is_shared:
            yield _wait("It publishes a version that is not this credential's work alone.", state.id)


def _shared_drafts(rehearsal: Rehearsal) -> set[str]:
    """Entries whose draft is more than live plus this credential's own edits."""
    whole = {
        each.entry_id for each in rehearsal.operations if each.op in ("publish", "restore") and each.entry_id
    }
    if not whole:
        return set()
    newer = Version.objects.filter(entry__id__in_list=whole, number__gt=F("entry__live__number"))
    shared = newer.filter(Q(entry__live__live_only=True) | ~Q(author_id=rehearsal.change_set.author_id))
    return set(shared.values_list("entry_id", flat=True))


def _wait(reason: str, entry: str | None = None, field: str | None = None) -> Finding:
    return Finding("auto_publish", f"{reason} So it waits for review.", entry, field, "warn")
