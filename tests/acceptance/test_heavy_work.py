"""Heavy work holds up no save that it does not concern, and keeps every rule against those that it does."""

import logging
import os
import signal
from contextlib import nullcontext, suppress
from datetime import timedelta
from pathlib import Path
from threading import Barrier

import pytest
from django.db import connection, connections, transaction

from agents.autopublish.jobs import auto_publish
from agents.credentials.actions import pause_credential
from agents.credentials.models import Credential
from agents.undo import actions as undoing
from cms.changesets import publishing
from cms.changesets.models import ChangeSet, ChangeSetApproval
from cms.changesets.proposals import new_operations
from cms.changesets.reverts import build_change_set, planning
from cms.core.db.backends.sqlite3 import statement_log
from cms.core.db.sql import fetch_all
from cms.core.locks import heavy_work, private_copies
from cms.core.locks.restartable import restartable
from cms.core.models import Event
from cms.entries.actions import write_entries
from cms.entries.models import Entry, Version
from cms.entries.writes import Update
from cms.project.integrity_check import find_faults
from cms.schema.site_schema import get_site, lock_site
from cms.transfer import actions as transfer
from cms.transfer.loading.loader import RecordLoader
from cms.transfer.reading.source import Options
from tests.api_client import SHOP, Caller, nothing_written, ok, problem
from tests.change_sets import SETS, at, propose, redefine, release, update
from tests.check_fixtures import add_check
from tests.concurrency import at_once
from tests.conftest import SETUP
from tests.locks import long_write, meanwhile, must_wait, on_postgresql_only, unfinished, waits_at
from tests.pages.website import DOC, page_data

pytestmark = pytest.mark.django_db(transaction=True)
on_sqlite_only = pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL makes no copy.")
ON_POSTGRESQL = connection.vendor == "postgresql"
DRY = {"dry_run": "true"}


@pytest.fixture(autouse=True)
def two_entries_are_heavy(monkeypatch):
    monkeypatch.setattr(heavy_work, "HEAVY_ENTRIES", 2)
    monkeypatch.setattr(private_copies, "_COPIED_BYTES_PER_ENTRY", 1024**3)


@pytest.fixture
def restarts(caplog):
    caplog.set_level(logging.DEBUG, "cms.core.locks.restartable")
    return lambda: [each.getMessage() for each in caplog.records if each.name == "cms.core.locks.restartable"]


@pytest.fixture
def cups(operator):
    return [
        operator.publish(operator.create("product", name=f"Cup {n}", sku=f"c{n}", price=n)) for n in (1, 2)
    ]


@pytest.fixture
def import_rows(shop, tmp_path):
    def run(*rows, type_name="product", **more):
        path = tmp_path / "rows.csv"
        path.write_text("\n".join(["sku,name,price", *rows]))
        return transfer.import_content(
            SETUP, "shop", path, Options(type=type_name, key="sku", publish=True), **more
        )

    return run


def prices(cups, price=9):
    return [update(each, price=price) for each in cups]


def retype(operator):
    return redefine(operator, "product", lambda fields: fields["cost"].update(kind="text"))


def preview_of(operator, change_set):
    ok(operator.patch(SHOP, delivery={"product": {"public": True}}))
    token = ok(operator.post(at(change_set), "/preview"))["token"]
    return lambda: [each["data"]["price"] for each in Caller().list("/delivery/shop/product", preview=token)]


