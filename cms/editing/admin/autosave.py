"""What an open entry form tells the server: what is typed in it, and that it is still open."""

from typing import Any, cast

from django.http import HttpRequest, JsonResponse
from django.template.loader import render_to_string

from cms.admin.decorators import action
from cms.core.actor import Actor, Operation, Person
from cms.editing.presence import mark_absent, mark_present
from cms.editing.working_copies import WorkingCopies
from cms.entries.reading.snapshots import Snapshot, find_entry
from cms.schema.definition import Definition
from cms.schema.site_schema import get_content_type, get_site


def copies_of(actor: Actor, content_type: Definition, entry: Snapshot | None = None) -> WorkingCopies:
    # Only people sign in to the admin.
    return WorkingCopies(cast(Person, actor), content_type, entry)


@action("sites/<slug:site>/content/<type>/new/autosave/", "autosave-new-entry")
def autosave_new_entry(request: HttpRequest, actor: Actor, site: str, type: str) -> JsonResponse:
    content_type = get_content_type(actor, get_site(actor, site), type, Operation.CREATE)
    return JsonResponse(_answer(request, copies_of(actor, content_type)))


@action("sites/<slug:site>/entries/<id>/autosave/", "autosave-entry")
def autosave_entry(request: HttpRequest, actor: Actor, site: str, id: str) -> JsonResponse:
    entry = find_entry(actor, get_site(actor, site), id)
    actor.check_write(entry.content_type, Operation.UPDATE)
    copies = copies_of(actor, entry.content_type, entry)
    answer = _answer(request, copies)
    if request.POST.get("do") in ("open", "stay"):
        answer["others"] = mark_present(copies.person, entry)
    elif request.POST.get("do") == "leave":
        mark_absent(copies.person, entry)
    return JsonResponse(answer)


def _answer(request: HttpRequest, copies: WorkingCopies) -> dict[str, Any]:
    match request.POST.get("do"):
        case "keep":
            copies.keep(request.POST)
        case "discard":
            copies.discard(request.POST.get("working_copy", ""))
        case "open":
            shown = request.POST.get("resumed"), request.POST.get("working_copy")
            offers = [
                (each, copies.fields_in(each)) for each in copies.newest_first() if each.key not in shown
            ]
            return {"offers": render_to_string("editing/form/working_copies.html", {"offers": offers})}
    return {}
