"""The bytes of every version of every asset, named in the zip by their hash."""

import hashlib
import shutil
import zipfile
from tempfile import TemporaryFile
from typing import cast

from cms.core import limits
from cms.core.errors import Invalid, NotFound
from cms.entries.models import Version
from cms.media import storage
from cms.schema.kinds.links import ASSET_TYPE
from cms.schema.site_schema import SiteSchema


def _hashes(site: SiteSchema) -> list[str]:
    asset = site.types[ASSET_TYPE]
    versions = Version.objects.filter(entry__content_type=asset.id).values_list("data", flat=True)
    return sorted({data.get(asset.by_name["sha256"].id) for data in versions.iterator()} - {None})


def write_files(site: SiteSchema, archive: zipfile.ZipFile) -> list[str]:
    """Returns the hashes of files that are missing from storage. One lost file must not stop the whole export."""
    missing = []
    for sha256 in _hashes(site):
        try:
            # Not compressed: nearly all of them are already.
            with (
                storage.open_stored(storage.original_name(sha256)) as stored,
                archive.open(zipfile.ZipInfo(f"files/{sha256}"), "w") as member,
            ):
                shutil.copyfileobj(stored, member)
        except NotFound:
            missing.append(sha256)
    return missing


def restore_files(site: SiteSchema, archive: zipfile.ZipFile, missing: list[str], *, dry_run: bool) -> None:
    """Checks every file before it stores any, since a rollback does not undo file storage."""
    members = {
        sha256: archive.getinfo(f"files/{sha256}") for sha256 in _hashes(site) if sha256 not in missing
    }
    for sha256, member in members.items():
        with cast(zipfile.ZipExtFile, archive.open(member)) as file:
            if (
                member.file_size > limits.UPLOAD_BYTES
                or hashlib.file_digest(file, "sha256").hexdigest() != sha256
            ):
                raise Invalid.at(member.filename, "The export is damaged: these bytes do not have that hash.")
    for sha256, member in () if dry_run else members.items():
        with archive.open(member) as file, TemporaryFile() as copy:
            shutil.copyfileobj(file, copy)
            storage.save_once(storage.original_name(sha256), copy)