def test_no_heavy_job_holds_up_a_save_that_it_does_not_concern(
    operator, cups, make_agent, import_rows, restarts
):
    page, agent, saved = (
        operator.create("page", title="About"),
        make_agent(name="bot", product="read,update"),
        [],
    )

    def save():
        """It goes live, links to an entry of the job's, and keeps an idempotency key."""
        saved.append(f"About {len(saved)}")
        body = {"data": {"title": saved[-1], "featured": [cups[0]["id"]]}}
        body["base_version"] = ok(operator.get(page))["version"]
        ok(operator.send("PATCH", page, body=body, headers={"Idempotency-Key": saved[-1]}))
        return operator.publish(page)

    def beside_a_save(job):
        with meanwhile(save) as rivals:
            done = job()
        assert not rivals[0].waited
        assert rivals[0].result()["data"]["title"] == operator.data(page)["title"] == saved[-1]
        return done

    operator.publish(page)
    body = {"title": "Sale", "operations": prices(cups), "submit": True}
    sale = ok(
        beside_a_save(lambda: agent.send("POST", SETS, body=body, headers={"Idempotency-Key": "a"})), 201
    )
    ok(beside_a_save(lambda: release(operator, sale)))
    assert beside_a_save(lambda: operator.post(at(sale), "/revert")).status_code in (200, 201)
    undo = beside_a_save(lambda: undoing._prepare_undo(SETUP, agent.credential, sale_began()))
    ok(beside_a_save(lambda: release(operator, {"id": undo.change_sets[0]})))
    assert operator.data(cups[0])["price"] == 1
    retyping = propose(operator, retype(operator))
    ok(beside_a_save(lambda: release(operator, retyping)))
    rows = "c2,Beaker,5", "c3,Bowl,6"
    assert beside_a_save(lambda: import_rows(*rows, dry_run=True)).total("created") == 1
    assert beside_a_save(lambda: import_rows(*rows)).total("created") == 1
    assert beside_a_save(lambda: import_rows(*rows, type_name="dish")).total("created") == 2
    assert [each["data"]["name"] for each in operator.list(f"{SHOP}/types/product/entries", q="bowl")] == [
        "Bowl"
    ]
    assert (restarts(), list(find_faults())) == ([], [])


def sale_began():
    return ChangeSet.objects.earliest("created_at").created_at


def test_an_export_needs_no_lock_and_sees_one_state(short_waits, operator, cups, tmp_path, monkeypatch):
    with long_write():
        assert transfer.export_content(SETUP, "shop", tmp_path / "shop.zip").entries == 2
    write = transfer._TYPE_WRITERS[".csv"]

    def after_a_save(entries, file):
        at_once(lambda: operator.create("product", name="Late"))
        return write(entries, file)

    monkeypatch.setitem(transfer._TYPE_WRITERS, ".csv", after_a_save)
    assert transfer.export_content(SETUP, "shop", tmp_path / "cups.csv", "product").entries == 2


@on_sqlite_only
def test_heavy_work_that_stores_nothing_needs_no_lock(short_waits, operator, cups, make_agent, import_rows):
    agent = make_agent(product="read,update")
    preview = preview_of(operator, propose(agent, *prices(cups)))
    rule = {"op": "update_where", "type": "product", "filter": {}, "data": {"price": 3}}
    with nothing_written(), long_write():
        assert preview() == [9, 9]
        assert import_rows("a,A,1", "b,B,2", dry_run=True).total("created") == 2
        for operations in (prices(cups), [rule], [update(cups[0], description={"en": "Tea. " * 500})]):
            tried = agent.send("POST", SETS, body={"title": "Sale", "operations": operations}, query=DRY)
            assert tried.json()["dry_run"]
        problem(agent.post(SETS, title="Sale", operations=prices(cups, -1)), 400, "invalid")
        problem(agent.post(SETS, title="Sale", operations=prices(cups)), 503, "unavailable")


@pytest.mark.parametrize(
    "cap", [{"entries_per_period": {"limit": 1, "period": "1h"}}, {"operations_per_change_set": {"limit": 1}}]
)
def test_a_cap_refuses_a_large_proposal_before_it_is_worked_out(cups, make_agent, monkeypatch, cap):
    agent = make_agent(product="read,update", credential={"caps": cap})
    with monkeypatch.context() as patch:
        patch.delattr(new_operations, "RuleExpansion")
        refused = problem(agent.post(SETS, title="Sale", operations=prices(cups)), 429, "agent_cap_exceeded")
    assert refused["cap"] in cap
    propose(agent, *prices(cups[:1]))


