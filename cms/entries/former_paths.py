"""Recording the addresses that entries had before they came to Remit."""

from collections.abc import Collection, Mapping
from urllib.parse import unquote, urlsplit

from django.db import transaction

from cms.core import limits
from cms.core.actor import Actor
from cms.entries.paths.models import FormerPath, path_hash
from cms.entries.paths.storing import store_former_paths
from cms.entries.readable import no_such_entry
from cms.entries.reading.snapshots import load_snapshots
from cms.entries.writing.page_rules import lock_pages
from cms.permissions.resources import Action
from cms.schema.path_pattern import clean_path
from cms.schema.site_schema import SiteSchema, lock_site


@transaction.atomic
def record_former_paths(
    actor: Actor, site: SiteSchema, addresses: Mapping[str, Collection[str]], locale: str | None = None
) -> int:
    """`addresses` holds paths or whole URLs, by entry id. Returns how many were new.

    A path that already leads somewhere stays so. A query, as in `/?p=7`, is kept as part of the path.
    Visitors are sent on at once, so this is for those who may publish.
    """
    site = lock_site(actor, site.slug)
    lock_pages(site)
    locale = locale or site.default_locale
    site.check_locale(locale)
    entries = load_snapshots(actor, site, addresses)
    paths: dict[str, tuple[str, str, str]] = {}
    for entry_id, sent in addresses.items():
        if entry_id not in entries:
            raise no_such_entry(site, entry_id)
        actor.check(Action.PUBLISH, entries[entry_id].resource)
        for path in filter(None, map(_path_of, sent)):
            paths.setdefault(path_hash(path), (entry_id, locale, path))
    known = FormerPath.objects.filter(site=site.id, locale=locale, path_hash__in_list=paths)
    new = paths.keys() - set(known.values_list("path_hash", flat=True)) if paths else set()
    store_former_paths(site.id, (paths[each] for each in sorted(new)))
    return len(new)


def _path_of(address: str) -> str | None:
    try:
        parts = urlsplit(address.strip())
    except ValueError:
        return None
    path = clean_path(unquote(f"{parts.path}?{parts.query}" if parts.query else parts.path))
    is_path = (parts.path or parts.query) and path.isprintable() and len(path) <= limits.PATH_LENGTH
    return path if is_path else None
