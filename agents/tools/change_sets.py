"""The tools for an agent's own change sets. Review moves have none."""

from functools import partial
from typing import Any, Literal

from pydantic import Field, SkipValidation

from agents.policy.surface import ANY_WRITE
from agents.tools.tool import Context, ListArguments, Writes, reads, reject_arguments_with, writes
from cms.changesets.deeds import change_set_deed, comment_deed
from cms.changesets.proposals import actions
from cms.changesets.queries import ChangeSetReader, list_change_sets
from cms.changesets.shapes import LongText, NewComment, Op
from cms.core.errors import Invalid
from cms.core.idempotency import Deed
from cms.core.shapes import Label


class GetChangeSetsArguments(ListArguments):
    id: str | None = None
    part: Literal["operations", "diff", "comments"] | None = Field(
        None, description="With `id`: page through it."
    )
    status: str | None = Field(None, description="Without `id`: such as `open,changes_requested`.")


@reads()
def get_change_sets(context: Context, given: GetChangeSetsArguments) -> Any:
    """Your change sets, newest first. With `id`, one in full: its status, operations, conflicts, check
    findings and reviewers' comments."""
    if given.id is None:
        if given.part:
            raise Invalid.at("id", "This is required with `part`.")
        statuses = [] if given.status is None else given.status.split(",")
        return list_change_sets(context.actor, context.site, given, statuses)
    review = ChangeSetReader(context.actor, context.site, given.id)
    reject_arguments_with(given, "`id`", "status")
    match given.part:
        case "operations":
            return review.operations_page(given)
        case "diff":
            return review.diff_page(given).document() | {"digest": review.digest}
        case "comments":
            return review.comments_page(given)
    reject_arguments_with(given, "`id` alone", "limit", "cursor", "count")
    return review.document()


class ProposeChangesArguments(Writes):
    title: Label = ""
    description: LongText = Field("", description="Why, for the reviewer.")
    # The action parses each, so that a refusal of one comes before a mistake in another.
    operations: list[SkipValidation[Op]] = Field(
        default_factory=list,
        json_schema_extra={"items": {"type": "object"}},
        description='Each is one of: {"op": "update", "entry": ID, "base_version": N, "data": {}, "edits": []}, '
        '{"op": "create", "type": NAME, "data": {}, "id": "new:x"} (others may refer to "new:x"), '
        '{"op": "delete" or "restore", "entry": ID}, {"op": "publish", "entry": ID, "version": N}, '
        '{"op": "define", "definition": {}, "base_revision": N}.',
    )
    submit: bool = Field(False, description="Send it for review now.")
    change_set: str | None = Field(None, description="Amend this one instead of opening another.")
    drop: list[str] = Field(default_factory=list, description="With `change_set`: `operation_id`s to remove.")


@writes(ANY_WRITE, destructive=True, idempotent=False)
def propose_changes(context: Context, given: ProposeChangesArguments) -> Deed[Any]:
    """Propose up to 5,000 changes as one change set, which a person reviews and publishes whole. This is the
    only way to change what is live. If one operation is refused, none is added."""
    actor, site = context.actor, context.site
    if given.change_set is None:
        if given.drop:
            raise Invalid.at("change_set", "This is required with `drop`.")
        about: dict[str, Any] = {"description": given.description, "operations": given.operations}
        move = partial(actions.open_change_set, actor, site, given.title, **about)
    else:
        reject_arguments_with(given, "`change_set`", "title", "description")
        move = partial(
            actions.edit_change_set, actor, site, given.change_set, add=given.operations, drop=given.drop
        )
    return change_set_deed(actor, site, partial(move, submit=given.submit), proposes=True)


class ChangeSetIdArguments(Writes):
    id: str


@writes(ANY_WRITE, destructive=True, idempotent=True)
def withdraw_change_set(context: Context, given: ChangeSetIdArguments) -> Deed[Any]:
    """Take back one of your change sets, for good."""
    actor, site = context.actor, context.site
    return change_set_deed(actor, site, partial(actions.withdraw_change_set, actor, site, given.id))


class CommentArguments(NewComment, ChangeSetIdArguments):
    pass


@writes(ANY_WRITE, destructive=False, idempotent=False)
def comment_on_change_set(context: Context, given: CommentArguments) -> Deed[Any]:
    """Write to the reviewer of one of your change sets."""
    return comment_deed(context.actor, context.site, given.id, given.text)
