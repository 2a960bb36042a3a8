"""Creating and revising types."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django.db import transaction

from cms.core.actor import Actor, Author, Cap, Operation
from cms.core.db.sql import dump_json
from cms.core.errors import BreakingChange, Problem, ScopeDenied
from cms.core.events import NewEvent, record_events, register_event
from cms.core.locks.restartable import restartable
from cms.definitions.activated_markup import check_no_markup_is_activated
from cms.definitions.impact import check_fit
from cms.definitions.internal_fields import stop_delivering_internal_fields
from cms.definitions.locks import lock_for_revision
from cms.definitions.planning import PlannedRevision, plan_definition
from cms.definitions.renamed_fields import follow_renamed_fields
from cms.entries.derived.path_index import move_paths
from cms.entries.derived.registry import erase_derived_data, rebuild_derived_data, update_empty_fields
from cms.entries.models import Entry
from cms.permissions.resources import Action
from cms.schema.conversion import storage_shape
from cms.schema.definition import Definition
from cms.schema.models import ContentType, Revision
from cms.schema.revision_diff import ROUTINE, moves_paths
from cms.schema.site_schema import SiteSchema, get_site, invalidate_site_cache, lock_site
from cms.wording import quoted

CREATED = register_event("type.created", "created the type")
REVISED = register_event("type.revised", "revised the type")


@restartable
def define_types(
    actor: Actor, site: SiteSchema, documents: Sequence[Any], *, operation: Operation | None = None
) -> SiteSchema:
    """Creates or revises types that may refer to one another, and returns the site as it then is."""
    names = [each.get("name", "") for each in documents if isinstance(each, dict)]
    with transaction.atomic():
        site = lock_site(actor, site.slug, in_turn=True)
        for document in documents:
            try:
                revised = plan_definition(actor, site, document, operation=operation, alongside=names)
                lock_for_revision(actor, site, revised)
                _check_needs_no_review(actor, revised)
            except Problem as problem:
                if len(documents) > 1 and isinstance(document, dict):
                    problem.detail = f"Type {quoted(document.get('name'))}: {problem.detail}"
                raise
            site = _save_revision(actor, site, revised, actor.author, None)
        return get_site(actor, site.slug)


def publish_revision(
    actor: Actor, site: SiteSchema, revised: PlannedRevision, *, author: Author, change_set: str
) -> SiteSchema:
    """A reviewed revision, which may be breaking. The caller has the site's turn."""
    actor.check(Action.PUBLISH, revised.new.resource)
    lock_for_revision(actor, site, revised)
    check_fit(actor, site, revised)
    if author.is_agent:
        check_no_markup_is_activated(actor, site, revised)
    return _save_revision(actor, site, revised, author, change_set)


def risks_data(actor: Actor, revised: PlannedRevision) -> bool:
    """A type with no entries, not even deleted ones, has none to lose. Only those who see it all may know that."""
    if not revised.breaking:
        return False
    resource = revised.new.resource
    decides = (
        actor.can(Action.PUBLISH, resource) and actor.holds_whole(resource) and not actor.author.is_agent
    )
    return not decides or Entry.objects.filter(content_type=revised.new.id).exists()


def _check_needs_no_review(actor: Actor, revised: PlannedRevision) -> None:
    if risks_data(actor, revised):
        breaking = revised.breaking
        raise BreakingChange(
            f"{' '.join(each.message for each in breaking[:5])} That could lose or change data, so it needs "
            "review: propose it as a `define` operation in a change set.",
            changes=[each.document() for each in breaking],
        )
    beyond = [each for each in revised.differences if each.kind not in ROUTINE]
    if beyond and not actor.can(Action.PUBLISH, revised.new.resource):
        raise ScopeDenied(
            f"{beyond[0].message} An agent may directly only add optional fields without defaults. "
            "Propose the rest as a `define` operation in a change set.",
            part="definition",
            content_type=revised.new.name,
            refused=[each.field or revised.new.name for each in beyond],
            allowed=["new optional field"],
        )


def _save_revision(
    actor: Actor, site: SiteSchema, revised: PlannedRevision, author: Author, change_set: str | None
) -> SiteSchema:
    """The site that it returns is not read back, or many definitions would take quadratic time."""
    if revised.changes_nothing:
        return site
    old, new = revised.old, revised.new
    actor.spend(Cap.BYTES, len(dump_json(new.stored).encode()))
    if old is None:
        new = replace(new, id=ContentType.objects.create(site_id=site.id, name=new.name, revision=1).id)
    else:
        ContentType.objects.filter(id=old.id).update(revision=new.revision)
        stop_delivering_internal_fields(site.id, old, new)
        follow_renamed_fields(site, old, new)
    Revision.objects.create(
        content_type_id=new.id,
        number=new.revision,
        definition=new.stored,
        reshape={"from": old.stored, "locale": site.default_locale, "faithful": True}
        if old and revised.reshape
        else None,
        change_set_id=change_set,
        **author.columns(),
    )
    invalidate_site_cache(site.id)
    site = site.with_types([new])
    if old:
        _reindex(site, old, new)
        if moves_paths(old, new):
            move_paths(actor, site, [new])
    event = NewEvent(REVISED if old else CREATED, author, site.id, new.id, details={"revision": new.revision})
    record_events(replace(event, change_set_id=change_set))
    return site


def _reindex(site: SiteSchema, old: Definition, new: Definition) -> None:
    added = [field for field in new.fields if field.id not in old.by_id]
    # Reverting a drop brings the field back with its id, and with it the data of entries not written since.
    revived = [field for field in added if any(field.id in each.dropped for each in new.reshapes)]
    update_empty_fields(new, [(f.id, locale) for f in added for locale in site.locales_of(f)])
    altered = revived + [
        field
        for field in new.fields
        if (was := old.by_id.get(field.id))
        and (storage_shape(was) != storage_shape(field) or was.unique != field.unique)
    ]
    entries = Entry.objects.filter(content_type=new.id)
    if dropped := old.by_id.keys() - new.by_id.keys():
        erase_derived_data(entries, dropped)
    if altered:
        rebuild_derived_data(site, entries, [field.id for field in altered])
