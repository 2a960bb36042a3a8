"""Scopes, versions and publishing, written to be obviously right. It shares no code with the product.

Data is a dict from (field, locale) to a value. An actor is a list of grants, each as an operator writes it, and
each must allow: none for a person, one for a credential, and one more for a task token.
"""

from dataclasses import dataclass, field


@dataclass
class Entry:
    id: str | None
    draft: dict
    deleted: bool = False
    live: dict | None = None
    # What the draft has been, by version number.
    past: dict = field(default_factory=dict)


def applied(data, change):
    return {path: value for path, value in (data | change).items() if value is not None}


def difference(base, sent):
    return {path: value for path, value in sent.items() if base.get(path) != value}


def visible(grants, data):
    return {path: value for path, value in data.items() if sees_field(grants, path[0])}


def sees_field(grants, name):
    return all(name in grant.get("read_fields", [name]) for grant in grants)


def meets(grant, key, state):
    limit = grant.get(key, {}).get("price__lt")
    return limit is None or state.get(("price", ""), limit) < limit


def is_live_only(grants):
    return any("read_view" in grant for grant in grants)


def sees(grants, entry, *versions):
    """Whether the entry exists for this actor, in these versions besides the one that it reads by default."""
    if is_live_only(grants) and entry.live is None:
        return False
    shown = [*versions, entry.live] if is_live_only(grants) else versions
    return all(
        entry.id in grant.get("read_entries", [entry.id])
        and all(meets(grant, "read_where", state) for state in shown)
        and ("read_view" in grant or meets(grant, "read_where", entry.draft))
        for grant in grants
    )


def listed(grants, entries):
    """The data of each entry in the actor's default list."""
    if is_live_only(grants):
        return [visible(grants, each.live) for each in entries if sees(grants, each)]
    return [visible(grants, each.draft) for each in entries if sees(grants, each) and not each.deleted]


def allows(grants, operation, entry=None, *, sent=(), change=(), states=()):
    """`sent` is every path named, `change` those that differ, and `states` the entry before and after."""
    return all(
        {"read", operation} <= set(grant["operations"])
        and all(sees_field([grant], name) for name, _ in sent)
        and all(name in grant.get("fields", [name]) for name, _ in change)
        and all(locale in grant.get("locales", [locale]) for _, locale in change)
        and all(meets(grant, key, state) for key in ("where", "read_where") for state in states)
        and (not entry or all(entry.id in grant.get(key, [entry.id]) for key in ("entries", "read_entries")))
        for grant in grants
    )


def read_outcome(grants, entry):
    if not sees(grants, entry):
        return "not_found"
    return "ok" if allows(grants, "read") else "agent_scope_denied"


def may_create(grants, sent):
    data = applied({}, sent)
    return allows(grants, "create", Entry(None, data), sent=sent, change=data, states=[data])


def update_outcome(grants, entry, base, sent, *, direct=False):
    if not sees(grants, entry):
        return "not_found"
    change = difference(base, sent)
    states = [entry.draft, applied(entry.draft, change)]
    if not allows(grants, "update", entry, sent=sent, change=change, states=states):
        return "agent_scope_denied"
    if entry.deleted:
        return "wrong_status"
    if any(entry.draft.get(path) not in (base.get(path), value) for path, value in change.items()):
        return "version_conflict"
    if direct and (price := ("price", "")) in change and entry.draft.get(price) != base.get(price):
        return "version_conflict"
    return "ok"


def deletion_outcome(grants, entry, *, deleting):
    if not sees(grants, entry):
        return "not_found"
    if not allows(grants, "delete", entry, states=[entry.draft]):
        return "agent_scope_denied"
    takes_down = deleting and not grants and entry.live is not None
    return "ok" if entry.deleted != deleting or takes_down else "wrong_status"


def may_propose(grants):
    return all(any(allows([grant], each) for each in ("create", "update", "delete")) for grant in grants)


def proposed_update_outcome(grants, entry, base, sent):
    """In a change set, an entry that does not exist is a mistake in the request."""
    return update_outcome(grants, entry, base, sent) if sees(grants, entry) else "invalid"


def whole_entry_outcome(grants, entry, op):
    """Of proposing to delete, restore or publish: each is judged on what is live too."""
    if not sees(grants, entry):
        return "invalid"
    states = [entry.draft] + ([] if entry.live is None else [entry.live])
    live = entry.live or {}
    change = [path for path in live | entry.draft if live.get(path) != entry.draft.get(path)]
    operations = ["update"] if entry.live is not None else ["update", "create"]
    hides_fields = any("read_fields" in grant for grant in grants)
    may_replace = not hides_fields and any(
        allows(grants, each, entry, change=change, states=states) for each in operations
    )
    may_delete = allows(grants, "delete", entry, states=states)
    if op == "publish":
        return "ok" if (may_delete if entry.deleted else may_replace) else "agent_scope_denied"
    replaces = op == "restore" and entry.live is not None and (change or hides_fields)
    if not may_delete or (replaces and not may_replace):
        return "agent_scope_denied"
    makes_sense = entry.deleted if op == "restore" else not entry.deleted or entry.live is not None
    return "ok" if makes_sense else "wrong_status"


