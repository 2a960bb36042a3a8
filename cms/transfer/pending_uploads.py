"""A file between its preview and its import. It waits in storage, since another process may get the next request."""

import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from django.core import signing
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile

from cms.core import limits
from cms.core.actor import Actor
from cms.core.errors import Invalid
from cms.core.scratch_folders import scratch_folder
from cms.media.filenames import clean_filename
from cms.media.storage import list_folder
from cms.media.uploads import upload_too_large
from cms.permissions.resources import Action
from cms.schema.site_schema import SiteSchema

KEEP = timedelta(days=1)
FOLDER = "imports"
_LONGEST_STEM_BYTES = 180


@dataclass(frozen=True)
class PendingUpload:
    stored_as: str
    # The sender's name for it, which tells the format and names the type.
    name: str

    def ticket(self, actor: Actor) -> str:
        return _signer(actor).sign_object([self.stored_as, self.name])

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        with scratch_folder() as folder:
            path = folder / self.name
            with default_storage.open(self.stored_as, "rb") as stored, path.open("wb") as copy:
                shutil.copyfileobj(stored, copy)
            yield path

    def discard(self) -> None:
        default_storage.delete(self.stored_as)


def save_pending_upload(actor: Actor, site: SiteSchema, file: UploadedFile) -> PendingUpload:
    actor.check(Action.IMPORT, site.resource)
    if (file.size or 0) > limits.UPLOAD_BYTES:
        raise upload_too_large()
    sent = Path(clean_filename(file.name or "").lstrip(".") or "file")
    # A file system counts a name's length in bytes.
    name = sent.stem.encode()[:_LONGEST_STEM_BYTES].decode(errors="ignore") + sent.suffix[:16]
    return PendingUpload(
        default_storage.save(f"{FOLDER}/{int(time.time())}-{secrets.token_hex(16)}", file), name
    )


def find_pending_upload(actor: Actor, ticket: str) -> PendingUpload:
    with suppress(signing.BadSignature):
        waiting = PendingUpload(*_signer(actor).unsign_object(ticket))
        if default_storage.exists(waiting.stored_as):
            return waiting
    raise Invalid.at("file", "That upload was imported already, or has expired. Choose the file again.")


def discard_old_uploads() -> None:
    for name in list_folder(FOLDER)[1]:
        made = name.partition("-")[0]
        if made.isdecimal() and int(made) < time.time() - KEEP.total_seconds():
            default_storage.delete(f"{FOLDER}/{name}")


def _signer(actor: Actor) -> signing.Signer:
    return signing.Signer(salt=f"import-upload/{actor.author.id}")
