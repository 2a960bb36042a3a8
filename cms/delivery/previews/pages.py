"""The pages at which a preview is worth looking, as far as an actor may know them."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from cms.core.actor import Actor
from cms.core.batches import batched
from cms.delivery.previews.overlay import Overlay
from cms.entries.models import LIVE, Link
from cms.entries.reading.places import path_in, readable_places
from cms.entries.reading.serializing import entry_title
from cms.entries.reading.snapshots import load_snapshots
from cms.schema.facts import LINKED
from cms.schema.preview_url import fill_preview_url
from cms.schema.site_schema import SiteSchema

_PAGES_AT_A_TIME = 200


@dataclass(frozen=True)
class PreviewedPage:
    id: str
    title: str
    why: str
    # By locale, with the fallback's path where it has none.
    paths: dict[str, str]
    # The first in which it changes.
    locale: str

    def url(self, site: SiteSchema, token: str, locale: str | None = None) -> str:
        locale = locale if locale and locale in self.paths else self.locale
        return fill_preview_url(site.presentation.preview_url, self.paths[locale], token, locale)


def changed_pages(
    actor: Actor, site: SiteSchema, overlay: Overlay, first: str = ""
) -> Iterator[PreviewedPage]:
    """Those that are changed, then those that move, then those that show what is changed. `first` leads."""
    site = overlay.site or site
    reasons = {key: "New" if each.before is None else "Changed" for key, each in overlay.changes.items()}
    reasons |= dict.fromkeys(sorted(overlay.moving), "Moves")
    users = _users(actor, site, overlay)
    for key, _, why in users:
        reasons.setdefault(key, why)
    # An entry with no page of its own is seen on those that use it.
    leading = [first, *(key for key, target, _ in users if target == first)]
    ids = dict.fromkeys([*(key for key in leading if key in reasons), *reasons])
    for some in batched(ids, _PAGES_AT_A_TIME):
        yield from _pages(actor, site, overlay, {key: reasons[key] for key in some})


def page_of(actor: Actor, site: SiteSchema, overlay: Overlay, entry_id: str) -> PreviewedPage | None:
    return next(iter(_pages(actor, site, overlay, {entry_id: "Changed"})), None)


def page_that_uses(actor: Actor, site: SiteSchema, overlay: Overlay, entry_id: str) -> PreviewedPage | None:
    """For an entry that has no page of its own."""
    users = {key: "" for key, _, _ in _uses(actor, site, [entry_id])[:_PAGES_AT_A_TIME]}
    return next(iter(_pages(actor, site, overlay, users)), None)


def _users(actor: Actor, site: SiteSchema, overlay: Overlay) -> list[tuple[str, str, str]]:
    """Each live page that shows a changed entry or fact, with that entry and the reason."""
    found = []
    for key, target, cited in _uses(actor, site, list(overlay.changes)):
        change = overlay.changes[target]
        if not cited:
            found.append((key, target, "Uses what changes"))
        elif (change.before or {}).get(cited) != (change.after or {}).get(cited):
            found.append((key, target, "Cites a changed fact"))
    return found


def _uses(actor: Actor, site: SiteSchema, targets: Collection[str]) -> QuerySet[Any, tuple[str, str, str]]:
    """The live page, the target and the cited field, if any. A link or a parent shows nothing of its target."""
    paged = [each for each in site.types.values() if each.path and each.name in site.delivered_types]
    parents = [each.parent_field.id for each in paged if each.parent_field]
    links = Link.objects.filter(target__id__in_list=targets, content_type__in=[each.id for each in paged])
    shown = links.exclude(field__in=parents).exclude(target_field=LINKED).readable_in(LIVE, actor, site)
    return shown.order_by("entry_id", "-target_field").values_list("entry_id", "target_id", "target_field")


def _pages(actor: Actor, site: SiteSchema, overlay: Overlay, reasons: dict[str, str]) -> list[PreviewedPage]:
    with overlay.shown():
        entries = load_snapshots(actor, site, reasons, LIVE)
        types = {
            key: each.content_type
            for key, each in entries.items()
            if each.content_type.name in site.delivered_types
        }
        places = readable_places(actor, site, types, LIVE)
    pages = []
    for key in (key for key in reasons if key in places and places[key].paths):
        paths = {
            each: path for each in site.locales if (path := path_in(site, places[key], each, fallback=True))
        }
        title = entry_title(actor, site, types[key], entries[key].data) or types[key].label
        own = [each for each in site.locales if each in places[key].paths]
        pages.append(
            PreviewedPage(key, title, reasons[key], paths, _changed_locale(actor, overlay, key, own))
        )
    return pages


def _changed_locale(actor: Actor, overlay: Overlay, entry_id: str, locales: Collection[str]) -> str:
    changed = set(overlay.moving.get(entry_id, ()))
    if change := overlay.changes.get(entry_id):
        for field in (each for each in change.content_type.seen_by(actor).fields if each.localized):
            was, now = ((data or {}).get(field.id) or {} for data in (change.before, change.after))
            changed |= {each for each in locales if was.get(each) != now.get(each)}
    return min(locales, key=lambda each: each not in changed)
