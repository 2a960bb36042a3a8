"""Writing a backup."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import orjson
from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from cms.core.errors import Invalid
from cms.core.locks.process_locks import process_lock
from cms.core.restoration import bucket_name
from cms.core.tokens import hash_token
from cms.project.backups import postgresql, sqlite

FORMAT = "remit-backup-1"
DATABASES = {"sqlite": sqlite, "postgresql": postgresql}
MEDIA = "media/"


def create_backup(path: Path) -> dict[str, Any]:
    """Safe while Remit runs. The file appears whole or not at all, and only its owner may read it."""
    if path.exists():
        raise Invalid.at("", f"`{path}` exists already. Choose another name.")
    if not settings.REMIT_HOME.exists() and not (bucket_name() and os.environ.get("REMIT_SECRET_KEY")):
        raise Invalid.at(
            "",
            f"The installation's files and secret are not in `{settings.REMIT_HOME}`, so the backup would lack them. "
            "Set REMIT_HOME.",
        )
    manifest: dict[str, Any] = {"format": FORMAT, "at": timezone.now(), "database": connection.vendor}
    # By these two, `restore --copy` knows the original's settings when it is given them.
    manifest |= {"bucket": bucket_name(), "secret_checksum": hash_token(str(settings.SECRET_KEY))}
    try:
        with (
            TemporaryDirectory(dir=path.parent, prefix=".remit-backup-") as folder,
            open(Path(folder) / "draft", "wb") as draft,
        ):
            os.fchmod(draft.fileno(), 0o600)
            with ZipFile(draft, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                with process_lock("migrate"):
                    manifest["migrations"] = sorted(MigrationLoader(connection).applied_migrations)
                    manifest |= DATABASES[connection.vendor].dump(archive)
                # A file is stored before the row that names it, so all that the snapshot names are there now.
                manifest["files"] = sum(_add_file(archive, name) for name in stored_files(""))
                if not os.environ.get("REMIT_SECRET_KEY"):
                    archive.writestr("secret", str(settings.SECRET_KEY))
                archive.writestr("manifest.json", orjson.dumps(manifest))
            draft.flush()
            os.fsync(draft.fileno())
            os.rename(draft.name, path)
    except OSError as error:
        raise Invalid.at("", f"Cannot write `{path}`: {error.strerror or error}.") from None
    return summary(path, manifest)


def summary(path: Path, manifest: dict[str, Any]) -> dict[str, Any]:
    return {"path": str(path), "bytes": path.stat().st_size} | {
        key: manifest[key] for key in ("at", "database", "files")
    }


def stored_files(folder: str) -> Iterator[str]:
    try:
        folders, files = default_storage.listdir(folder)
    except FileNotFoundError:
        return
    yield from (folder + name for name in files)
    for name in folders:
        yield from stored_files(f"{folder}{name}/")


def _add_file(archive: ZipFile, name: str) -> bool:
    try:
        source = default_storage.open(name)
    except FileNotFoundError:
        return False  # An upload's temporary file, since moved.
    # Stored as it is: most media are compressed already.
    with source, archive.open(ZipInfo(MEDIA + name), "w", force_zip64=True) as target:
        shutil.copyfileobj(source, target)
    return True
