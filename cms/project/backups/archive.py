"""Writing a backup, and restoring one."""

import os
import shutil
import zlib
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

import orjson
from django.conf import settings
from django.contrib.auth import get_user_model
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from cms.core.database_setup import connect, prepare_database
from cms.core.errors import Invalid
from cms.core.models import Site
from cms.core.process_locks import process_lock
from cms.project.backups import postgresql, sqlite

FORMAT = "remit-backup-1"
_DATABASES = {"sqlite": sqlite, "postgresql": postgresql}
_MEDIA = "media/"


def create_backup(path: Path) -> dict[str, Any]:
    """Safe while Remit runs. The file appears whole or not at all, and only its owner may read it."""
    if path.exists():
        raise Invalid.at("", f"`{path}` exists already. Choose another name.")
    manifest: dict[str, Any] = {"format": FORMAT, "at": timezone.now(), "database": connection.vendor}
    try:
        with (
            TemporaryDirectory(dir=path.parent, prefix=".remit-backup-") as folder,
            open(Path(folder) / "draft", "wb") as draft,
        ):
            os.fchmod(draft.fileno(), 0o600)
            with ZipFile(draft, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                with process_lock("migrate"):
                    manifest["migrations"] = sorted(MigrationLoader(connection).applied_migrations)
                    manifest |= _DATABASES[connection.vendor].dump(archive)
                # A file is stored before the row that names it, so all that the snapshot names are there now.
                manifest["files"] = sum(_add_file(archive, name) for name in _stored_files(""))
                if not os.environ.get("REMIT_SECRET_KEY"):
                    archive.writestr("secret", str(settings.SECRET_KEY))
                archive.writestr("manifest.json", orjson.dumps(manifest))
            draft.flush()
            os.fsync(draft.fileno())
            os.rename(draft.name, path)
    except OSError as error:
        raise Invalid.at("", f"Cannot write `{path}`: {error.strerror or error}.") from None
    return _summary(path, manifest)


def restore_backup(path: Path) -> dict[str, Any]:
    """Into an empty installation only. The database is filled all or nothing, then brought up to date."""
    connect()
    with _opened(path) as archive, process_lock("migrate"):
        manifest = _checked_manifest(path, archive)
        _refuse_unless_empty()
        for name in archive.namelist():
            if name.startswith(_MEDIA):
                _restore_file(archive, name)
        _DATABASES[connection.vendor].load(archive, manifest)
        if "secret" in archive.namelist():
            _restore_secret(archive.read("secret").decode())
    prepare_database()
    return _summary(path, manifest)


def _restore_secret(secret: str) -> None:
    if not os.environ.get("REMIT_SECRET_KEY"):
        (settings.REMIT_HOME / "secret").write_text(secret)
    # This process started with another secret, and the migrations that follow must inherit the backup's.
    settings.REMIT_OLD_SECRET_KEY = secret


def _summary(path: Path, manifest: dict[str, Any]) -> dict[str, Any]:
    return {"path": str(path), "bytes": path.stat().st_size} | {
        key: manifest[key] for key in ("at", "database", "files")
    }


def _stored_files(folder: str) -> Iterator[str]:
    try:
        folders, files = default_storage.listdir(folder)
    except FileNotFoundError:
        return
    yield from (folder + name for name in files)
    for name in folders:
        yield from _stored_files(f"{folder}{name}/")


def _add_file(archive: ZipFile, name: str) -> bool:
    try:
        source = default_storage.open(name)
    except FileNotFoundError:
        return False  # An upload's temporary file, since moved.
    # Stored as it is: most media are compressed already.
    with source, archive.open(ZipInfo(_MEDIA + name), "w", force_zip64=True) as target:
        shutil.copyfileobj(source, target)
    return True


def _restore_file(archive: ZipFile, member: str) -> None:
    name = member.removeprefix(_MEDIA)
    default_storage.delete(name)
    with archive.open(member) as source:
        default_storage.save(name, File(source))


def _opened(path: Path) -> ZipFile:
    try:
        return ZipFile(path)
    except OSError as error:
        raise Invalid.at("", f"Cannot read `{path}`: {error.strerror}.") from None
    except BadZipFile:
        raise Invalid.at("", f"`{path}` is not a Remit backup, or is cut short.") from None


def _checked_manifest(path: Path, archive: ZipFile) -> dict[str, Any]:
    try:
        whole = archive.testzip() is None
    except (zlib.error, BadZipFile, EOFError):
        whole = False
    if not whole or any(".." in name.split("/") or "//" in name for name in archive.namelist()):
        raise Invalid.at("", f"`{path}` is damaged. Nothing was restored.")
    try:
        manifest = orjson.loads(archive.read("manifest.json"))
        is_backup = manifest["format"] == FORMAT
    except (KeyError, TypeError, ValueError):
        is_backup = False
    if not is_backup:
        raise Invalid.at("", f"`{path}` is not a Remit backup. An export is read by `remit import`.")
    if manifest["database"] != connection.vendor:
        raise Invalid.at(
            "",
            f"This backup is of {manifest['database']}, and the database here is {connection.vendor}. "
            "To move between them, use `remit export` and `remit import`.",
        )
    known = MigrationLoader(None).disk_migrations
    if unknown := [f"{app}.{name}" for app, name in manifest["migrations"] if (app, name) not in known]:
        raise Invalid.at("", f"This backup needs a newer Remit, or an app that is missing: `{unknown[0]}`.")
    return manifest


def _refuse_unless_empty() -> None:
    tables = connection.introspection.table_names()
    for model in (get_user_model(), Site):
        if model._meta.db_table in tables and model._base_manager.exists():
            raise Invalid.at(
                "",
                "This installation already has people or sites. "
                "Restore into a new REMIT_HOME, or a new PostgreSQL database.",
            )
