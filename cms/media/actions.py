"""Uploading. An importer that builds its own writes uses `inspect_upload`, `Upload.data` and `Upload.save` directly."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import IO, Any

from django.db import transaction

from cms.core.actor import Actor, Cap, Operation
from cms.core.errors import Invalid
from cms.core.idempotency import Deed
from cms.entries.actions import write_entries
from cms.entries.deeds import Receipt, entry_deed
from cms.entries.reading.snapshots import Snapshot
from cms.entries.writes import Create, Update, WriteResult, WriteTarget
from cms.media.filenames import clean_filename
from cms.media.files import check_is_asset
from cms.media.uploads import Upload, inspect_upload
from cms.schema.asset_type import MEASURED_FIELDS
from cms.schema.kinds.links import ASSET_TYPE
from cms.schema.site_schema import SiteSchema, get_content_type
from cms.wording import quoted


@dataclass(frozen=True)
class NewAsset:
    filename: str
    # Seekable. None makes an asset that has no bytes yet.
    content: IO[bytes] | None
    # Other fields, such as `alt` and `source_url`.
    data: Mapping[str, Any] = field(default_factory=dict)
    id: str | None = None
    target: WriteTarget = "draft"
    message: str = ""


def upload_assets(actor: Actor, site: SiteSchema, assets: Sequence[NewAsset]) -> list[WriteResult]:
    """All or none, in one batch."""
    get_content_type(actor, site, ASSET_TYPE, Operation.CREATE)
    uploads = [None if each.content is None else inspect_upload(each.content) for each in assets]
    writes = [_create_write(each, upload) for each, upload in zip(assets, uploads, strict=True)]
    with transaction.atomic():
        written = write_entries(actor, site, writes)
        _store_files(actor, [each for each in uploads if each], dry_run=False)
    return written


def replace_file(actor: Actor, site: SiteSchema, entry: Snapshot, asset: NewAsset, base_version: int) -> None:
    with transaction.atomic():
        replacement_deed(actor, site, entry, asset, base_version=base_version, dry_run=False).run()


def upload_deed(actor: Actor, site: SiteSchema, asset: NewAsset, *, dry_run: bool) -> Deed[Receipt]:
    """One upload, for REST and MCP. It needs to know of a dry run, since a rollback does not undo file storage."""
    get_content_type(actor, site, ASSET_TYPE, Operation.CREATE)
    upload = None if asset.content is None else inspect_upload(asset.content)
    return _deed(actor, site, _create_write(asset, upload), upload, dry_run)


def replacement_deed(
    actor: Actor,
    site: SiteSchema,
    entry: Snapshot,
    asset: NewAsset,
    *,
    base_version: int | None,
    dry_run: bool,
    if_match: Sequence[str] | None = None,
) -> Deed[Receipt]:
    """Gives an asset's draft other bytes, or its first. Live keeps the old file until that is published."""
    actor.check_write(entry.content_type, Operation.UPDATE)
    check_is_asset(entry)
    upload = None if asset.content is None else inspect_upload(asset.content)
    write = Update(entry.id, base_version, _data(asset, upload), "set", message=asset.message, measured=True)
    return _deed(actor, site, write, upload, dry_run, if_match)


def _create_write(asset: NewAsset, upload: Upload | None) -> Create:
    return Create(ASSET_TYPE, _data(asset, upload), asset.id, asset.target, asset.message, measured=True)


def _data(asset: NewAsset, upload: Upload | None) -> dict[str, Any]:
    for name in MEASURED_FIELDS:
        if name in asset.data:
            raise Invalid.at(f"data.{name}", f"{quoted(name)} is taken from the file. Leave it out.")
    return {"filename": clean_filename(asset.filename), **asset.data, **(upload.data() if upload else {})}


def _deed(
    actor: Actor,
    site: SiteSchema,
    write: Create | Update,
    upload: Upload | None,
    dry_run: bool,
    if_match: Sequence[str] | None = None,
) -> Deed[Receipt]:
    deed = entry_deed(actor, site, write, if_match=if_match)

    def run() -> Receipt:
        receipt = deed.run()
        _store_files(actor, [upload] if upload else [], dry_run=dry_run)
        return receipt

    return replace(deed, run=run)


def _store_files(actor: Actor, uploads: Sequence[Upload], *, dry_run: bool) -> None:
    """Stores the files last, so that a refusal stores nothing.

    A file that is stored already counts against the cap too, or the cap would reveal that it exists.
    """
    if uploads:
        actor.spend(Cap.BYTES, sum(each.size for each in uploads))
    for each in () if dry_run else uploads:
        each.save()
