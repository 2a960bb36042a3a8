"""What a write of a change set answers: first what to do next, and on request only a sample of the changes."""

from typing import Any

import orjson

from cms.changesets.models import ChangeSetStatus
from cms.changesets.pending_proposals import identical_change_set
from cms.changesets.queries import ChangeSetReader
from cms.changesets.review.diff import Diff, EntryDiff
from cms.changesets.review.end_approvals import unmet_for_end
from cms.entries.reading.serializing import entry_title
from cms.entries.reading.snapshots import load_snapshots
from cms.wording import counted, quoted

_FEW = 5
_CONTEXT, _EXCERPT = 30, 100
_NEXT_STEPS: dict[str, str] = {
    ChangeSetStatus.OPEN: "Nothing is live, and no reviewer has been asked yet. Submit it when it is complete.",
    ChangeSetStatus.CHANGES_REQUESTED: "Changes were requested. Read `comments`, amend it, and submit it again.",
    ChangeSetStatus.SUBMITTED: "It waits for a person's review. Nothing is live until they publish it.",
    ChangeSetStatus.APPROVED: "It is approved, and goes live when a person publishes it.",
    ChangeSetStatus.SCHEDULED: "It goes live at `publish_at`. Nothing is left to do.",
    ChangeSetStatus.PUBLISHED: "It is published. Nothing is left to do.",
    ChangeSetStatus.REJECTED: "It was rejected, and none of it goes live.",
    ChangeSetStatus.WITHDRAWN: "It is withdrawn, and none of it goes live.",
}
REVERTED = "It was published, and has since been taken back. Do not propose the same again unless asked."
DROPPED = "A reviewer dropped operations from it: `dropped` says which, and why."
_RUNNING = "It is live, and is taken back at `revert_at`."
_APPROVE_AGAIN = "It has changed since it was approved, and does not go live until it is approved again."
_APPROVE_FURTHER = "It does not go live until it has the approvals that `approval_rules` shows as missing."
_APPROVE_END = "Its end needs approving under an approval rule. Without that, it stays live past `revert_at`."
_DRY_RUN = "This was a dry run, so nothing was stored. To do it, send it again without `dry_run`."


def change_set_answer(
    review: ChangeSetReader, *, brief: bool, proposes: bool = False, dry_run: bool = False
) -> dict[str, Any]:
    """With `proposes`, it also names the texts that cite a fact that the set changes."""
    document = review.document(with_operations=not brief)
    if brief:
        document |= _shortened(document)
        if review.is_unfinished or review.is_published:
            document["sample"] = [_sampled(review, item) for item in _spread(review)]
    change_set = review.change_set
    usual = _usual_step(review)
    steps = [*_obstacles(review), _DRY_RUN if dry_run else usual, *([DROPPED] if document["dropped"] else [])]
    if proposes and review.is_unfinished:
        operations = review.simulation.operations
        if twin := identical_change_set(review.actor, review.site, change_set, operations):
            document["same_as"] = twin
            steps.insert(
                0, f"Your change set {quoted(twin)} already proposes just this. Withdraw one of them."
            )
        if review.citing_texts:
            document["cited_by"] = _cited_by(review)
            texts = counted(len(review.citing_texts), "live text cites", "live texts cite")
            steps.append(f"{texts} a fact that this changes, and will show the new value: see `cited_by`.")
    return {"next_step": " ".join(steps)} | document


def _usual_step(review: ChangeSetReader) -> str:
    change_set = review.change_set
    if change_set.reverted_at:
        return REVERTED
    if change_set.status in (ChangeSetStatus.APPROVED, ChangeSetStatus.SCHEDULED):
        if not review.approvals:
            return _APPROVE_AGAIN
        if any(each.missing for each in review.rule_tallies):
            return _APPROVE_FURTHER
    if unmet_for_end(review.site, change_set):
        return _APPROVE_END
    return _RUNNING if review.is_published and change_set.revert_at else _NEXT_STEPS[change_set.status]


def _obstacles(review: ChangeSetReader) -> list[str]:
    if not review.is_unfinished:
        return []
    said = []
    if review.checks.status == "failed":
        blocking = [each for each in review.checks.findings if each.severity == "block"]
        first = f" {quoted(blocking[0].check)} says: {blocking[0].message}" if blocking else ""
        said.append(
            f"Checks failed, so it cannot be published as it stands.{first} Drop or redo the operations that "
            "`findings` is about, or tell the reviewer why they should override."
        )
    elif review.checks.status in ("running", "error"):
        said.append("Not every check has answered yet. Read it again later for the result.")
    if review.conflicts:
        said.append("It has `conflicts`, so it cannot be published. Drop those operations, and redo them.")
    if review.change_set.is_empty:
        said.append("It has no operations, so it would change nothing.")
    return said


def _shortened(document: dict[str, Any]) -> dict[str, Any]:
    document["findings"].sort(key=lambda each: each["severity"] != "block")
    long = [
        key
        for key in ("findings", "conflicts", "notes", "kept", "dropped", "comments")
        if len(document.get(key, ())) > _FEW
    ]
    short = {key: document[key][-_FEW:] if key == "comments" else document[key][:_FEW] for key in long}
    notes = short.get("notes", document["notes"])
    return (
        short
        | {"notes": [note | {"places": note["places"][:1]} for note in notes]}
        | ({"shortened": long} if long else {})
    )


def _spread(review: ChangeSetReader) -> list[Diff]:
    """From first to last of the set, or of its newest rule if that was added last."""
    items = review.diff
    if review.operations and (rule := review.operations[-1].rule) is not None:
        items = [each for each in items if isinstance(each, EntryDiff) and each.operations[-1].rule == rule]
    if len(items) <= _FEW:
        return items
    return [items[step * (len(items) - 1) // (_FEW - 1)] for step in range(_FEW)]


def _sampled(review: ChangeSetReader, item: Diff) -> dict[str, Any]:
    if not isinstance(item, EntryDiff):
        return {"type": item.content_type.name, "action": "define"}
    document = item.document(review.actor, review.site_after)
    changes = document["changes"] or document.get("draft_changes", [])
    return {
        "entry": item.id,
        "title": document["title"],
        **({} if item.action == "update" else {"action": item.action}),
        **({"draft_only": True} if changes and not document["changes"] else {}),
        "changes": [_short_change(each) for each in changes[:_FEW]],
    }


def _short_change(change: dict[str, Any]) -> dict[str, Any]:
    """A long value is cut to the place where it first differs."""
    before, after = (
        value if isinstance(value := change[side], str) else orjson.dumps(value).decode()
        for side in ("before", "after")
    )
    short = {key: value for key, value in change.items() if key != "locale" or value}
    differing = (at for at, pair in enumerate(zip(before, after, strict=False)) if pair[0] != pair[1])
    start = max(next(differing, min(len(before), len(after))) - _CONTEXT, 0)
    for side, text in (("before", before), ("after", after)):
        if len(text) > _EXCERPT:
            end = start + _EXCERPT
            short[side] = f"{'…' if start else ''}{text[start:end]}{'…' if end < len(text) else ''}"
    return short


def _cited_by(review: ChangeSetReader) -> list[dict[str, Any]]:
    first = list(review.citing_texts)[: 2 * _FEW]
    found = load_snapshots(review.actor, review.site, first)
    return [
        {
            "entry": page.id,
            "title": entry_title(review.actor, review.site, page.content_type, page.data),
            "cites": sorted({field.name for _, field in review.citing_texts[page.id]}),
        }
        for page in filter(None, map(found.get, first))
    ]
