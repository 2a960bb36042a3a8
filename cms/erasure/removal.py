"""Removing a type or a site for good, with its history."""

from collections.abc import Iterable, Iterator

from django.db import transaction

from cms.changesets.models import UNFINISHED, ChangeOperation, ChangeSet
from cms.checks.models import Check
from cms.core.actor import Actor
from cms.core.errors import EntryInUse, Invalid
from cms.core.events import NewEvent, record_events, register_event
from cms.core.heavy_requests import move_to_a_heavy_process
from cms.core.ids import new_id
from cms.core.models import Event, Site
from cms.core.stored_text import NAME_HOLDERS, stored_texts
from cms.entries.derived.registry import erase_derived_data
from cms.entries.models import Entry, Version
from cms.erasure.actions import leave_no_trace, purge_entries, purge_operations
from cms.erasure.files import files_named_by
from cms.erasure.purging import purge
from cms.people.models import CustomRole
from cms.permissions.resources import INSTALLATION, Action
from cms.schema.kinds.links import ASSET_TYPE
from cms.schema.models import ContentType
from cms.schema.site_schema import SiteSchema, get_content_type, lock_site
from cms.wording import counted, quoted

TYPE_REMOVED = register_event("type.removed", "removed a type")
SITE_REMOVED = register_event("site.removed", "removed a site")


def check_type_can_go(actor: Actor, site: SiteSchema, name: str) -> None:
    actor.check(Action.ADMINISTER, INSTALLATION)
    entries = Entry.objects.filter(content_type=get_content_type(actor, site, name).id)
    if name == ASSET_TYPE:
        raise Invalid.at("type", "Every site keeps its type for assets.")
    if count := entries.exclude(deleted=True, live=None).count():
        raise EntryInUse(
            f"{quoted(name)} still has {counted(count, 'entry', 'entries')}. Delete its entries first."
        )
    _refuse_while_named(name, _naming_type(site, name))


@transaction.atomic
def remove_type(actor: Actor, site: SiteSchema, name: str) -> dict[str, str | int]:
    """Its deleted entries are erased with it."""
    actor.check(Action.ADMINISTER, INSTALLATION)
    move_to_a_heavy_process()
    site = lock_site(actor, site.slug, exclusive=True)
    check_type_can_go(actor, site, name)
    type_id = site.types[name].id
    entry_ids = list(Entry.objects.filter(content_type=type_id).values_list("id", flat=True))
    purge_entries(entry_ids)
    purge_operations(ChangeOperation.objects.filter(change_set__site=site.id, type_name=name))
    purge(Event._base_manager.filter(site=site.id, type_id=type_id))
    purge(ContentType.objects.filter(id=type_id))
    delivery = {key: each for key, each in site.delivery.items() if key != name}
    embed = {key: each for key, each in site.embed.items() if key != name}
    Site.objects.filter(id=site.id).update(delivery=delivery, embed=embed, stamp=new_id())
    removed: dict[str, str | int] = {"removed": name, "entries": len(entry_ids)}
    record_events(NewEvent(TYPE_REMOVED, actor.author, site.id, details=removed))
    if entry_ids:
        leave_no_trace(set())
    return removed


def check_site_can_go(actor: Actor, site: SiteSchema) -> None:
    actor.check(Action.ADMINISTER, INSTALLATION)
    _refuse_while_named(site.slug, (each for holders in NAME_HOLDERS for each in holders(site.slug, None)))


@transaction.atomic
def remove_site(actor: Actor, site: SiteSchema, typed: str) -> dict[str, str | int]:
    """`typed` must be its slug or its name."""
    actor.check(Action.ADMINISTER, INSTALLATION)
    move_to_a_heavy_process()
    site = lock_site(actor, site.slug, exclusive=True)
    check_site_can_go(actor, site)
    check_typed_name(typed, site.slug, site.name)
    entries = Entry.objects.filter(site=site.id)
    removed: dict[str, str | int] = {"removed": site.slug, "entries": entries.count()}
    files = files_named_by(Version.objects.filter(entry__site=site.id))
    erase_derived_data(entries)
    for table in stored_texts():
        if table.removed_with_site:
            purge(table.model._base_manager.filter(table.removed_with_site(site.slug)))
    purge(Site.objects.filter(id=site.id))
    record_events(NewEvent(SITE_REMOVED, actor.author, details=removed))
    leave_no_trace(files)
    return removed


def check_typed_name(typed: str, *names: str) -> None:
    if typed.strip() not in names:
        raise Invalid.at("confirm", f"Type {quoted(names[0])} to confirm. Nothing was removed.")


def _refuse_while_named(name: str, holders: Iterable[str]) -> None:
    if found := list(holders):
        raise EntryInUse(f"{quoted(name)} is still named by {', '.join(found)}. Change or remove that first.")


def _naming_type(site: SiteSchema, name: str) -> Iterator[str]:
    for other in site.types.values():
        links = [leaf for field in other.fields for leaf in field.walk() if leaf.kind.is_link]
        if other.name != name and any(name in leaf.kind.targets(leaf.options) for leaf in links):
            yield f"a field of {quoted(other.name)}"
    yield from (
        f"the approval rule {quoted(rule.name)}" for rule in site.approval_rules if name in rule.types
    )
    yield from (
        f"the check {quoted(each.name)}" for each in Check.objects.filter(site=site.id) if name in each.types
    )
    yield from (
        f"the role {quoted(each.label)}"
        for each in CustomRole.objects.filter(site=site.id)
        if name in each.types
    )
    waiting = ChangeSet.objects.filter(site=site.id, status__in=UNFINISHED, operations__type_name=name)
    yield from (f"the change set {quoted(each.title)}" for each in waiting.distinct())
    yield from (each for holders in NAME_HOLDERS for each in holders(site.slug, name))
