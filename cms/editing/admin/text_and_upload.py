"""What the formatted editor asks for: a text's blocks, and uploads from inside the form."""

from dataclasses import asdict

from django.http import HttpRequest, JsonResponse

from cms.admin.decorators import action
from cms.core.actor import Actor, Operation
from cms.core.errors import Invalid
from cms.editing.entry_cards import cards_of
from cms.editing.formatted_text import open_text
from cms.media.actions import NewAsset, upload_assets
from cms.permissions.resources import Resource
from cms.schema.kinds import FIELD_KINDS
from cms.schema.kinds.links import ASSET_TYPE
from cms.schema.site_schema import get_site


@action("sites/<slug:site>/text-blocks/", "text-blocks")
def text_blocks(request: HttpRequest, actor: Actor, site: str) -> JsonResponse:
    schema = get_site(actor, site)
    kind = FIELD_KINDS.get(request.POST.get("kind", ""))
    if kind is None or not kind.editor_script:
        raise Invalid.at("kind", "The formatted editor cannot open this kind of field.")
    locale = request.POST.get("locale") or schema.default_locale
    return JsonResponse(open_text(actor, schema, request.POST.get("text", ""), kind, locale))


@action("sites/<slug:site>/pick/upload/", "pick-upload")
def upload(request: HttpRequest, actor: Actor, site: str) -> JsonResponse:
    schema = get_site(actor, site)
    actor.check(Operation.CREATE, Resource(site, ASSET_TYPE))
    if not (files := request.FILES.getlist("file")):
        raise Invalid.at("file", "Choose a file to upload.")
    (written,) = upload_assets(actor, schema, [NewAsset(files[0].name or "", files[0])])
    return JsonResponse(asdict(cards_of(actor, schema, [written.entry])[written.entry]))
