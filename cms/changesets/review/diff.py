"""Live before and after a change set: as it would be, or for a published one, as it was."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from cms.changesets.models import ChangeOperation, ChangeSet
from cms.changesets.payloads import payload_values
from cms.changesets.proposals.simulation import Simulation
from cms.changesets.proposals.stored_operations import fits_definition
from cms.changesets.review.changed_values import ChangedEntry, entry_change
from cms.core.actor import Actor, Author
from cms.core.errors import Problem
from cms.definitions.impact import RevisionImpact, get_impact
from cms.definitions.planning import PlannedRevision
from cms.entries.diff import with_values
from cms.entries.locales import written_locales
from cms.entries.models import DraftOrLive, Publication, Version
from cms.entries.reading.changed_parts import changed_parts
from cms.entries.reading.serializing import entry_title
from cms.entries.reading.snapshots import load_versions_unchecked
from cms.schema.definition import Data, Definition
from cms.schema.models import Revision
from cms.schema.site_schema import SiteSchema

# None where the entry is not in that view.
BeforeAndAfter = tuple[Data | None, Data | None]


@dataclass
class EntryDiff:
    """Stored data, whole: `document` presents it."""

    id: str
    content_type: Definition
    live: BeforeAndAfter
    draft: BeforeAndAfter
    operations: list[ChangeOperation] = field(default_factory=list)
    problem: Problem | None = None
    # The fields that it is restored without, since their values no longer fit.
    unfit: tuple[str, ...] = ()
    # The number of the draft that an unfinished set would change.
    draft_version: int = 0
    _changes_by_reader: dict[Author, tuple[ChangedEntry | None, ChangedEntry | None]] = field(
        default_factory=dict
    )

    def changes_for(self, actor: Actor) -> tuple[ChangedEntry | None, ChangedEntry | None]:
        """To live and to the draft. The second is None where the draft changes just as live does."""
        if (known := self._changes_by_reader.get(actor.author)) is None:
            seen = self.content_type.seen_by(actor)
            live = entry_change(self.id, seen, *self.live)
            draft = live if self.draft == self.live else entry_change(self.id, seen, *self.draft)
            known = self._changes_by_reader[actor.author] = (
                live if live.values else None,
                draft if draft.values and draft.values != live.values else None,
            )
        return known

    @property
    def action(self) -> str:
        names = [each.op for each in self.operations]
        return next(
            (name for name in ("delete", "create", "restore", "unpublish", "publish") if name in names),
            "update",
        )

    def locale_moves(self, actor: Actor) -> dict[str, list[str]]:
        """The locales that go up, that come down, and that stay off the live site though the draft has them."""
        seen = self.content_type.seen_by(actor)
        if self.live[1] is None or not any(field.localized for field in seen.fields):
            return {}
        before, after, drafted = (written_locales(seen, each) for each in (*self.live, self.draft[1]))
        moves = {"up": after - before, "down": before - after, "not_live": drafted - after - before}
        named = {locale for each in self.operations for locale in each.payload.get("locales", ())}
        moves["published"] = named & after & before
        return {name: sorted(locales) for name, locales in moves.items() if locales}

    def document(self, actor: Actor, site: SiteSchema) -> dict[str, Any]:
        changes, draft_changes = (self._changes(actor, site, *pair) for pair in (self.live, self.draft))
        newest = next((data for data in (*self.draft[::-1], *self.live[::-1]) if data is not None), {})
        return {
            "kind": "entry",
            "entry": self.id,
            "type": self.content_type.name,
            "title": entry_title(actor, site, self.content_type, newest),
            "action": self.action,
            "operation_ids": [each.id for each in self.operations],
            "live_before": self.live[0] is not None,
            "live_after": self.live[1] is not None,
            "changes": changes,
            # Left out where the draft changes just as live does.
            **({} if draft_changes in (changes, []) else {"draft_changes": draft_changes}),
            **({"conflict": self.problem.document()} if self.problem else {}),
        }

    def _changes(
        self, actor: Actor, site: SiteSchema, before: Data | None, after: Data | None
    ) -> list[dict[str, Any]]:
        return [
            {
                "field": part.field.name,
                "locale": part.locale or None,
                "before": part.before,
                "after": part.after,
            }
            for part in changed_parts(actor, site, self.content_type, before, after)
        ]


@dataclass
class DefinitionDiff:
    revised: PlannedRevision
    operation: ChangeOperation
    # Its impact is known only before it is published.
    site_before: SiteSchema | None
    problem: Problem | None = None
    _impacts_by_reader: dict[Author, RevisionImpact] = field(default_factory=dict)

    @property
    def content_type(self) -> Definition:
        return self.revised.new

    def impact_for(self, actor: Actor) -> RevisionImpact | None:
        if self.site_before and actor.author not in self._impacts_by_reader:
            self._impacts_by_reader[actor.author] = get_impact(actor, self.site_before, self.revised)
        return self._impacts_by_reader.get(actor.author)

    def document(self, actor: Actor, site: SiteSchema) -> dict[str, Any]:
        old, new = self.revised.old, self.revised.new
        actor.check_read(new)
        document = {
            "kind": "definition",
            "type": new.name,
            "action": "revise" if old else "create",
            "operation_ids": [self.operation.id],
        }
        if new.seen_by(actor).has_hidden_fields:
            return document
        return document | {
            "before": old and old.document(),
            "after": new.document(),
            "breaking": bool(self.revised.breaking),
            "differences": [each.document() for each in self.revised.differences],
            **({"impact": impact.document()} if (impact := self.impact_for(actor)) else {}),
            **({"conflict": self.problem.document()} if self.problem else {}),
        }


Diff = DefinitionDiff | EntryDiff


def proposed_diff(site: SiteSchema, simulation: Simulation, problems: dict[int, Problem]) -> list[Diff]:
    """Definitions first, then entries in the order of their first operations."""
    plan, batch = simulation.plan, simulation.batch
    definitions: list[Diff] = []
    entries: dict[str, EntryDiff] = {}
    for index, operation in enumerate(simulation.operations):
        if operation.op == "define":
            stale = PlannedRevision(
                site.types.get(operation.type_name),
                Definition(0, site.slug, 0, operation.payload["definition"]),
            )
            revised = plan.revisions.get(index)
            definitions.append(
                DefinitionDiff(revised or stale, operation, site if revised else None, problems.get(index))
            )
            continue
        entry_id, content_type = operation.entry_id or "", plan.site.types.get(operation.type_name)
        if content_type is None:
            continue
        if entry_id not in entries:
            state = batch.states.get(entry_id)
            live, draft = (
                state.before_and_after(view) if state else (None, None)
                for view in (DraftOrLive.LIVE, DraftOrLive.DRAFT)
            )
            entries[entry_id] = EntryDiff(entry_id, content_type, live, draft)
            if state and state.was_draft and not state.draft.deleted:
                entries[entry_id].unfit = state.was_draft.unfit
                entries[entry_id].draft_version = state.was_draft.number
        item = entries[entry_id]
        item.operations.append(operation)
        item.problem = item.problem or problems.get(index)
        if index in plan.problems and "values" in operation.payload and fits_definition(plan.site, operation):
            # The reviewer still sees what an operation asks for when it cannot go through.
            values = payload_values(operation.payload)
            if item.live[1] is not None and operation.payload["target"] != "draft":
                item.live = item.live[0], with_values(item.live[1], values)
            else:
                item.draft = item.draft[0], with_values(item.draft[1] or {}, values)
    return [*definitions, *entries.values()]


def published_diff(
    site: SiteSchema, change_set: ChangeSet, operations: Sequence[ChangeOperation]
) -> list[Diff]:
    spans: dict[tuple[str, str], list[int | None]] = {}
    for view, rows in (
        (
            DraftOrLive.LIVE,
            Publication.objects.filter(change_set_id=change_set.id)
            .order_by("id")
            .values_list("entry_id", "before", "after"),
        ),
        (
            DraftOrLive.DRAFT,
            Version.objects.filter(change_set_id=change_set.id, live_only=False)
            .order_by("number")
            .values_list("entry_id", "parent", "number"),
        ),
    ):
        for entry_id, before, after in rows:
            spans.setdefault((entry_id, view), [before, after])[1] = after
    found = load_versions_unchecked(
        site, {(key[0], number) for key, span in spans.items() for number in span if number}
    )

    def pair(entry_id: str, view: str) -> BeforeAndAfter:
        before, after = (
            found.get((entry_id, number or 0)) for number in spans.get((entry_id, view), (None, None))
        )
        return (
            before.data if before and not before.deleted else None,
            after.data if after and not after.deleted else None,
        )

    by_entry = defaultdict(list)
    for operation in operations:
        if operation.entry_id:
            by_entry[operation.entry_id].append(operation)
    entries = [
        EntryDiff(
            entry_id,
            site.types[ops[0].type_name],
            pair(entry_id, DraftOrLive.LIVE),
            pair(entry_id, DraftOrLive.DRAFT),
            ops,
        )
        for entry_id, ops in by_entry.items()
    ]
    return [*_published_definitions(site, operations), *entries]


def _published_definitions(
    site: SiteSchema, operations: Sequence[ChangeOperation]
) -> Iterator[DefinitionDiff]:
    for operation in operations:
        if operation.op == "define":
            type_id, base = site.types[operation.type_name].id, operation.payload["base"] or 0
            before = Revision.objects.filter(content_type_id=type_id, number=base).first()
            old = Definition(type_id, site.slug, base, before.definition) if before else None
            yield DefinitionDiff(
                PlannedRevision(
                    old, Definition(type_id, site.slug, base + 1, operation.payload["definition"])
                ),
                operation,
                None,
            )
