"""Previews of text, and uploads from inside the form."""

from dataclasses import asdict

from django.http import HttpRequest, JsonResponse

from cms.admin.decorators import action
from cms.core.actor import Actor, Operation
from cms.core.errors import Invalid
from cms.editing.entry_cards import cards_of
from cms.editing.text_preview import render_preview
from cms.media.actions import NewAsset, upload_assets
from cms.permissions.resources import Resource
from cms.schema.kinds import FIELD_KINDS
from cms.schema.kinds.links import ASSET_TYPE
from cms.schema.kinds.texts import MarkdownKind
from cms.schema.site_schema import get_site


@action("sites/<slug:site>/preview-text/", "preview-text")
def preview_text(request: HttpRequest, actor: Actor, site: str) -> JsonResponse:
    schema = get_site(actor, site)
    kind = FIELD_KINDS.get(request.POST.get("kind", MarkdownKind.name))
    if kind is None or not kind.is_prose:
        raise Invalid.at("kind", "Only text can be previewed.")
    locale = request.POST.get("locale") or schema.default_locale
    return JsonResponse(render_preview(actor, schema, request.POST.get("text", ""), kind, locale))


@action("sites/<slug:site>/pick/upload/", "pick-upload")
def upload(request: HttpRequest, actor: Actor, site: str) -> JsonResponse:
    schema = get_site(actor, site)
    actor.check(Operation.CREATE, Resource(site, ASSET_TYPE))
    if not (files := request.FILES.getlist("file")):
        raise Invalid.at("file", "Choose a file to upload.")
    (written,) = upload_assets(actor, schema, [NewAsset(files[0].name or "", files[0])])
    return JsonResponse(asdict(cards_of(actor, schema, [written.entry])[written.entry]))
