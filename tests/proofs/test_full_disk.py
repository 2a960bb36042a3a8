"""A real process runs out of disk. It says so, keeps what it acknowledged, and leaves nothing half done."""

import random
from pathlib import Path

import pytest
from django.db import connection

from tests.admin_client import signed_in
from tests.api_client import SHOP, nothing_written, ok, problem
from tests.form_filling import Form
from tests.proofs.real_clients import FAULTY, assert_whole, client_of, cookies_of

PAGES = f"{SHOP}/types/page/entries"
# PostgreSQL's files are not Remit's to limit, so it is made to give the error that a full disk gives.
FILLING_UP = """
    CREATE FUNCTION fill_up() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        IF (SELECT sum(size) FROM entries_version) > 1000000 THEN RAISE disk_full; END IF;
        RETURN NULL;
    END $$;
    CREATE TRIGGER fill_up AFTER INSERT ON entries_value EXECUTE FUNCTION fill_up()"""


@pytest.fixture
def room(transactional_db, mug):
    """The size past which no file can grow."""
    if connection.vendor == "sqlite":
        # Earlier tests leave free pages, and a long log.
        connection.cursor().execute("VACUUM")
        connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")
        yield 2**21 + Path(connection.settings_dict["NAME"]).stat().st_size
        return
    connection.cursor().execute(FILLING_UP)
    yield 2**21
    connection.cursor().execute("DROP FUNCTION fill_up CASCADE")


def noise(seed, size=200_000):
    return random.Random(seed).randbytes(size // 2).hex()


def test_every_way_to_write_is_refused_whole_and_reads_go_on(
    room, start_server, editor, make_agent, mug, settings
):
    agent, large = make_agent(page="read,create"), noise("large", 1_500_000)
    form = Form(signed_in("editor").get(f"/admin{SHOP}/content/page/new/"), "data.body")
    # Now, since a write from this process, which has no limit, could empty SQLite's log and so make room.
    cookies = cookies_of("editor") | {"csrftoken": "t" * 32}
    server, kept = start_server(env=FAULTY | {"LARGEST_FILE": str(room)}), {}
    with client_of(server, editor) as client:
        with nothing_written():
            upload = client.post(f"{SHOP}/assets", files={"file": ("long.txt", b"a" * (room + 1))})
        while (written := client.post(PAGES, json={"data": {"body": noise(len(kept))}})).status_code == 201:
            kept[written.json()["id"]] = noise(len(kept))
            assert len(kept) < 200, "The disk never filled."
        with nothing_written():
            call = {"name": "create_entry", "arguments": {"type": "page", "data": {"body": large}}}
            called = client.post(
                f"{server.url}/mcp",
                json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call},
                headers={"Authorization": f"Bearer {agent.token}"},
            )
            client.cookies = cookies
            typed = form.inputs | {"data.body": large, "csrfmiddlewaretoken": "t" * 32}
            page = client.post(f"{server.url}/admin{SHOP}/content/page/new/", data=typed)
        assert ok(client.get(f"{SHOP}/entries/{mug['id']}"))["data"] == mug["data"]

    refusal = problem(upload, 503, "unavailable")
    assert "disk" in refusal["detail"]
    assert problem(written, 503, "unavailable") == ok(called)["result"]["structuredContent"] == refusal
    assert (page.status_code, refusal["detail"] in page.text) == (503, True)
    assert {each["id"]: each["data"]["body"] for each in editor.list(PAGES)} == kept != {}
    assert list(Path(settings.MEDIA_ROOT).rglob("*.part")) == []
    assert_whole()


def test_an_import_that_fills_the_disk_says_so_in_a_line_and_leaves_nothing(room, run_remit, tmp_path):
    path = tmp_path / "part.csv"
    path.write_text("Code,Text\n" + "".join(f"p{each},{noise(each)}\n" for each in range(room // 100_000)))
    with nothing_written():
        done = run_remit("import", path, "--site", "shop", env=FAULTY | {"LARGEST_FILE": str(room)})
    assert done.returncode == 1
    assert "disk" in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stderr, done.stderr
    assert_whole()
