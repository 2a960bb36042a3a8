"""Taking entries down, or some of their locales, alone or in bulk."""

from collections.abc import Collection

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from cms.admin.decorators import action
from cms.core.actor import Actor
from cms.core.errors import ChecksFailed, EntryInUse
from cms.editing.entry_context import open_entry
from cms.editing.send_for_review import goes_through_review, send_for_review
from cms.entries.actions import write_entries
from cms.entries.locales import WHOLE_ENTRY, LocaleChoice, is_translated
from cms.entries.reading.snapshots import Snapshot
from cms.entries.writes import Unpublish
from cms.schema.site_schema import SiteSchema
from cms.wording import counted


@action("sites/<slug:site>/entries/<id>/unpublish/", "unpublish-entry")
def unpublish_entry_button(request: HttpRequest, actor: Actor, site: str, id: str) -> HttpResponse:
    schema, entry = open_entry(request, actor, site, id)
    return unpublish(request, actor, schema, [entry], reverse("admin:entry", args=[site, id]))


def unpublish(
    request: HttpRequest, actor: Actor, site: SiteSchema, entries: Collection[Snapshot], back: str
) -> HttpResponse:
    locales = request.POST.getlist("down") if "chose-down" in request.POST else None
    if locales == []:
        messages.error(request, "Tick at least one locale to take down.")
        return redirect(back)
    if locales and set(locales) >= set(site.locales):
        locales = None
    live = [each for each in entries if each.live_version]
    if any(goes_through_review(actor, site, each.content_type) for each in live):
        part = LocaleChoice(locales) if locales else WHOLE_ENTRY
        return send_for_review(request, actor, site, live, "unpublish", part)
    writes = [
        Unpublish(each.id, locales if is_translated(site, each.content_type) else None) for each in entries
    ]
    try:
        written = write_entries(actor, site, writes)
    except EntryInUse as in_use:
        messages.error(
            request, "The entry cannot be unpublished while others use it. Take it out of these first."
        )
        return redirect("admin:entry-where-used", site.slug, in_use.members["entry"])
    except ChecksFailed as failed:
        finding = failed.members["findings"][0]
        said = f"`{finding['entry']}`: {finding['message']}" if finding["entry"] else finding["message"]
        messages.error(request, f"Nothing was taken down. {said}")
        return redirect(back)
    moved = sum(now.live_version != each.live_version for each, now in zip(entries, written, strict=True))
    where = f" in {', '.join(locales)}" if locales else ""
    if len(entries) == 1:
        messages.success(request, f"The entry is no longer live{where}.")
    else:
        messages.success(request, f"Unpublished {counted(moved, 'entry', 'entries')}{where}.")
    return redirect(back)
