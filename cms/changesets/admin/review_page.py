"""The review page. Every move from it carries the digest that the reviewer first saw."""

from typing import Any
from urllib.parse import urlencode

import orjson
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from cms.admin.decorators import page
from cms.admin.entry_titles import reviewed_titles
from cms.changesets.admin.approval_card import ApprovalCard
from cms.changesets.admin.conflict_choices import conflict_choices
from cms.changesets.admin.diff_layout import DiffLayout
from cms.changesets.admin.diff_pages import DiffPages
from cms.changesets.admin.look_here_first import entries_named, note_sections
from cms.changesets.admin.review_buttons import handle_button
from cms.changesets.admin.review_cache import get_diff_layout
from cms.changesets.admin.rule_review import RuleReview
from cms.changesets.admin.schedule_notices import schedule_context
from cms.changesets.queries import ChangeSetReader
from cms.changesets.visibility import visible_change_sets
from cms.core.actor import Actor
from cms.core.errors import Denied, NotFound, Problem, StaleDigest
from cms.core.events import EVENT_PHRASES
from cms.core.ids import ids_in
from cms.core.models import Event
from cms.entries.reading.event_lists import readable_events
from cms.media.admin.changed_files import changed_files
from cms.permissions.resources import Action
from cms.schema.site_schema import get_site
from cms.wording import counted

_MOST_LISTED, _MOST_OVERRIDDEN = 100, 5
_NO_DIGEST = "changed"


@page("sites/<slug:site>/change-sets/<id>/", "change-set")
def review_page(request: HttpRequest, actor: Actor, site: str, id: str) -> HttpResponse:
    problem = None
    if request.method == "POST":
        try:
            shown, news = handle_button(actor, get_site(actor, site), id, request.POST)
        except (Denied, NotFound):
            raise
        except Problem as failed:
            problem = failed
        else:
            messages.success(request, news)
            return redirect(reverse("admin:change-set", args=[site, shown]) + _place_after(request))
    layout = get_diff_layout(actor, get_site(actor, site), id, use_cache=request.method == "GET")
    review = layout.review
    seen = request.POST.get("digest") or request.GET.get("seen")
    if not seen or isinstance(problem, StaleDigest):
        seen = review.digest
    # Links to further pages carry it, so that a change between two pages is noticed too.
    query = request.GET.copy()
    query["seen"] = seen
    request.GET = query  # type: ignore[assignment]
    context = _context(request, layout) | {
        "problem": problem,
        "typed": request.POST,
        "has_changed": seen != review.digest and review.is_unfinished,
        # A page that shows one state must not approve another, even if the set goes back to that.
        "seen": seen if seen == review.digest else _NO_DIGEST,
        "here": f"{request.path}?{urlencode(_place(request))}".rstrip("?"),
    }
    return render(request, "changesets/review.html", context, status=problem.status if problem else 200)


def _place(request: HttpRequest) -> dict[str, str]:
    return {key: request.GET[key] for key in ("sort", "page", "cards") if key in request.GET}


def _place_after(request: HttpRequest) -> str:
    """A reviewer who drops or comments goes on reading where they were."""
    if "drop" in request.POST or "operation" in request.POST:
        kept = _place(request)
    elif request.POST.get("do") in ("comment", "submit"):
        # These check no digest, so the next page has to.
        kept = _place(request) | {"seen": request.POST.get("digest", "")}
    else:
        kept = {}
    return f"?{urlencode(kept)}" if kept else ""


