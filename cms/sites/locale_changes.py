"""Adding, reordering, renaming and removing a site's locales."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, replace
from itertools import product

from cms.core.actor import Actor
from cms.core.errors import Invalid
from cms.core.ids import new_id
from cms.core.models import Site
from cms.definitions.locale_revisions import localized_field_ids, save_locale_revision
from cms.entries.derived.path_index import move_paths
from cms.entries.derived.registry import follow_locale_chains, rebuild_derived_data, update_empty_fields
from cms.entries.models import Entry
from cms.entries.paths.storing import rename_locales
from cms.schema.definition import Definition
from cms.schema.fallbacks import find_cycle, steps_from
from cms.schema.locale_renaming import LocaleRenaming
from cms.schema.site_schema import SiteSchema, get_site
from cms.sites.locale_approvals import check_locales_under_rules
from cms.sites.locale_losses import LocaleLosses
from cms.wording import listed, quoted


@dataclass(frozen=True)
class LocaleChange:
    before: SiteSchema
    # It has the new locales, and the definitions from before.
    after: SiteSchema
    renaming: LocaleRenaming
    losses: LocaleLosses


# Whatever else is kept by locale. On entering, each reads the site as it was, and refuses or adds to `losses`.
# On leaving, last first, each rewrites its own rows.
LOCALE_HOLDERS: list[Callable[[LocaleChange], AbstractContextManager[None]]] = []


def change_locales(
    actor: Actor,
    site: SiteSchema,
    locales: Sequence[str] | None,
    *,
    rename: Mapping[str, str],
    drop: Collection[str],
    former_defaults: Sequence[str] | None,
    fallbacks: Mapping[str, str] | None,
) -> bool:
    """Returns whether anything changed. The caller holds the site's lock alone."""
    if not (locales or rename or drop) and former_defaults is None and fallbacks is None:
        return False
    locales = tuple(locales or (rename.get(each, each) for each in site.locales if each not in drop))
    _check_request(site, locales, rename, drop)
    removed = [each for each in site.locales if each not in rename and each not in locales]
    renaming = LocaleRenaming({**dict.fromkeys([*removed, *drop]), **rename})
    fallbacks = _renamed_fallbacks(site, renaming) if fallbacks is None else fallbacks
    check_fallbacks(fallbacks, locales)
    former = _former_defaults(site, locales, renaming, former_defaults)
    after = replace(site, locales=locales, fallback_locales=former, fallbacks=fallbacks)
    was = (site.locales, site.fallback_locales, site.fallbacks)
    if not renaming.names and (locales, former, fallbacks) == was:
        return False
    change = LocaleChange(site, after, renaming, LocaleLosses(site, after, renaming))
    with ExitStack() as holders:
        for holder in LOCALE_HOLDERS if renaming.names else ():
            holders.enter_context(holder(change))
        change.losses.count_entries()
        change.losses.check(accepted=drop)
        check_locales_under_rules(site, after, renaming)
        _save(actor, change)
    return True


def _check_request(
    site: SiteSchema, locales: Sequence[str], rename: Mapping[str, str], drop: Collection[str]
) -> None:
    for old, new in rename.items():
        if old not in site.locales:
            message = f"The site has no locale {quoted(old)}. It has: {listed(site.locales)}."
        elif old in drop:
            message = f"{quoted(old)} cannot be both renamed and dropped."
        elif (new in site.locales and new not in drop and new not in rename) or new == old:
            message = f"The site has {quoted(new)} already, and two locales cannot be merged."
        elif list(rename.values()).count(new) > 1:
            message = f"Two locales cannot both become {quoted(new)}."
        elif new not in locales:
            message = f"List {quoted(new)} in `locales`, or leave `locales` out."
        else:
            continue
        raise Invalid.at("rename_locales", message)
    if kept := [each for each in drop if each in locales and each not in rename.values()]:
        raise Invalid.at("drop_locales", f"Take {listed(kept)} out of `locales` too.")
    if not locales:
        raise Invalid.at("drop_locales", "A site needs at least one locale.")
    if len({each.lower() for each in locales}) < len(locales):
        raise Invalid.at("rename_locales", "A locale would be listed twice.")


def check_fallbacks(fallbacks: Mapping[str, str], locales: Sequence[str]) -> None:
    if unknown := sorted({*fallbacks, *fallbacks.values()} - set(locales)):
        raise Invalid.at("fallbacks", f"The site has no locale {listed(unknown)}. It has: {listed(locales)}.")
    if cycle := find_cycle(fallbacks):
        raise Invalid.at("fallbacks", f"Fallbacks cannot go in a circle: {' → '.join(cycle)}.")


def _renamed_fallbacks(site: SiteSchema, renaming: LocaleRenaming) -> dict[str, str]:
    """A chain closes over a locale that leaves it."""
    renamed: dict[str, str] = {}
    for old in site.fallbacks:
        steps = list(steps_from(old, site.locales, site.fallbacks))[1:]
        name, step = renaming.new_name(old), next(filter(None, map(renaming.new_name, steps)), None)
        if name and step and not find_cycle(renamed | {name: step}):
            renamed[name] = step
    return renamed


def _former_defaults(
    site: SiteSchema, locales: Sequence[str], renaming: LocaleRenaming, sent: Sequence[str] | None
) -> tuple[str, ...]:
    """A default that gives way stays a fallback, so that what was delivered still is."""
    if unknown := [each for each in sent or () if each not in locales]:
        raise Invalid.at("fallback_locales", f"The site has no locale {listed(unknown)}.")
    translated = [each.id for each in site.types.values() if any(field.localized for field in each.fields)]
    has_content = Entry.objects.filter(content_type__in=translated).exists()
    former = map(renaming.new_name, site.fallback_chain if has_content else site.fallback_locales)
    return tuple(
        dict.fromkeys(each for each in (former if sent is None else sent) if each and each != locales[0])
    )


def _save(actor: Actor, change: LocaleChange) -> None:
    before, after, renaming = change.before, change.after, change.renaming
    revised = [each for each in before.types.values() if _needs_revision(change, each)]
    for content_type in revised:
        save_locale_revision(before, content_type, renaming, actor.author)
    Site.objects.filter(id=before.id).update(
        locales=list(after.locales),
        fallback_locales=list(after.fallback_locales),
        fallbacks=dict(after.fallbacks),
        stamp=new_id(),
    )
    site = get_site(actor, before.slug)
    added, removed = set(site.locales) - set(before.locales), set(before.locales) - set(site.locales)
    for name, content_type in site.types.items():
        localized = [field.id for field in content_type.fields if field.localized]
        if localized and before.types[name] in revised:
            rebuild_derived_data(site, Entry.objects.filter(content_type=content_type.id), localized)
        else:
            update_empty_fields(content_type, [*product(localized, added)], [*product(localized, removed)])
    if site.locale_chains != before.locale_chains:
        follow_locale_chains(before, site)
    if renaming.names:
        rename_locales(site.id, renaming.names)
    move_paths(actor, site, [each for each in site.types.values() if each.is_placed])


def _needs_revision(change: LocaleChange, content_type: Definition) -> bool:
    if any(change.renaming.names.values()):
        return bool(localized_field_ids(content_type))
    has_default = change.renaming.definition(content_type.stored) != content_type.stored
    return has_default or content_type.id in change.losses.types
