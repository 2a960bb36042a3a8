"""Giving an asset another file, or its first, from its form."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from cms.admin.decorators import action
from cms.core.actor import Actor, Operation
from cms.core.errors import Invalid
from cms.editing.entry_context import open_entry
from cms.editing.form.posted_data import get_version_number
from cms.media.actions import NewAsset, replace_file


@action("sites/<slug:site>/entries/<id>/replace-file/", "replace-file")
def replace(request: HttpRequest, actor: Actor, site: str, id: str) -> HttpResponse:
    schema, entry = open_entry(request, actor, site, id)
    actor.check_write(entry.content_type, Operation.UPDATE)
    if not (files := request.FILES.getlist("file")):
        raise Invalid.at("", "Choose a file to upload.")
    base = get_version_number(request.POST, "base_version")
    replace_file(actor, schema, entry, NewAsset(files[0].name or "", files[0]), base)
    live = " Visitors get it once you publish." if entry.live_version else ""
    messages.success(request, f"The draft has the new file.{live}")
    return redirect("admin:entry", site, entry.id)