def _context(request: HttpRequest, layout: DiffLayout) -> dict[str, Any]:
    review, change_set = layout.review, layout.review.change_set
    rule_review = RuleReview(layout)
    pages = DiffPages(layout, request.GET, rule_review.unexplained)
    rows, cards, sections = pages.rows, pages.cards, note_sections(review.notes, pages.address)
    conflicts, timeline = conflict_choices(review, {card.entry for card in cards}), _timeline(review)
    citing = layout.citing_pages
    findings = sorted(review.checks.findings, key=lambda each: each.severity != "block")
    kept = review.kept
    listed = {"citing": list(citing.items())[:_MOST_LISTED], "kept": kept[:_MOST_LISTED]}
    parts = [part for card in cards for part in (*card.live_parts, *card.draft_parts)]
    shown = [*cards, *(row.item for row in rows)]
    named = [
        [(row.before, row.after) for row in rows],
        [(part.before, part.after) for part in parts],
        [(part.base, part.theirs) for of in conflicts.values() for each in of for part in each["parts"]],
        [note.message for item in shown for note, _ in item.notes],
        [(step["overridden"], step["resolved"]) for step in timeline],
        [each.document() for each in findings[:_MOST_LISTED]],
        [card.diff.problem.detail for card in cards if card.diff.problem],
        listed,
        [rule.sentence for rule in review.rules.values()],
    ]
    ids = {*ids_in(orjson.dumps(named).decode()), *entries_named(sections)}
    titles = reviewed_titles(review.actor, review.site, ids - layout.entries.keys())
    titles |= {key: layout.entries[key].title for key in ids & layout.entries.keys()}
    return listed | {
        "site": review.site,
        "review": review,
        "change_set": change_set,
        "moves": {move.replace("-", "_"): True for move in review.moves},
        "warnings": review.warnings,
        "approvals": ApprovalCard(review),
        "layout": layout,
        "blocking": [each for each in findings if each.severity == "block"],
        "sections": sections,
        "only_note": pages.only_note,
        "only_unexplained": pages.only_unexplained,
        **rule_review.context(pages.address),
        "conflicts": conflicts,
        "files": changed_files(review.actor, review.site, {card.entry: card.stored for card in cards}),
        "rows": rows,
        "cards": cards,
        "titles": titles,
        "more": {"citing": len(citing) - _MOST_LISTED, "kept": len(kept) - _MOST_LISTED},
        "moved": Paginator(review.moved_paths, _MOST_LISTED).get_page(request.GET.get("addresses")),
        "moved_heading": f"{counted(len(review.moved_paths), 'address', 'addresses')} would change",
        "timeline": timeline,
        "preview_address": _preview_address(review),
        **schedule_context(review),
        "reverted_by": visible_change_sets(review.actor, review.site)
        .filter(reversal__reverts=change_set)
        .order_by("-id")
        .first(),
    }


def _preview_address(review: ChangeSetReader) -> str | None:
    """Where single pages of the set can be seen on the website, if they can."""
    site = review.site
    if (
        site.presentation.preview_url
        and review.is_unfinished
        and review.actor.can(Action.PREVIEW, site.resource)
    ):
        return reverse("admin:preview-change-set", args=[site.slug, review.change_set.id])
    return None


def _timeline(review: ChangeSetReader) -> list[dict[str, Any]]:
    sees_all = review.actor.can(Action.REVIEW, review.site.resource)
    events = readable_events(review.actor, review.site) if sees_all else Event.objects.exclude(owner_id=None)
    events = events.filter(change_set_id=review.change_set.id, type_id=None)
    newest = list(events.order_by("-id")[:_MOST_LISTED])[::-1]
    for event in () if sees_all else newest:
        # An override's reason and findings may quote anything.
        event.details = {"comment": event.details.get("comment")}
    comments = dict(review.change_set.comments.order_by("-id").values_list("id", "text")[:_MOST_LISTED])
    return [
        {
            "event": event,
            "phrase": EVENT_PHRASES.get(event.name, event.name),
            "text": comments.get(event.details.get("comment")) or event.details.get("override"),
            "overridden": event.details.get("overridden", [])[:_MOST_OVERRIDDEN],
            "more_overridden": event.details.get("overridden_count", 0) - _MOST_OVERRIDDEN,
            "resolved": event.details.get("resolved"),
        }
        for event in newest
    ]