def test_of_a_job_and_a_write_that_clash_exactly_one_is_stored(operator, cups):
    """The job has passed every check when the write comes. On SQLite the write wins, and elsewhere it waits and loses."""
    operator.define("tag", {"name": "slug", "kind": "slug", "unique": True})

    def clash(operation, write):
        filler = {"op": "create", "type": "category", "data": {"name": "Filler"}}
        change_set = propose(operator, filler, operation)
        with meanwhile(write) as rivals:
            published = release(operator, change_set)
        winner, loser = (published, rivals[0].result())[:: 1 if ON_POSTGRESQL else -1]
        assert winner.status_code < 300, winner.content
        assert loser.status_code in (400, 409, 422), loser.content

    def live(type_name, **data):
        return operator.publish(operator.create(type_name, **data))

    def creating(type_name, **data):
        return lambda: operator.post(f"{SHOP}/types/{type_name}/entries", data=data)

    def create(type_name, **data):
        return {"op": "create", "type": type_name, "data": data}

    clash(create("product", name="A", sku="a"), creating("product", name="B", sku="a"))
    clash(create("tag", slug="Red"), creating("tag", slug="red"))
    unused = live("category", name="Unused")
    clash({"op": "delete", "entry": unused["id"]}, creating("product", name="C", category=unused["id"]))
    unused = live("category", name="Unused")
    clash(create("product", name="D", category=unused["id"]), lambda: operator.delete(unused))
    unused = live("category", name="Unused")
    draft = operator.create("product", name="E", category=unused["id"])
    clash({"op": "unpublish", "entry": unused["id"]}, lambda: operator.post(draft, "/publish", version=1))
    cited = live("product", name="F", price=4)
    text = operator.create("page", body=f"{{{{fact:{cited['id']}.price}}}}")
    clash(update(cited, price=None), lambda: operator.post(text, "/publish", version=1))
    add_check(operator, "banned_terms", terms=["cheap"], types=["page"])
    cited = live("product", name="G")
    text = operator.create("page", body=f"{{{{fact:{cited['id']}.name}}}}")
    clash(update(cited, name="Cheap"), lambda: operator.post(text, "/publish", version=1))
    ok(operator.post(f"{SHOP}/types", **DOC), 201)
    one, two = live("doc", **page_data("one")), live("doc", **page_data("two"))
    clash(update(one, parent=two["id"]), lambda: operator.patch(two, data={"parent": one["id"]}))
    clash(create("doc", **page_data("three")), creating("doc", **page_data("three")))
    clash(update(cups[0], price=7), lambda: operator.patch(cups[0], data={"price": 8}))
    assert list(find_faults()) == []


@on_postgresql_only
def test_a_digest_is_checked_under_the_locks_of_its_entries(operator, cups, monkeypatch):
    site, change_set = get_site(SETUP, "shop"), propose(operator, *prices(cups[:1]))
    saves = [lambda each=each: write_entries(SETUP, site, [Update(each["id"], None, {})]) for each in cups]
    waited = waits_at(monkeypatch, publishing, "check_digest", *saves)
    ok(release(operator, change_set))
    assert waited == [True, False]


def test_a_save_beside_a_revision_of_its_type_is_stored_in_the_right_shape(operator, cups):
    retyping = propose(operator, retype(operator))
    with meanwhile(lambda: operator.post(f"{SHOP}/types/product/entries", data={"name": "New"})) as rivals:
        ok(release(operator, retyping))
    assert rivals[0].waited is ON_POSTGRESQL
    ok(rivals[0].result(), 201)
    assert list(find_faults()) == []


def test_a_fact_is_not_dropped_beside_a_text_that_cites_it(operator, cups):
    dropping = propose(operator, redefine(operator, "product", lambda fields: fields.pop("price")))
    body = f"{{{{fact:{cups[0]['id']}.price}}}}"
    with meanwhile(lambda: operator.post(f"{SHOP}/types/page/entries", data={"body": body})) as rivals:
        published = release(operator, dropping)
    assert (published.status_code, rivals[0].result().status_code) == (
        (200, 400) if ON_POSTGRESQL else (409, 201)
    )


@on_postgresql_only
def test_a_change_of_settings_that_waits_for_an_import_holds_up_no_save(operator, cups, import_rows):
    site = get_site(SETUP, "shop")
    with meanwhile(lambda: operator.patch(SHOP, name="Store")) as rivals, unfinished():
        import_rows("a,A,1")
        assert rivals[0].waited
        assert not must_wait(lambda: write_entries(SETUP, site, [Update(cups[0]["id"], None, {"price": 3})]))
        assert must_wait(lambda: lock_site(SETUP, "shop", in_turn=True))
    ok(rivals[0].result())


@on_sqlite_only
@pytest.mark.parametrize("times", [1, 99])
def test_an_import_whose_entries_move_starts_again_and_at_last_takes_the_lock(
    short_waits, operator, cups, import_rows, restarts, times
):
    def save():
        current = ok(operator.get(cups[0]))
        return operator.patch(current, data={"cost": current["version"]}).status_code

    with meanwhile(save, times=times) as rivals:
        report = import_rows("c1,Beaker,5", "c3,Bowl,6")
    assert (report.total("created"), report.total("updated"), Entry.objects.count()) == (1, 1, 3)
    assert (len(restarts()), rivals[-1].result()) == ((1, 200) if times == 1 else (2, 503))
    assert operator.data(cups[0])["name"] == "Beaker"
    assert operator.data(cups[0])["cost"]