def revision_outcome(grants, kind):
    """`kind` is `add`, `label`, `default` or `drop`. Only the first may an agent make without review."""
    if any(grant.keys() != {"operations"} for grant in grants) or not allows(grants, "update"):
        return "agent_scope_denied"
    return {"add": "ok", "drop": "breaking_change"}.get(kind, "agent_scope_denied")


def token_outcome(grants, narrower, entries):
    """A task token's scope can name only what its maker sees. `entries` are by id."""
    fields = [*narrower.get("fields", ()), *narrower.get("read_fields", ())]
    fields += ["price"] if "where" in narrower or "read_where" in narrower else []
    ids = [*narrower.get("entries", ()), *narrower.get("read_entries", ())]
    if not allows(grants, "read"):
        # A type that it cannot see may still be named as one to create.
        return "ok" if "create" in narrower["operations"] and not fields and not ids else "invalid"
    is_seen = all(sees_field(grants, each) for each in fields) and all(
        sees(grants, entries[each]) for each in ids
    )
    return "ok" if is_seen else "invalid"


def token_grant(grants, narrower):
    """The conditions of an agent that sees only what is live are about what is live."""
    return narrower | {"read_view": "live"} if is_live_only(grants) and "read_where" in narrower else narrower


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
    # The grants of the task token that made it, which narrow whatever the credential's grant now is.
    narrower: tuple = ()
    seen: tuple = ()
    status: str = "submitted"
    approved: tuple = ()

    def standing(self, grant):
        """What a reviewer sees: the live values to be replaced, and whether the agent could still propose it."""
        live = self.entry.live
        replaced = None if live is None else [live.get(path) for path in self.change]
        outcome = update_outcome([grant, *self.narrower], self.entry, self.base, self.change)
        return replaced, outcome in ("agent_scope_denied", "not_found")

    def move_outcome(self, grant, move, *, by_agent):
        if by_agent and move not in ("submit", "withdraw"):
            return "agent_review_denied"
        if by_agent and not may_propose([grant, *self.narrower]):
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
        return update_outcome([], self.entry, self.base, self.change)

    def publish(self):
        self.entry.draft = applied(self.entry.draft, self.change)
        if self.entry.live is not None:
            self.entry.live = applied(self.entry.live, self.change)


@dataclass(eq=False)
class Work:
    """A direct write, or a published set. A revert or an undo is work too: it has strikes, and makes no change."""

    author: str
    at: int
    # (entry, what it strikes out there): changes, and other reverts and undos.
    strikes: list = field(default_factory=list)


@dataclass(eq=False)
class StackedChange:
    entry: str
    value: object
    work: Work | None


class Stacks:
    """The stack rule: a value is that of the newest change that is not struck out."""

    def __init__(self):
        # By entry, view and path, oldest first.
        self.stacks, self.reversals = {}, []

    def write(self, entry, views, data, work):
        for view in views:
            for path, value in data.items():
                self.stacks.setdefault((entry, view, path), []).append(StackedChange(entry, value, work))

    def publish_set(self, entry, data, seen, work):
        """`seen` is the draft that it was proposed on. The draft keeps any other value that is not live."""
        draft, live = self.data(entry, "draft"), self.data(entry, "live")
        for path, value in data.items():
            follows = draft.get(path) in (seen.get(path), live.get(path), value)
            self.write(entry, ["draft", "live"] if follows else ["live"], {path: value}, work)

    def publish_draft(self, entry):
        """A value stays the work of whoever wrote it."""
        for path, value in difference(self.data(entry, "live"), self.data(entry, "draft")).items():
            standing = [each for each in self.stacks[entry, "draft", path] if self.stands(entry, each)]
            self.write(entry, ["live"], {path: value}, standing[-1].work)

    def stands(self, entry, what):
        return not any((entry, what) in each.strikes and self.stands(entry, each) for each in self.reversals)

    def data(self, entry, view):
        return {
            path: change.value
            for (key, its_view, path), changes in self.stacks.items()
            for change in changes
            if (key, its_view) == (entry, view) and self.stands(entry, change)
        }

    def standing(self, entry):
        changes = (each for changes in self.stacks.values() for each in changes if each.entry == entry)
        return [each for each in changes if self.stands(entry, each)]

    def take_back(self, reversal, works, dropped=None):
        """Returns whether anything was left to take back. Where nothing is, an entry has no row."""
        strikes = [
            (each.entry, each) for changes in self.stacks.values() for each in changes if each.work in works
        ]
        strikes += [(entry, each) for each in works for entry, _ in each.strikes]
        before = {entry: self.standing(entry) for entry, _ in strikes}
        reversal.strikes = strikes
        self.reversals.append(reversal)
        rows = {entry for entry in before if self.standing(entry) != before[entry]}
        reversal.strikes = [each for each in strikes if each[0] in rows - {dropped}]
        return bool(rows)
