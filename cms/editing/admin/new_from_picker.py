"""A new entry from a reference picker, without leaving the form."""

from dataclasses import asdict

from django.http import HttpRequest, JsonResponse

from cms.admin.decorators import action
from cms.core.actor import Actor
from cms.core.errors import DuplicateValue
from cms.editing.entry_cards import cards_of
from cms.editing.quick_create import create_from_title
from cms.schema.site_schema import get_site


@action("sites/<slug:site>/content/<type>/from-title/", "new-from-title")
def new_from_title(request: HttpRequest, actor: Actor, site: str, type: str) -> JsonResponse:
    schema = get_site(actor, site)
    try:
        entry = create_from_title(actor, schema, type, request.POST.get("title", ""))
    except DuplicateValue:
        raise DuplicateValue(
            "Another entry has this title or its slug. Choose that, or change the title."
        ) from None
    cards = cards_of(actor, schema, [entry])
    # A narrow role may create what it cannot then read.
    return JsonResponse(asdict(cards[entry]) if cards else {"id": entry, "title": request.POST["title"]})