@on_sqlite_only
def test_a_pause_is_at_once_and_stops_heavy_work_even_if_it_had_to_be_deferred(short_waits, cups, make_agent):
    agent = make_agent(name="bot", product="read,update")

    def pause():
        with long_write():
            pause_credential(SETUP, "bot")

    with meanwhile(pause):
        refused = agent.post(SETS, title="Sale", operations=prices(cups))
    assert "paused" in refused.json()["detail"]
    assert not ChangeSet.objects.exists()


def test_an_undo_has_paused_the_agent_before_it_plans(operator, cups, make_agent, monkeypatch):
    agent, plan, seen = make_agent(name="bot", product="read,update"), undoing._undo_in, []

    def observed(*arguments):
        seen.extend(at_once(lambda: Credential.objects.get().status))
        plan(*arguments)

    agent.update(cups[0], price=3)
    monkeypatch.setattr(undoing, "_undo_in", observed)
    for query in (DRY, None):
        operator.send("POST", "/credentials/bot/undo", body={"since": "1h"}, query=query)
    assert seen == ["active", "paused"]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_job_that_is_killed_just_before_it_commits_leaves_nothing(operator, cups, import_rows):
    sale, retyping = propose(operator, *prices(cups)), propose(operator, retype(operator))
    jobs = (
        lambda: import_rows("a,A,1", "b,B,2"),
        lambda: release(operator, sale),
        lambda: release(operator, retyping),
    )
    for job in jobs:
        stored = Version.objects.count(), Event.objects.count(), get_site(SETUP, "shop").stamp
        connections.close_all()
        if (child := os.fork()) == 0:
            try:
                _die_at_a_commit_of_events()
                job()
            finally:
                os._exit(1)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
        assert (Version.objects.count(), Event.objects.count(), get_site(SETUP, "shop").stamp) == stored
    for job in jobs:
        job()
    assert (operator.data(cups[0])["price"], Entry.objects.count(), list(find_faults())) == (9, 4, [])


def _die_at_a_commit_of_events():
    wrapper, count = connections["default"], Event.objects.count()
    commit = wrapper.commit
    wrapper.commit = lambda: (
        os.kill(os.getpid(), signal.SIGKILL) if Event.objects.count() > count else commit()
    )


@on_postgresql_only
def test_work_that_loses_a_deadlock_starts_again(operator, cups):
    site, both_hold_one, tries = get_site(SETUP, "shop"), Barrier(2), []

    @restartable
    @transaction.atomic
    def write(field, first, second):
        tries.append(field)
        fetch_all("SELECT set_config('deadlock_timeout', '20ms', true)")
        write_entries(SETUP, site, [Update(first["id"], None, {field: 5})])
        if tries.count(field) == 1:
            both_hold_one.wait(30)
        write_entries(SETUP, site, [Update(second["id"], None, {field: 5})])

    at_once(lambda: write("price", *cups), lambda: write("cost", *cups[::-1]))
    assert len(tries) >= 3
    assert [(operator.data(each)["price"], operator.data(each)["cost"]) for each in cups] == [(5, 5)] * 2


def test_a_schedule_holds_another_that_it_carries_over(operator, cups, clock, monkeypatch):
    """Or a price that somebody publishes meanwhile would count as approved."""
    later = propose(operator, *prices(cups, 8))
    ok(release(operator, later, at=(clock.now + timedelta(days=2)).isoformat()))
    sale = propose(operator, update(cups[0], cost=1))

    def reprice():
        write_entries(
            SETUP, get_site(SETUP, "shop"), [Update(cups[1]["id"], None, {"price": 3}, target="both")]
        )

    with meanwhile(reprice) as rivals:
        ok(release(operator, sale, revert_at=(clock.now + timedelta(days=1)).isoformat()))
    rivals[0].result()
    assert ok(operator.get(at(later)))["digest"] not in ChangeSetApproval.objects.values_list(
        "digest", flat=True
    )


def test_an_import_loses_no_edit_that_comes_while_it_plans(short_waits, operator, import_rows, monkeypatch):
    import_rows("a,A,1", "b,B,2")
    entry, plan, answers = (
        operator.list(f"{SHOP}/types/product/entries", sort="data.sku")[0],
        RecordLoader._targets,
        [],
    )

    def after_an_edit(loader, items):
        if not answers:
            answers.extend(at_once(lambda: operator.patch(entry, data={"price": 7}).status_code))
        return plan(loader, items)

    monkeypatch.setattr(RecordLoader, "_targets", after_an_edit)
    import_rows("a,A,5", "b,B,5")
    assert (*answers, operator.data(entry)["price"]) == ((503, 5) if ON_POSTGRESQL else (200, 7))


