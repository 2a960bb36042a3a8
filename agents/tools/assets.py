import base64
from io import BytesIO
from typing import IO, Any

from pydantic import Field

from agents.policy.surface import Need
from agents.tools.tool import Context, reject_arguments_with, writes
from agents.tools.write_entries import MessageArguments
from cms.core.actor import Operation
from cms.core.errors import Invalid
from cms.core.idempotency import Deed
from cms.media.actions import NewAsset, upload_deed
from cms.media.fetching import fetch_upload
from cms.schema.kinds.links import ASSET_TYPE


class UploadAssetArguments(MessageArguments):
    filename: str | None = None
    content_base64: str | None = None
    url: str | None = Field(None, description="Instead: fetch it, from one of your `upload_hosts`.")
    data: dict[str, Any] = Field(default_factory=dict, description="Such as `title`, `alt` and `caption`.")


@writes(
    Need(("create",), type=ASSET_TYPE),
    on_type=Operation.CREATE,
    destructive=False,
    idempotent=False,
    open_world=True,
)
def upload_asset(context: Context, given: UploadAssetArguments) -> Deed[Any]:
    """Store a file of up to 14 MB as a draft entry of the type `asset`. Text embeds it as `asset:ID`."""
    if given.url is None:
        filename, content = _sent_file(given)
    else:
        reject_arguments_with(given, "`url`", "content_base64")
        filename, content = context.until_done.enter_context(
            fetch_upload(context.actor, context.site, given.url)
        )
    asset = NewAsset(given.filename or filename, content, given.data, message=given.message)
    return upload_deed(context.actor, context.site, asset, dry_run=given.dry_run)


def _sent_file(given: UploadAssetArguments) -> tuple[str, IO[bytes]]:
    if given.filename is None or given.content_base64 is None:
        missing = "filename" if given.filename is None else "content_base64"
        raise Invalid.at(missing, "This is required, unless you send a `url`.")
    try:
        content = base64.b64decode("".join(given.content_base64.split()), validate=True)
    except ValueError:
        raise Invalid.at(
            "content_base64", "Expected standard, padded base64, with no `data:` prefix."
        ) from None
    return given.filename, BytesIO(content)
