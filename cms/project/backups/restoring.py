"""Restoring a backup, as the installation itself or as a copy of it."""

import os
import zlib
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import orjson
from django.conf import settings
from django.contrib.auth import get_user_model
from django.contrib.sessions.models import Session
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from cms.core.database_setup import changing_tables, connect, prepare_database
from cms.core.db.commit_order import reset_commit_keys
from cms.core.errors import Invalid
from cms.core.hash_keys import load_hash_key
from cms.core.locks.deferred_writes import make_deferred_writes
from cms.core.locks.process_locks import process_lock
from cms.core.models import Restoration, Site
from cms.core.restoration import bucket_name
from cms.core.tokens import hash_token
from cms.project.backups import converting, postgresql, sqlite
from cms.project.backups.archive import DATABASES, FORMAT, MEDIA, stored_files, summary
from cms.project.backups.copies import check_apart_from_original, cut_off_from_original
from cms.project.backups.migrating import migrate_to_today
from cms.project.home_folder import new_secret
from cms.signin.encryption import reencrypt_second_factors
from cms.signin.models import CacheEntry, PasswordLink

# By the backup's kind of database, and this installation's.
_LOADERS = {
    ("sqlite", "sqlite"): sqlite.load,
    ("postgresql", "postgresql"): postgresql.load,
    ("sqlite", "postgresql"): converting.sqlite_into_postgresql,
    ("postgresql", "sqlite"): converting.postgresql_into_sqlite,
}


def restore_backup(path: Path, *, copy: bool = False) -> dict[str, Any]:
    """Into an empty installation, or as a copy over an earlier copy.

    The rows, their migration and the hold appear together or not at all, so no process ever acts on them unheld.
    """
    with _opened(path) as archive:
        manifest = _checked_manifest(path, archive)
        secret = archive.read("secret").decode() if "secret" in archive.namelist() else ""
        manifest |= {"secret_checksum": hash_token(secret)} if secret else {}
        connect()
        with changing_tables(), process_lock("migrate"):
            _check_destination(manifest, copy=copy)
            if secret:
                # This process started with another secret, and the migrations must inherit the backup's.
                settings.REMIT_OLD_SECRET_KEY = secret
            with DATABASES[connection.vendor].all_or_nothing():
                _LOADERS[manifest["database"], connection.vendor](archive, manifest)
                migrate_to_today()
                _mark_as_restored(manifest, copy=copy)
                if secret and not copy and os.environ.get("REMIT_SECRET_KEY"):
                    reencrypt_second_factors([secret])
                for name in archive.namelist():
                    if name.startswith(MEDIA):
                        _restore_file(archive, name)
                if (copy or secret) and not os.environ.get("REMIT_SECRET_KEY"):
                    (settings.REMIT_HOME / "secret").write_text(new_secret() if copy else secret)
    load_hash_key.cache_clear()
    prepare_database()
    make_deferred_writes(linger=False)
    return summary(path, manifest) | {"held": not copy, "copy": copy}


def _check_destination(manifest: dict[str, Any], *, copy: bool) -> None:
    tables = connection.introspection.table_names()
    earlier_copy = (
        Restoration._meta.db_table in tables
        and Restoration.objects.filter(is_copy=True).only("bucket").first()
    )
    is_in_use = any(
        model._meta.db_table in tables and model._base_manager.exists() for model in (get_user_model(), Site)
    )
    if is_in_use and not (copy and earlier_copy):
        raise Invalid.at(
            "",
            f"This installation already has people or sites{', and is not a copy' * copy}. "
            "Restore into a new REMIT_HOME, or a new PostgreSQL database.",
        )
    if copy:
        owns_storage = earlier_copy and earlier_copy.bucket == bucket_name()
        check_apart_from_original(manifest, has_foreign_files=not owns_storage and any(stored_files("")))


def _mark_as_restored(manifest: dict[str, Any], *, copy: bool) -> None:
    # Whoever signed out, or changed their password, after the backup must not be signed in again.
    Session.objects.all().delete()
    PasswordLink.objects.all().delete()
    CacheEntry.objects.all().delete()
    # Another server's transaction ids mean nothing here.
    reset_commit_keys()
    Restoration.objects.all().delete()
    Restoration.objects.create(backup_at=manifest["at"], held=not copy, is_copy=copy, bucket=bucket_name())
    if copy:
        cut_off_from_original()


def _restore_file(archive: ZipFile, member: str) -> None:
    name = member.removeprefix(MEDIA)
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
        is_backup = manifest["format"] == FORMAT and manifest["database"] in DATABASES
    except (KeyError, TypeError, ValueError):
        is_backup = False
    if not is_backup:
        raise Invalid.at("", f"`{path}` is not a Remit backup. An export is read by `remit import`.")
    known = MigrationLoader(None).disk_migrations
    if unknown := [f"{app}.{name}" for app, name in manifest["migrations"] if (app, name) not in known]:
        raise Invalid.at("", f"This backup needs a newer Remit, or an app that is missing: `{unknown[0]}`.")
    return manifest