@on_sqlite_only
@pytest.mark.parametrize("full", ["copy", "log", "folder"])
def test_work_with_no_room_for_its_copy_is_done_under_the_lock(
    operator, cups, import_rows, restarts, monkeypatch, tmp_path, full
):
    copy_of = private_copies._copy_of

    def that_cannot_grow(*arguments):
        copy = copy_of(*arguments)
        copy.execute("PRAGMA max_page_count = 1")
        return copy

    if full == "copy":
        monkeypatch.setattr(private_copies, "_copy_of", that_cannot_grow)
    else:
        path = Path("/dev/full") if full == "log" else tmp_path / "missing" / "log"
        monkeypatch.setattr(statement_log, "TemporaryFile", lambda: path.open("w+b"))
    assert import_rows(*(f"s{n},Cup,{n}" for n in range(30))).total("created") == 30
    assert (Entry.objects.count(), len(restarts()), list(find_faults())) == (32, 1, [])


@on_sqlite_only
def test_a_statement_that_could_not_be_logged_is_not_lost_if_the_work_goes_on(cups, monkeypatch):
    def full(*_, **__):
        raise OSError("No space left on device")

    @restartable
    @transaction.atomic
    def work():
        heavy_work.expect_heavy_work(2)
        with monkeypatch.context() as patch, suppress(OSError):
            patch.setattr(statement_log.StatementLog, "add", full)
            fetch_all("UPDATE core_site SET name = 'Store'")

    work()
    assert fetch_all("SELECT name FROM core_site") == [("Store",)]


@on_sqlite_only
@pytest.mark.parametrize("count", [1, 2])
def test_a_deferred_pause_stops_an_auto_publish_that_is_running(
    short_waits, operator, cups, make_agent, count
):
    agent = make_agent(name="bot", product="read,update")
    ok(operator.patch("/credentials/bot", auto_publish=True))
    change_set = propose(agent, *(update(each, name="Beaker") for each in cups[:count]))

    def pause():
        # Work on a copy leaves the lock free.
        with long_write() if count == 2 else nullcontext():
            pause_credential(SETUP, "bot")

    with meanwhile(pause):
        auto_publish.call("shop", change_set["id"])
    assert ChangeSet.objects.get().status == "submitted"


@on_postgresql_only
def test_a_revert_holds_its_entries_while_it_reads_their_past(operator, cups, monkeypatch):
    site, sale = get_site(SETUP, "shop"), propose(operator, *prices(cups[:1]))
    ok(release(operator, sale))
    saves = [lambda each=each: write_entries(SETUP, site, [Update(each["id"], None, {})]) for each in cups]
    waited = waits_at(monkeypatch, planning, "load_pasts", *saves)
    operator.post(at(sale), "/revert")
    assert waited == [True, False]


@on_postgresql_only
def test_a_revert_that_is_rejected_while_another_is_published_stays_rejected(
    operator, cups, make_agent, monkeypatch
):
    sale = propose(make_agent(name="bot", product="read,update"), *prices(cups))
    ok(release(operator, sale))
    revert = operator.post(at(sale), "/revert").json()
    (undo,) = undoing.undo_credential(SETUP, "bot", "1h").change_sets
    find = build_change_set.find_change_set

    def after_a_rejection(*arguments, **options):
        at_once(lambda: ok(operator.post(at(revert), "/reject", comment="No.")))
        return find(*arguments, **options)

    monkeypatch.setattr(build_change_set, "find_change_set", after_a_rejection)
    ok(release(operator, {"id": undo}))
    assert ChangeSet.objects.get(id=revert["id"]).status == "rejected"


@on_postgresql_only
def test_an_undo_holds_the_sets_that_it_is_about_to_withdraw(cups, make_agent, monkeypatch):
    waiting = propose(make_agent(name="bot", product="read,update"), *prices(cups))
    decide = ChangeSet.objects.filter(id=waiting["id"]).update
    waited = waits_at(monkeypatch, undoing, "withdraw_change_set", lambda: decide(status="rejected"))
    undoing.undo_credential(SETUP, "bot", "1h")
    assert waited == [True]
