"""Bringing a site's types to what the files say: at once, or by one change set where that could lose data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from cms.changesets.models import UNFINISHED, ChangeSet
from cms.changesets.proposals.actions import open_change_set, withdraw_change_set
from cms.core.actor import Actor
from cms.core.errors import Invalid
from cms.core.strict_json import same_json
from cms.definitions.actions import define_types, risks_data
from cms.definitions.planning import PlannedRevision, plan_definition
from cms.project.schema_files.folder import Document, SchemaFile, about_file
from cms.project.schema_files.renames import as_revision, load_lineages
from cms.project.schema_files.report import Outcome, SchemaStep
from cms.schema.asset_type import ASSET_TYPE
from cms.schema.definition import Definition, without_ids
from cms.schema.site_schema import SiteSchema
from cms.wording import listed, quoted

_RENAME_TIP = 'If one is the other renamed, give it "renamed_from" in the file, and its data is kept.'


@dataclass
class AppliedTypes:
    steps: list[SchemaStep] = field(default_factory=list)
    # The revisions that wait for review, and the set that holds them.
    waiting: list[PlannedRevision] = field(default_factory=list)
    change_set: str | None = None


def apply_types(actor: Actor, site: SiteSchema, files: Mapping[str, SchemaFile]) -> AppliedTypes:
    applied, direct, proposed = AppliedTypes(), [], []
    for name, file in files.items():
        with about_file(file.path):
            document = _definition(site, file.document, applied.steps)
            revised = plan_definition(actor, site, document, alongside=list(files))
        if risks_data(actor, revised):
            applied.waiting.append(revised)
            proposed.append(document)
        elif not revised.changes_nothing:
            direct.append(document)
            applied.steps.append(
                SchemaStep("change" if revised.old else "add", f"type {quoted(name)}", _details(revised))
            )
    if direct:
        site = define_types(actor, site, direct)
    _propose(actor, site, proposed, applied)
    applied.steps += [
        SchemaStep(
            "keep", f"type {quoted(name)}", ("No file has it. Only the admin and REST remove a type.",)
        )
        for name in site.types
        if name not in files and name != ASSET_TYPE
    ]
    return applied


def _definition(site: SiteSchema, filed: Document, steps: list[SchemaStep]) -> Document:
    if "renamed_from" in filed:
        raise Invalid.at("renamed_from", "A type keeps its name for good. Change its `label`.")
    old = site.types.get(filed["name"])
    doubts: list[str] = []
    document = as_revision(filed, old.stored if old else {}, load_lineages(old) if old else {}, doubts)
    if doubts:
        doubt = (
            f"{listed(doubts)} are taken to have traded names already, since they stand in the file's order. "
            "To swap them now, change each one's `name` where it stands."
        )
        steps.append(SchemaStep("note", f"type {quoted(filed['name'])}", (doubt,)))
    # A revision's number is one installation's.
    return document | {"revision": None, "base_revision": old.revision if old else None}


def _details(revised: PlannedRevision) -> tuple[str, ...]:
    kinds = {each.kind for each in revised.differences}
    adds = any("is added" in each.message for each in revised.differences)
    tip = [_RENAME_TIP] if "drop" in kinds and adds else []
    return *(each.message for each in revised.differences), *tip


def _propose(actor: Actor, site: SiteSchema, documents: Sequence[Document], applied: AppliedTypes) -> None:
    """Leaves one unfinished set of the actor's if there is something to review, and else none."""
    unfinished = ChangeSet.objects.filter(site=site.id, author_id=actor.author.id, status__in=UNFINISHED)
    for change_set in unfinished.order_by("id"):
        if applied.waiting and not applied.change_set and _holds(change_set, applied.waiting):
            applied.change_set = change_set.id
        else:
            withdraw_change_set(actor, site, change_set.id)
            why = "It no longer matches the files."
            applied.steps.append(SchemaStep("withdraw", f"change set {quoted(change_set.title)}", (why,)))
    outcome: Outcome = "wait" if applied.change_set else "propose"
    applied.steps += [
        SchemaStep(outcome, f"type {quoted(each.new.name)}", _details(each)) for each in applied.waiting
    ]
    if documents and not applied.change_set:
        title = f"Revise {', '.join(each.new.label for each in applied.waiting)}"
        applied.change_set = open_change_set(
            actor,
            site,
            title if len(title) <= 200 else f"Revise {len(documents)} types",
            description="From the site's schema files, by `remit schema apply`.",
            operations=[{"op": "define", "definition": each} for each in documents],
            submit=True,
        ).id


def _holds(change_set: ChangeSet, revisions: Sequence[PlannedRevision]) -> bool:
    held = {each.type_name: each.payload for each in change_set.operations.filter(op="define")}
    return len(held) == len(revisions) and all(
        (payload := held.get(each.new.name))
        and each.old
        and payload["base"] == each.old.revision
        and same_json(*(_without_new_ids(one, each.old) for one in (payload["definition"], each.new.stored)))
        for each in revisions
    )


def _without_new_ids(stored: Mapping[str, Any], old: Definition) -> Any:
    """A new field gets a random id each time that it is planned."""
    inner = [each for top in old.fields for each in top.walk()]
    known = {each.id for each in inner} | {block.id for each in inner for block in each.blocks.values()}

    def kept_ids(holder: Mapping[str, Any]) -> list[Any]:
        nested = (*holder.get("fields", ()), *holder.get("blocks", ()))
        return [holder["id"] if holder.get("id") in known else None, *map(kept_ids, nested)]

    return [without_ids(stored), kept_ids(stored)]
