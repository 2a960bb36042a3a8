"""The types whose live texts read differently once a batch changes a fact that they cite."""

from collections.abc import Collection

from django.db.models import QuerySet

from cms.entries.models import LIVE, Link
from cms.entries.writing.batch import WriteBatch
from cms.schema.facts import LINKED
from cms.schema.site_schema import SiteSchema


def citations_under_rules(site: SiteSchema) -> QuerySet[Link]:
    """Those in the live texts of types that an approval rule covers."""
    covered = [each.id for name, each in site.types.items() if site.rules_for([name])]
    links = Link.objects.filter(view=LIVE, content_type_id__in=covered)
    return links.exclude(target_field__in=["", LINKED])


def ruled_types_citing(batch: WriteBatch) -> Collection[str]:
    """By name. It asks the database nothing unless the site has a rule and a live fact changes."""
    changed = {
        (state.id, field.id)
        for state in (batch.touched if batch.site.approval_rules else ())
        if state.publications and state.content_type.entity
        for before, after in [state.before_and_after(LIVE)]
        for field in state.content_type.fields
        if field.is_fact and (before or {}).get(field.id) != (after or {}).get(field.id)
    }
    if not changed:
        return ()
    links = citations_under_rules(batch.site).filter(target__id__in_list={entry for entry, _ in changed})
    rows = links.values_list("content_type_id", "target_id", "target_field").distinct()
    return {batch.site.types_by_id[row[0]].name for row in rows if row[1:] in changed}


def ruled_types_citing_type(site: SiteSchema, name: str) -> set[str]:
    """For a revision, which may convert any of the type's facts."""
    if not (site.approval_rules and name in site.types and site.types[name].entity):
        return set()
    links = citations_under_rules(site).filter(target__content_type_id=site.types[name].id)
    return {site.types_by_id[key].name for key in links.values_list("content_type_id", flat=True).distinct()}
