"""What a revision holds on PostgreSQL: its type alone, or the whole site if it reaches beyond that type."""

from cms.core.actor import Actor
from cms.core.locks.heavy_work import expect_heavy_work
from cms.definitions.planning import PlannedRevision
from cms.entries.models import Entry
from cms.schema.definition import Definition
from cms.schema.revision_diff import moves_paths
from cms.schema.site_schema import SiteSchema, lock_site, lock_type


def lock_for_revision(actor: Actor, site: SiteSchema, revised: PlannedRevision) -> None:
    """The caller has the site's turn, and calls this before it reads an entry. Nobody else sees a new type."""
    if revised.old is None or revised.changes_nothing:
        return
    expect_heavy_work(Entry.objects.filter(content_type=revised.old.id).count)
    if concerns_other_types(site, revised):
        lock_site(actor, site.slug, exclusive=True)
    else:
        lock_type(revised.old)


def concerns_other_types(site: SiteSchema, revised: PlannedRevision) -> bool:
    """Others share its paths, cite its facts, and store its fields' names."""
    old, new = revised.old, revised.new
    if old is None:
        return False
    if moves_paths(old, new) or not _cited(old) <= _cited(new) or (old.entity and site.approval_rules):
        return True
    return any(each.id in new.by_id and new.by_id[each.id].name != each.name for each in old.fields)


def _cited(content_type: Definition) -> set[tuple[str, bool]]:
    return {(each.id, each.internal) for each in content_type.fields if content_type.entity and each.is_fact}
