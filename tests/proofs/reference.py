"""Scopes, versions and publishing, written to be obviously right. It shares no code with the product.

Data is a dict from (field, locale) to a value. A grant is as an operator writes it, or None for a person.
"""

from dataclasses import dataclass, field


@dataclass
class Entry:
    type: str
    draft: dict
    deleted: bool = False
    live: dict | None = None
    # What the draft has been, by version number.
    past: dict = field(default_factory=dict)


def applied(data, change):
    return {path: value for path, value in (data | change).items() if value is not None}


def difference(base, sent):
    return {path: value for path, value in sent.items() if base.get(path) != value}


def visible(grant, data):
    readable = (grant or {}).get("read_fields")
    return {path: value for path, value in data.items() if readable is None or path[0] in readable}


def allows(grant, operation, *, sent=(), change=(), states=()):
    """`sent` is every path named, `change` those that differ, and `states` the entry before and after."""
    if grant is None:
        return True
    limit = grant.get("where", {}).get("price__lt")
    return (
        {"read", operation} <= set(grant["operations"])
        and all(name in grant.get("read_fields", [name]) for name, _ in sent)
        and all(name in grant.get("fields", [name]) for name, _ in change)
        and all(locale in grant.get("locales", [locale]) for _, locale in change)
        and all(limit is None or state.get(("price", ""), limit) < limit for state in states)
    )


def update_outcome(grant, entry, base, sent):
    change = difference(base, sent)
    if not allows(
        grant, "update", sent=sent, change=change, states=[entry.draft, applied(entry.draft, change)]
    ):
        return "agent_scope_denied"
    if entry.deleted:
        return "wrong_status"
    if any(entry.draft.get(path) not in (base.get(path), value) for path, value in change.items()):
        return "version_conflict"
    return "ok"


def deletion_outcome(grant, entry, *, deleting):
    if not allows(grant, "delete", states=[entry.draft]):
        return "agent_scope_denied"
    takes_down = deleting and grant is None and entry.live is not None
    return "ok" if entry.deleted != deleting or takes_down else "wrong_status"


def whole_entry_outcome(grant, entry, op):
    """Of proposing to delete, restore or publish: each is judged on what is live too."""
    states = [entry.draft] + ([] if entry.live is None else [entry.live])
    live = entry.live or {}
    change = [path for path in live | entry.draft if live.get(path) != entry.draft.get(path)]
    operations = ["update"] if entry.live is not None else ["update", "create"]
    may_replace = "read_fields" not in grant and any(
        allows(grant, each, change=change, states=states) for each in operations
    )
    may_delete = allows(grant, "delete", states=states)
    if op == "publish":
        return "ok" if (may_delete if entry.deleted else may_replace) else "agent_scope_denied"
    replaces = op == "restore" and entry.live is not None and (change or "read_fields" in grant)
    if not may_delete or (replaces and not may_replace):
        return "agent_scope_denied"
    makes_sense = entry.deleted if op == "restore" else not entry.deleted or entry.live is not None
    return "ok" if makes_sense else "wrong_status"


def revision_outcome(grant, kind):
    """`kind` is `label`, `default` or `drop`. Only the first may an agent make without review."""
    if grant.keys() != {"operations"} or not allows(grant, "update"):
        return "agent_scope_denied"
    return {"label": "ok", "default": "agent_scope_denied", "drop": "breaking_change"}[kind]


# For each move, the statuses that allow it and the one that it leads to.
MOVES = {
    "approve": ({"submitted", "approved"}, "approved"),
    "request-changes": ({"submitted", "approved"}, "changes_requested"),
    "submit": ({"changes_requested"}, "submitted"),
    "reject": ({"submitted", "approved", "changes_requested"}, "rejected"),
    "withdraw": ({"submitted", "approved", "changes_requested"}, "withdrawn"),
}


@dataclass
class Proposal:
    """An agent's change set of one update."""

    entry: Entry
    base: dict
    change: dict
    seen: tuple = ()
    status: str = "submitted"
    approved: tuple = ()

    def standing(self, grant):
        """What a reviewer sees: the live values to be replaced, and whether the agent could still propose it."""
        live = self.entry.live
        replaced = None if live is None else [live.get(path) for path in self.change]
        return replaced, update_outcome(grant, self.entry, self.base, self.change) == "agent_scope_denied"

    def move_outcome(self, grant, move, *, by_agent):
        if by_agent and move not in ("submit", "withdraw"):
            return "agent_review_denied"
        if by_agent and not any(allows(grant, each) for each in ("create", "update", "delete")):
            return "agent_scope_denied"
        if self.status not in MOVES[move][0]:
            return "wrong_status"
        return "stale_digest" if move == "approve" and self.standing(grant) != self.seen else "ok"

    def move(self, move):
        self.status, self.approved = MOVES[move][1], self.seen

    def publishing_outcome(self, grant, *, with_digest):
        """Without a digest it rests on an approval, which must be of the set as it still stands."""
        if self.status not in (("submitted", "approved") if with_digest else ("approved",)):
            return "wrong_status"
        if self.standing(grant) != (self.seen if with_digest else self.approved):
            return "stale_digest"
        return update_outcome(None, self.entry, self.base, self.change)

    def publish(self):
        self.entry.draft = applied(self.entry.draft, self.change)
        if self.entry.live is not None:
            self.entry.live = applied(self.entry.live, self.change)
