import hashlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Annotated, Any, Literal

from django.http import HttpResponse, HttpResponseBase
from django.urls import path
from pydantic import Field
from rest_framework.request import Request

from cms.api.routes import route
from cms.api.views import SiteView
from cms.core import limits
from cms.core.actor import Operation
from cms.core.errors import Invalid, UnsupportedMediaType
from cms.core.shapes import Message, PositiveInt32, Shape, Storable, parse
from cms.core.strict_json import parse_json
from cms.entries.api import BaseEntryView
from cms.entries.shapes import EntryDocument, ViewChoice
from cms.entries.writes import base_number
from cms.media.actions import NewAsset, replacement_deed, upload_deed
from cms.media.fetching import fetch_upload
from cms.media.files import asset_file, chosen_version
from cms.media.responses import file_response
from cms.media.uploads import upload_too_large
from cms.schema.kinds.links import ASSET_TYPE
from cms.schema.site_schema import get_content_type
from cms.wording import quoted

_UPLOAD = {"tool": "upload_asset", "takes": "multipart/form-data", "answer": EntryDocument}
_WORDS = ("title", "alt", "caption", "source_url")
_ROOM_FOR_OTHER_PARTS = 1024 * 1024


class AssetForm(Shape):
    file: Any = Field(None, json_schema_extra={"type": "string", "format": "binary"})
    url: str | None = Field(None, description="In place of `file`: fetch it, from one of the `upload_hosts`.")
    filename: Annotated[str, Storable] | None = Field(None, description="In place of the file's own name.")
    title: str | None = None
    alt: str | None = None
    caption: str | None = None
    source_url: str | None = None
    data: str | None = Field(None, description="A JSON object, for fields that the site has added.")
    message: Message = ""


class ReplacementForm(AssetForm):
    base_version: PositiveInt32 | Literal["latest"]


class FileQuery(Shape):
    size: str | None = Field(None, description="A rendition: `thumb`, `small`, `medium` or `large`.")
    view: ViewChoice = None
    version: PositiveInt32 | None = None


class AssetUploadView(SiteView):
    @route(
        "Upload a file as a new asset",
        name="upload_asset",
        operation=Operation.CREATE,
        body=AssetForm,
        status=201,
        **_UPLOAD,
    )
    def post(self, request: Request, **kwargs: str) -> HttpResponse:
        get_content_type(self.actor, self.site, ASSET_TYPE, Operation.CREATE)
        with _parse_upload(self) as (_, asset, identity):
            deed = upload_deed(self.actor, self.site, asset, dry_run=self.dry_run)
            return self.write(deed, identity=identity)


class EntryFileView(BaseEntryView):
    @route("Read an asset's file", tool="get_entry", query=FileQuery, gives="*/*")
    def get(self, request: Request, **kwargs: str) -> HttpResponseBase:
        query = self.query
        version = chosen_version(self.actor, self.site, self.entry, query.view, query.version)
        file = asset_file(self.actor, self.site, version, query.size)
        return file_response(self.request._request, file, is_counted=True)

    @route(
        "Give an asset another file",
        name="replace_entry_file",
        operation=Operation.UPDATE,
        body=ReplacementForm,
        **_UPLOAD,
    )
    def post(self, request: Request, **kwargs: str) -> HttpResponse:
        with _parse_upload(self) as (form, asset, identity):
            base = base_number(form.base_version)
            deed = replacement_deed(
                self.actor,
                self.site,
                self.entry,
                asset,
                base_version=base,
                dry_run=self.dry_run,
                if_match=self.if_match,
            )
            return self.write(deed, identity=identity)


@contextmanager
def _parse_upload(view: SiteView) -> Iterator[tuple[Any, NewAsset, Any]]:
    """The form, the asset in it, and what tells this request from another."""
    request = view.request._request
    if request.content_type != "multipart/form-data":
        raise UnsupportedMediaType("Send `multipart/form-data` with a part `file`: `curl -F file=@mug.jpg`.")
    length = request.META.get("CONTENT_LENGTH") or ""
    if str(length).isdecimal() and int(length) > limits.UPLOAD_BYTES + _ROOM_FOR_OTHER_PARTS:
        raise upload_too_large()
    with ExitStack() as until_done:
        until_done.callback(request.close)
        parts: list[tuple[str, Any]] = [*request.POST.lists(), *request.FILES.lists()]
        for name, values in parts:
            if len(values) > 1 or (name in request.POST and name in request.FILES):
                raise Invalid.at(name[:200], f"The part {quoted(name)} is given more than once.")
        assert view.route.body is not None
        form: Any = parse(view.route.body, {name: values[0] for name, values in parts}, from_text=True)
        if (form.file is None) == (form.url is None):
            raise Invalid.at("file", "Either this or `url` is required, and not both.")
        if isinstance(form.file, str):
            raise Invalid.at("file", "This part must be a file, with a filename: `curl -F file=@mug.jpg`.")
        data = parse_json(form.data.encode()) if form.data else {}
        if not isinstance(data, dict):
            raise Invalid.at("data", "Expected a JSON object.")
        data |= {name: getattr(form, name) for name in _WORDS if getattr(form, name) is not None}
        filename, content = (
            (form.file.name, form.file)
            if form.url is None
            else until_done.enter_context(fetch_upload(view.actor, view.site, form.url))
        )
        asset = NewAsset(form.filename or filename, content, data, message=form.message)
        is_keyed = "HTTP_IDEMPOTENCY_KEY" in request.META and form.url is None
        digest = hashlib.file_digest(form.file.file, "sha256").hexdigest() if is_keyed else None
        yield form, asset, [digest, asset.filename, request.POST.dict()]


urlpatterns = [
    path("sites/<site>/assets", AssetUploadView.as_view()),
    path("sites/<site>/entries/<id>/file", EntryFileView.as_view()),
]
