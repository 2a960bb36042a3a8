"""What keeps a change set waiting for a person although its credential has auto-publish."""

from collections.abc import Iterator

from django.db.models import F, Q

from agents.credentials.models import Credential
from cms.changesets import workflow
from cms.changesets.models import ChangeOperation, ChangeSet
from cms.changesets.payloads import payload_paths
from cms.changesets.proposals.check_report import CheckReport, readable_findings
from cms.changesets.proposals.simulation import Simulation
from cms.changesets.review.required_approvals import RequiredApprovals
from cms.checks.change_sets import unattended_findings, unmeasured_numbers
from cms.core.actor import Actor, Person, Role
from cms.core.models import Event
from cms.core.strict_json import same_json
from cms.entries.diff import value_at
from cms.entries.locales import written_locales
from cms.entries.models import DraftOrLive, Version, version_id
from cms.entries.writing.findings import Finding
from cms.people.queries import get_person_for_user, get_role
from cms.schema.asset_type import MEASURED_FIELDS
from cms.schema.kinds.links import ASSET_TYPE
from cms.wording import listed, quoted

_INTERVENTIONS = (
    workflow.CHANGED,
    workflow.CHANGES_REQUESTED,
    workflow.APPROVED,
    workflow.SCHEDULED,
)


def get_auto_publisher(change_set: ChangeSet) -> Person | None:
    """The operator in whose name the change set may be published, if they and the credential are still active."""
    if not change_set.author.is_agent:
        return None
    credential = Credential.objects.select_related("auto_publisher").get(id=change_set.author_id)
    user = credential.auto_publisher
    if user is None or credential.status != "active" or not user.is_active or get_role(user) != Role.OPERATOR:
        return None
    return get_person_for_user(user)


def auto_publish_reports(actor: Actor, simulation: Simulation) -> Iterator[CheckReport]:
    """Reports what stops auto-publish as warnings, since none of it stops a person from publishing."""
    if get_auto_publisher(simulation.change_set):
        credential = Credential.objects.get(id=simulation.change_set.author_id)
        waits = readable_findings(actor, simulation, list(_reasons_to_wait(simulation)))
        beyond = [*_unnamed_operations(simulation, credential), *_unnamed_numbers(simulation, credential)]
        yield CheckReport(
            "passed",
            [*waits, *unattended_findings(actor, simulation), *readable_findings(actor, simulation, beyond)],
        )


def _unnamed_operations(simulation: Simulation, credential: Credential) -> Iterator[Finding]:
    """Judged by the effect, since publishing a deleted draft deletes too."""
    for state in simulation.batch.touched:
        if state.was_draft is None:
            operation = "create"
        elif any(state.leaves(view) for view in DraftOrLive.values):
            operation = "delete"
        else:
            operation = "update"
        if operation not in credential.auto_publish_operations:
            yield _reason_to_wait(
                f"It {operation}s an entry, and `auto_publish_operations` does not list `{operation}`.",
                state.id,
            )


def _unnamed_numbers(simulation: Simulation, credential: Credential) -> Iterator[Finding]:
    for subject, change in unmeasured_numbers(simulation):
        field, name = change.field, subject.content_type.name
        # Neither a default nor a file's size is the agent's choice.
        is_default = subject.is_new and same_json(change.after, field.default)
        is_of_file = name == ASSET_TYPE and field.name in MEASURED_FIELDS
        if not (is_default or is_of_file or field.id in credential.auto_publish_unmeasured):
            yield _reason_to_wait(
                f"No check measured the number in {change.place} from a live value, and "
                f"`auto_publish_unmeasured` does not list `{name}.{field.name}`.",
                subject.entry,
                field.name,
            )


def _reasons_to_wait(simulation: Simulation) -> Iterator[Finding]:
    change_set, operations = simulation.change_set, simulation.operations
    if Event.objects.filter(
        change_set_id=change_set.id, name__in=_INTERVENTIONS, author_kind="person"
    ).exists():
        yield _reason_to_wait("A person has taken up this change set.")
    if any(each.op == "define" for each in operations):
        yield _reason_to_wait("It changes a definition.")
    if RequiredApprovals(simulation.batch.site, simulation).applies:
        yield _reason_to_wait("An approval rule applies to it.")
    shared = _drafts_edited_by_others(simulation)
    for operation in operations:
        yield from _entry_reasons_to_wait(simulation, operation, operation.entry_id in shared)


def _entry_reasons_to_wait(
    simulation: Simulation, operation: ChangeOperation, is_shared: bool
) -> Iterator[Finding]:
    state = simulation.batch.states.get(operation.entry_id or "")
    if state is None or state.was_draft is None:
        return
    live = state.was_live
    if live and state.live and state.published_by_locale:
        was, now, drafted = (
            written_locales(state.content_type, each.data) for each in (live, state.live, state.was_draft)
        )
        if operation.op == "update" and (waiting := sorted(drafted & now - was)):
            yield _reason_to_wait(f"It puts {listed(waiting)} live, which was left unpublished.", state.id)
    if live is None:
        yield _reason_to_wait(f"The entry {quoted(state.id)} is not live.", state.id)
    elif operation.op == "unpublish" and "locales" in operation.payload:
        yield _reason_to_wait(f"It takes {listed(operation.payload['locales'])} down.", state.id)
    elif operation.op == "update":
        base = simulation.batch.contents.get(
            version_id(state.id, operation.payload["base"] or 0), state.was_draft
        )
        for path in payload_paths(operation.payload):
            if not same_json(value_at(base.data, path), value_at(live.data, path)):
                name = state.content_type.field_names.get(path.field)
                yield _reason_to_wait(
                    f"It changes {quoted(name)} from a value that is not the live one.", state.id, name
                )
    elif operation.op in ("publish", "restore"):
        # These put a whole version live, with whatever anyone else has left in it.
        version = operation.payload.get("version") or state.was_draft.number
        if version < live.number or is_shared:
            yield _reason_to_wait(
                "It publishes a version that is not this credential's work alone.", state.id
            )


def _drafts_edited_by_others(simulation: Simulation) -> set[str]:
    """Entries whose draft is more than live plus this credential's own edits."""
    whole = {
        each.entry_id for each in simulation.operations if each.op in ("publish", "restore") and each.entry_id
    }
    if not whole:
        return set()
    newer = Version.objects.filter(entry__id__in_list=whole, number__gt=F("entry__live__number"))
    shared = newer.filter(Q(entry__live__live_only=True) | ~Q(author_id=simulation.change_set.author_id))
    return set(shared.values_list("entry_id", flat=True))


def _reason_to_wait(reason: str, entry: str | None = None, field: str | None = None) -> Finding:
    return Finding("auto_publish", f"{reason} So it waits for review.", entry, field, "warn")
