import base64
from io import BytesIO
from typing import Any

from pydantic import Field

from agents.policy.surface import Need
from agents.tools.tool import Context, writes
from agents.tools.write_entries import MessageArguments
from cms.core.actor import Operation
from cms.core.errors import Invalid
from cms.core.idempotency import Deed
from cms.media.actions import NewAsset, upload_deed
from cms.schema.kinds.links import ASSET_TYPE


class UploadAssetArguments(MessageArguments):
    filename: str
    content_base64: str
    data: dict[str, Any] = Field(default_factory=dict, description="Such as `title`, `alt` and `caption`.")


@writes(Need(("create",), type=ASSET_TYPE), on_type=Operation.CREATE, destructive=False, idempotent=False)
def upload_asset(context: Context, given: UploadAssetArguments) -> Deed[Any]:
    """Store a file of up to 14 MB as a draft entry of the type `asset`. Text embeds it as `asset:ID`."""
    try:
        content = base64.b64decode("".join(given.content_base64.split()), validate=True)
    except ValueError:
        raise Invalid.at(
            "content_base64", "Expected standard, padded base64, with no `data:` prefix."
        ) from None
    asset = NewAsset(given.filename, BytesIO(content), given.data, message=given.message)
    return upload_deed(context.actor, context.site, asset, dry_run=given.dry_run)
