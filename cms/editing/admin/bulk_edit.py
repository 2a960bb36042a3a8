"""Editing the ticked entries, or all that match a list's filters."""

from collections import Counter
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse

from cms.admin.decorators import page
from cms.admin.entry_titles import titles_of
from cms.core.actor import Actor, Operation
from cms.core.errors import Invalid, Problem
from cms.core.ids import ids_in
from cms.core.paging import Paging
from cms.editing.add_to_change_set import add_to_change_set, change_sets_to_add_to
from cms.editing.bulk_edit.change_form import ChangeForm, editable_slots
from cms.editing.bulk_edit.preview import RulePreview, words_of
from cms.editing.entry_cards import cards_of
from cms.editing.listing.filters import active_filters, filters_in
from cms.entries.actions import write_entries
from cms.entries.reading.conditions import FieldInLocale
from cms.entries.reading.lists import list_entries
from cms.schema.site_schema import get_content_type, get_site
from cms.wording import counted

_CHANGES_OFFERED = 20


@page("sites/<slug:site>/content/<type>/edit/", "bulk-edit")
def bulk_edit(request: HttpRequest, actor: Actor, site: str, type: str) -> HttpResponse:
    schema = get_site(actor, site)
    content_type = get_content_type(actor, schema, type, Operation.UPDATE)
    seen, posted = content_type.seen_by(actor), request.POST
    ticked = posted.getlist("entry")
    filters = {"id__in": ticked} if ticked else filters_in(request.GET)
    filters.pop("sort", None)
    slots = editable_slots(schema, seen)
    offered = [
        (name, slot.field.label_in(slot.locale))
        for name, slot in slots.items()
        if actor.may_change_field(content_type.resource, *slot.key)
    ]
    changes, step = _change_forms(posted, slots), posted.get("do")
    back = f"{reverse('admin:entries', args=[site, type])}?{request.GET.urlencode()}".rstrip("?")
    context: dict[str, Any] = {
        "site": schema,
        "type": seen,
        "back": back,
        "ticked": ticked,
        "count": list_entries(actor, schema, content_type, filters, Paging(limit=1, count=True)).count,
        "chips": active_filters(seen, request.GET, cards_of(actor, schema, ids_in(str(filters)))),
        "changes": changes,
        "titles": {},
        "chosen_titles": titles_of(actor, schema, ids_in(posted.urlencode()) if changes else []),
        "offered": offered if len(changes) < _CHANGES_OFFERED else [],
        "change_sets": change_sets_to_add_to(actor, schema),
    }
    if changes and step and all(each.is_valid() for each in changes):
        try:
            rule = _rule(type, filters, changes, posted.get("message", ""))
            preview = RulePreview(actor, schema, rule)
            context |= preview.context()
            if step != "preview" and posted.get("previewed") != preview.fingerprint:
                context["is_stale"] = True
            elif step == "propose":
                return add_to_change_set(request, actor, schema, [rule])
            elif step == "save" and preview.writes and not preview.failures:
                write_entries(actor, schema, preview.writes)
                saved = counted(len(preview.writes), "draft")
                messages.success(request, f"Saved {saved}. What is live stays as it is until you publish.")
                return redirect(back)
        except Problem as problem:
            context |= {"problem": words_of(problem), "status": problem.status}
    return render(request, "editing/bulk_edit.html", context, status=context.get("status", 200))


def _change_forms(posted: QueryDict, slots: dict[str, FieldInLocale]) -> list[ChangeForm]:
    """Each `change` is a form's number and its field. Numbers stay put when another form is removed."""
    pairs = (each.partition(":")[::2] for each in posted.getlist("change")[:_CHANGES_OFFERED])
    names = {
        int(number): name
        for number, name in pairs
        if number.isdecimal() and len(number) < 6 and name in slots
    }
    changes = [
        ChangeForm(posted, number, name, slots)
        for number, name in names.items()
        if str(number) != posted.get("remove")
    ]
    if "do" not in posted:
        for each in changes:
            # Nothing is found wanting before the editor asks for a preview.
            each.errors.clear()
    if (added := posted.get("add", "")) in slots:
        changes.append(ChangeForm(None, max(names, default=0) + 1, added, slots))
    return changes


def _rule(type_name: str, filters: dict[str, Any], changes: list[ChangeForm], message: str) -> dict[str, Any]:
    rule = {"op": "update_where", "type": type_name, "filter": filters, "set": {}, "data": {}, "edits": []}
    uses = Counter(each.name for each in changes)
    for each in changes:
        if uses[each.name] > 1 and each.cleaned_data["how"] not in ("replace", "append", "remove"):
            raise Invalid.at("", f"{each.label} is changed twice. Remove one of the two.")
        each.add_to(rule)
    return rule | {"message": message}
