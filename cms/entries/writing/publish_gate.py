"""The one gate to live.

Every way of changing live passes it: direct, bulk, import, delete, schedule, auto-publish and revert.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from cms.core import limits
from cms.core.actor import Actor
from cms.core.errors import Invalid
from cms.core.strict_json import check_text
from cms.entries.models import DraftOrLive
from cms.entries.writing.approval_gate import Approver, check_approvals
from cms.entries.writing.batch import WriteBatch
from cms.entries.writing.citing_types import ruled_types_citing, ruled_types_citing_type
from cms.entries.writing.findings import Finding
from cms.entries.writing.publish_checks import check_going_live
from cms.entries.writing.review_rights import check_review_move
from cms.permissions.resources import Action
from cms.schema.definition import Definition
from cms.schema.site_schema import SiteSchema


@dataclass(frozen=True)
class PublishRequest:
    """How an actor asks for a change to live."""

    # A person's reason for publishing past a failed check.
    override: str | None = None
    # The rest is for a change set: its id, whether auto-publish asks, and the types that it defines.
    change_set: str | None = None
    automatic: bool = False
    defined_types: Sequence[Definition] = ()
    # The ids of the findings that the override was given for. It passes no others. None: whatever stands now.
    shown: Collection[str] | None = None
    # Those who approved the change set as it now is. No override takes their place.
    approvers: Sequence[Approver] = ()


def check_publish_request(actor: Actor, site: SiteSchema, request: PublishRequest) -> None:
    """The part of the gate that needs no entry, so it is asked before any is loaded."""
    if request.change_set:
        actor.check(Action.PUBLISH, site.resource)
    if request.override is not None:
        actor.check(Action.OVERRIDE, site.resource)
        if not 0 < len(request.override.strip()) <= limits.MESSAGE_LENGTH:
            raise Invalid.at(
                "override", f"Give the reason for overriding, in up to {limits.MESSAGE_LENGTH} characters."
            )
        check_text(request.override)


def check_publish_gate(batch: WriteBatch, request: PublishRequest) -> list[Finding]:
    """Asks for the right to publish, then approval rules, then checks. Returns the findings that were overridden."""
    moved = [state.content_type for state in batch.touched if state.publications]
    types = list({each.name: each for each in (*request.defined_types, *moved)}.values())
    if not types:
        return []
    for content_type in types:
        batch.actor.check(Action.PUBLISH, content_type.resource)
        for state in () if batch.actor.holds_whole(content_type.resource) else batch.touched:
            if state.publications and state.content_type.name == content_type.name:
                check_review_move(batch.actor, Action.PUBLISH, state, DraftOrLive.LIVE)
    names = {*(each.name for each in types), *ruled_types_citing(batch)}
    names.update(*(ruled_types_citing_type(batch.site, each.name) for each in request.defined_types))
    check_approvals(batch.site, names, request.approvers, in_change_set=bool(request.change_set))
    return check_going_live(batch, request.change_set, request.override, request.shown)
