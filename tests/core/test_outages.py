import sqlite3
from contextlib import closing

import pytest
from botocore.exceptions import EndpointConnectionError
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection

from cms.core.outages import as_outage
from tests.admin_client import signed_in
from tests.api_client import SHOP, nothing_written, problem


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL waits for as long as it takes.")
@pytest.mark.django_db(transaction=True)
def test_a_write_that_outwaits_a_long_one_is_told_to_try_again(editor):
    connection.cursor().execute("PRAGMA busy_timeout = 0")
    try:
        with closing(sqlite3.connect(connection.settings_dict["NAME"])) as importing:
            importing.execute("BEGIN IMMEDIATE")
            response = editor.post(f"{SHOP}/types/product/entries", data={"name": "Jug"})
    finally:
        connection.close()
    assert "busy" in problem(response, 503, "unavailable")["detail"]


def test_storage_that_cannot_be_reached_is_no_fault_in_remit(editor, monkeypatch):
    def fail(name):
        raise EndpointConnectionError(endpoint_url="http://127.0.0.1")

    monkeypatch.setattr(default_storage, "exists", fail)
    client, file = signed_in("editor"), SimpleUploadedFile("notes.txt", b"Glazes")
    with nothing_written():
        response = client.post(
            f"/api/v1{SHOP}/assets", {"file": file}, headers={"Authorization": f"Bearer {editor.token}"}
        )
    assert "file storage" in problem(response, 503, "unavailable")["detail"]


def test_any_other_error_is_a_fault():
    assert [as_outage(each) for each in (OSError(), sqlite3.OperationalError(), KeyError())] == [None] * 3
