"""Publishing entries, alone or in bulk. Only the versions that a page showed can go live from it."""

from collections.abc import Mapping
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse

from cms.admin.pages import page
from cms.core import limits
from cms.core.actor import Actor
from cms.core.errors import Conflict, Denied, Invalid, Problem, TooLarge, VersionConflict
from cms.core.ids import is_id
from cms.editing.form.posted import number_in
from cms.editing.pending import agent_edits
from cms.editing.proposing import propose
from cms.editing.release import Release
from cms.entries.actions import write_entries
from cms.entries.models import View
from cms.entries.reading.snapshots import Snapshot, find_entry, load_snapshots
from cms.entries.writes import Publish, Written
from cms.schema.site_schema import SiteSchema, open_site
from cms.wording import counted

# A full page of a list, and room for what those entries refer to.
_MOST_ENTRIES = 2 * limits.PAGE_SIZE


def publish_own_work(
    request: HttpRequest, actor: Actor, site: SiteSchema, written: Written, *, saw_it_all: bool
) -> HttpResponse:
    """After the form's Publish: at once if there is nothing that the person should be shown first."""
    entry = find_entry(actor, site, written.entry)
    if saw_it_all and not agent_edits(actor, [entry], load_snapshots(actor, site, [entry.id], View.LIVE)):
        try:
            write_entries(
                actor, site, [Publish(entry.id, written.version, (written.version, written.live_version))]
            )
        except Conflict:
            pass  # The next page says what is in the way.
        else:
            messages.success(request, f"Version {written.version} is live.")
            return redirect("admin:entry", site.slug, entry.id)
    if written.changed:
        messages.info(request, "Your changes are saved as a draft. They are not live yet.")
    return redirect(f"{reverse('admin:publish', args=[site.slug])}?entry={entry.id}")


@page("sites/<slug:site>/publish/", "publish")
def publish(request: HttpRequest, actor: Actor, site: str) -> HttpResponse:
    schema = open_site(actor, site)
    inputs = request.POST if request.method == "POST" else request.GET
    drafts = _chosen(actor, schema, inputs)
    context: dict[str, Any] = {"site": schema, "back": _where_next(schema, drafts)}
    if request.POST.get("do") == "propose":
        waiting = [draft for draft in drafts.values() if draft.status != "live"]
        return propose(
            request, actor, schema, [{"op": "publish", "entry": d.id, "version": d.version} for d in waiting]
        )
    if request.POST.get("do") == "confirm":
        try:
            writes = [_as_shown(draft, inputs) for draft in drafts.values() if f"saw.{draft.id}" in inputs]
            write_entries(actor, schema, writes, override=inputs.get("override", "").strip() or None)
        except Denied:
            raise
        except Problem as problem:
            context["problem"] = problem
            context["is_stale"] = isinstance(problem, VersionConflict)
            drafts = _chosen(actor, schema, inputs)
        else:
            messages.success(request, f"Published {counted(len(writes), 'entry', 'entries')}.")
            return redirect(context["back"])
    context["release"] = Release(actor, schema, list(drafts.values()))
    status = context["problem"].status if "problem" in context else 200
    return render(request, "editing/publish.html", context, status=status)


def _chosen(actor: Actor, site: SiteSchema, inputs: QueryDict) -> dict[str, Snapshot]:
    named = dict.fromkeys(inputs.getlist("entry") + inputs.get("also", "").split())
    ids = [each for each in named if each != inputs.get("without")]
    if not ids:
        raise Invalid.at("", "Tick at least one entry first.")
    if len(ids) > _MOST_ENTRIES:
        raise TooLarge(f"Choose at most {_MOST_ENTRIES} entries, or use a change set.", limit=_MOST_ENTRIES)
    found = load_snapshots(actor, site, [each for each in ids if is_id(each)])
    return {each: found.get(each) or find_entry(actor, site, each) for each in ids}


def _as_shown(draft: Snapshot, inputs: QueryDict) -> Publish:
    version = number_in(inputs, f"saw.{draft.id}")
    live = number_in(inputs, f"saw-live.{draft.id}") if inputs.get(f"saw-live.{draft.id}") else None
    return Publish(draft.id, version, (version, live))


def _where_next(site: SiteSchema, drafts: Mapping[str, Snapshot]) -> str:
    first = next(iter(drafts.values()))
    if len(drafts) == 1:
        return reverse("admin:entry", args=[site.slug, first.id])
    return reverse("admin:entries", args=[site.slug, first.content_type.name])
