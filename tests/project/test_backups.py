import json
import stat
import threading
from zipfile import ZipFile

import pytest
from django.contrib.auth.models import Group, User
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection, transaction

from cms.core.db.sql import fetch_all
from cms.core.errors import Invalid
from cms.core.hash_keys import load_hash_key
from cms.project.backups.archive import create_backup
from cms.project.backups.restoring import restore_backup

pytestmark = pytest.mark.django_db(transaction=True)


def test_a_backup_taken_under_writes_restores_to_one_moment(
    run_remit, empty_installation, settings, tmp_path
):
    settings.MEDIA_ROOT = tmp_path / "media"
    load_hash_key().save()
    default_storage.save("ab/cd/picture", ContentFile(b"\x00pixels"))
    writing, done = threading.Event(), threading.Event()

    def write_in_pairs():
        number = 0
        while not done.is_set():
            with transaction.atomic():
                Group.objects.create(name=f"pair {(number := number + 1)}")
                User.objects.create(username=f"pair {number}", first_name="tab\tline\n\\N é")
            writing.set()
        connection.close()

    writer = threading.Thread(target=write_in_pairs)
    writer.start()
    try:
        assert writing.wait(60)
        create_backup(backup := tmp_path / "backup.zip")
    finally:
        done.set()
        writer.join()
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600

    restored = run_remit("restore", backup, "--json", env=empty_installation.env)
    assert restored.returncode == 0, restored.stderr
    assert json.loads(restored.stdout)["files"] == 1
    groups = empty_installation.rows("SELECT name FROM auth_group WHERE name LIKE 'pair %' ORDER BY id")
    users = empty_installation.rows(
        "SELECT username, first_name FROM auth_user WHERE username LIKE 'pair %' ORDER BY id"
    )
    assert len(groups) > 0
    assert users == [(name, "tab\tline\n\\N é") for (name,) in groups]
    assert empty_installation.rows("INSERT INTO auth_group (name) VALUES ('new') RETURNING id")[0][0] > len(
        groups
    )
    for table in set(connection.introspection.table_names()) - {
        "auth_user",
        "auth_group",
        "core_restoration",
    }:
        count = f'SELECT count(*) FROM "{table}"'
        assert empty_installation.rows(count) == fetch_all(count), table
    assert (empty_installation.home / "media/ab/cd/picture").read_bytes() == b"\x00pixels"
    assert (empty_installation.home / "secret").read_text() == settings.SECRET_KEY


def test_nothing_is_overwritten(tmp_path):
    create_backup(backup := tmp_path / "backup.zip")
    with pytest.raises(Invalid, match="exists already"):
        create_backup(backup)
    User.objects.create(username="editor")
    with pytest.raises(Invalid, match="already has people or sites"):
        restore_backup(backup)
    assert User.objects.count() == 1


def test_a_backup_that_cannot_be_restored_says_why(tmp_path):
    create_backup(backup := tmp_path / "backup.zip")
    with ZipFile(backup) as archive:
        manifest = json.loads(archive.read("manifest.json"))
    whole = backup.read_bytes()

    for content, reason in [(whole[:-200], "cut short"), (whole[:90] + b"rot" * 9 + whole[117:], "damaged")]:
        backup.write_bytes(content)
        with pytest.raises(Invalid, match=reason):
            restore_backup(backup)
    for change, reason in [
        ({"format": "other"}, "not a Remit backup"),
        ({"database": "other"}, "not a Remit backup"),
        ({"migrations": [["core", "9999_future"]]}, "needs a newer Remit"),
    ]:
        with ZipFile(backup, "w") as archive:
            archive.writestr("manifest.json", json.dumps(manifest | change))
        with pytest.raises(Invalid, match=reason):
            restore_backup(backup)
