"""The role `auditor`, and following the two logs."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection, connections, transaction
from django.utils import timezone

from agents.calls.log import CallInProgress
from agents.calls.models import Call, CallOutcome
from agents.tasks.queries import is_open_to
from cms.core.actor import System
from cms.core.db.commit_order import reset_keys_from_another_server
from cms.core.errors import Invalid
from cms.core.events import EVENT_PHRASES, NewEvent, record_events
from cms.core.models import Event, Restoration
from cms.people.members import set_role
from cms.people.queries import find_person, get_person_for_user
from tests.admin_client import signed_in
from tests.api_client import SHOP, faults, nothing_written, ok, problem
from tests.change_sets import SETS, at, propose, update
from tests.servers import ROOT

SETUP = System("test")


def follow(caller, path, after="", **query):
    """The ids of all that is new, and the cursor to go on from."""
    ids, more = [], True
    while more:
        page = ok(caller.get(path, after=after, **query))
        ids += [row["id"] for row in page["results"]]
        after, more = page["after"], page["more"]
    return ids, after


def record(**given):
    record_events(event := NewEvent("site.updated", SETUP.author, **given))
    return event.id


def test_a_follower_gets_every_row_once_however_late_it_comes(transactional_db, auditor, price_bot, settings):
    events, events_cursor = follow(auditor, "/events", limit=2)
    assert events == list(Event.objects.order_by("id").values_list("id", flat=True))
    assert [row["id"] for row in ok(auditor.get("/events"))["results"]] == events[::-1]
    slow, early = CallInProgress(price_bot.credential.id, "get_entry"), NewEvent("site.updated", SETUP.author)
    for _ in range(3):
        ok(price_bot.get("/me"))
    quick = record()
    calls, calls_cursor = follow(auditor, "/calls", limit=2)
    assert calls == [row["id"] for row in auditor.list("/calls", limit=1)] == sorted(calls)
    assert len(calls) == 3
    found, events_cursor = follow(auditor, "/events", events_cursor)
    assert found == [quick]

    slow.save(CallOutcome.SUCCEEDED)
    record_events(early)
    for path, cursor, late in (("/calls", calls_cursor, slow), ("/events", events_cursor, early)):
        found, cursor = follow(auditor, path, cursor)
        assert (found, follow(auditor, path, cursor)[0]) == ([late.id], [])

    assert "after" in faults(auditor.get("/calls", after="0"))
    assert "cursor" in faults(auditor.get("/calls", cursor=calls_cursor))
    problem(auditor.get("/calls", after=events_cursor), 410, "cursor_expired")
    settings.REMIT_CALL_LOG_DAYS = timedelta(microseconds=1) / timedelta(days=1)
    problem(auditor.get("/calls", after=calls_cursor), 410, "cursor_expired")
    Restoration.objects.create(backup_at=timezone.now(), held=False, is_copy=False)
    problem(auditor.get("/events", after=events_cursor), 410, "cursor_expired")


@pytest.mark.skipif(connection.vendor != "postgresql", reason="On SQLite, writers take turns.")
def test_an_open_transaction_or_another_servers_keys_hide_nothing(transactional_db, auditor, price_bot):
    cursor = follow(auditor, "/events")[1]

    def meanwhile():
        try:
            return record(), follow(auditor, "/events", cursor)
        finally:
            connections.close_all()

    with transaction.atomic(), ThreadPoolExecutor() as pool:
        slow = record()
        reset_keys_from_another_server()
        quick, (found, cursor) = pool.submit(meanwhile).result()
    assert (found, follow(auditor, "/events", cursor)[0]) == ([quick], [slow])

    ok(price_bot.get("/me"))
    Call.objects.update(commit_key=2**40)
    reset_keys_from_another_server()
    assert follow(auditor, "/calls")[0] == [Call.objects.get().id]


def test_a_filter_takes_a_name_and_refuses_one_that_is_unknown(auditor, price_bot):
    ok(price_bot.get("/me"))
    name, key = price_bot.credential.name, price_bot.credential.id
    assert auditor.list("/events", credential=name) == auditor.list("/events", credential=key) != []
    assert auditor.list("/events", actor=name) == []
    for path, parameter in (
        ("/events", "credential"),
        ("/events", "actor"),
        (f"{SHOP}/events", "actor"),
        ("/calls", "credential"),
    ):
        assert name in faults(auditor.get(path, **{parameter: name + "s"}))[parameter]
    assert price_bot.list(f"{SHOP}/events", actor="nobody") == []
    for path in ("/events", "/calls", f"{SHOP}/events"):
        assert "until" in faults(auditor.get(path, since="1h", until="2h"))


def test_an_auditor_reads_the_pages_and_changes_nothing(auditor, price_bot, live_mug):
    change_set = propose(price_bot, update(live_mug, price=3))
    incident = ok(price_bot.post(f"{SHOP}/incidents", summary="Odd"), 201)
    with nothing_written():
        for response in (
            auditor.patch(live_mug, data={"price": 1}),
            auditor.post(SETS, title="Mine"),
            auditor.post(at(change_set), "/comments", text="Hm"),
            auditor.post(f"{SHOP}/incidents/{incident['id']}/resolve"),
            auditor.post(f"/credentials/{price_bot.credential.id}/pause"),
        ):
            assert response.status_code in (403, 404)
    client = signed_in("auditor")
    for path, first, later in (
        ("/admin/calls/", ">propose_changes</code>", ">report_incident</code>"),
        ("/admin/events/", ">site.created</code>", ">incident.reported</code>"),
    ):
        newest, oldest = client.get(path).text, client.get(path, {"order": "oldest"}).text
        assert newest.index(later) < newest.index(first)
        assert oldest.index(first) < oldest.index(later)
        assert "/admin/credentials/" not in newest
        assert change_set["id"] not in newest


def test_a_sites_own_role_of_that_name_is_another_role(operator, make_person, make_agent):
    everywhere = make_person("auditor", name="ann")
    with pytest.raises(Invalid, match="whole installation"):
        set_role(SETUP, "ann", "auditor", "shop")
    local = make_person("auditor", name="bob", product="read,update")
    problem(local.get("/calls"), 403, "forbidden")
    assert ok(operator.patch(f"{SHOP}/roles/auditor", label="Stock check"))["built_in"] is False
    bot = make_agent(product="read", credential={"open_to": ["auditor"]})
    assert [is_open_to(each.actor, bot.credential, "shop") for each in (local, everywhere)] == [True, False]

    set_role(SETUP, "ann", "auditor", "shop")
    assert get_person_for_user(find_person(SETUP, "ann")).role_in("shop").label == "Stock check"
    ok(everywhere.get("/calls"))


def test_the_reference_lists_exactly_the_events_that_are_registered():
    from cms.project import urls  # noqa: F401
    from cms.project.backups import resuming  # noqa: F401

    lines = (ROOT / "docs/reference/events.md").read_text().partition("## Names")[2].splitlines()
    listed = [
        name for line in lines if line.startswith("| `") for name in line.split("|")[1].split("`")[1::2]
    ]
    assert sorted(listed) == sorted(EVENT_PHRASES)
