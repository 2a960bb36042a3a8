"""Checks on change sets and on every other way to live."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from cms.checks import FieldCheck, register_check
from cms.checks.kinds.base import CHECK_KINDS
from cms.core.errors import ChecksFailed
from cms.entries.actions import write_entries
from cms.entries.writes import Create, Publish, Update
from tests.api_client import nothing_written, ok, problem
from tests.change_sets import at, propose, release, update
from tests.check_fixtures import add_check, found, now


@pytest.fixture
def live_mug(operator, mug):
    add_check(operator, "max_change", field="price", percent=20)
    return operator.publish(mug)


@pytest.fixture
def team_kind():
    @register_check
    class NoShouting(FieldCheck):
        name = "no_shouting"

        def inspect(self, change):
            if change.after == "boom":
                raise RuntimeError("a secret")
            if any(text.isupper() for _, text in change.texts()):
                yield "Stop shouting."

    yield NoShouting.name
    CHECK_KINDS.pop(NoShouting.name, None)


def test_an_agent_reads_a_finding_fixes_it_and_a_person_publishes(price_bot, editor, live_mug):
    proposed = propose(price_bot, update(live_mug, price=20))
    assert (proposed["checks"], found(proposed)) == ("failed", [("max_change", live_mug["id"], "price")])
    assert now(editor, proposed)["findings"] == proposed["findings"]
    with nothing_written():
        assert found(problem(release(editor, proposed), 409, "checks_failed")) == found(proposed)

    ok(price_bot.delete(at(proposed), f"/operations/{proposed['operations'][0]['operation_id']}"))
    ok(price_bot.post(at(proposed), "/operations", operations=[update(live_mug, price=15)]))
    ok(price_bot.post(at(proposed), "/submit"))
    assert now(price_bot, proposed)["checks"] == "passed"
    ok(release(editor, proposed))
    assert editor.data(live_mug, view="live")["price"] == 15


def test_a_person_overrides_with_a_reason_that_is_on_record(price_bot, editor, live_mug):
    ok(release(editor, propose(price_bot, update(live_mug, price=20)), override="Agreed with the supplier."))
    assert editor.list(live_mug, "/history")[0]["override"] == "Agreed with the supplier."


def test_the_same_check_guards_one_entry_and_a_batch(editor, shop, live_mug):
    editor.update(live_mug, price=20)
    with nothing_written():
        problem(editor.post(live_mug, "/publish", version=2), 409, "checks_failed")
        for write in (Publish(live_mug["id"], 2), Update(live_mug["id"], None, {"price": 99}, target="both")):
            with pytest.raises(ChecksFailed):
                write_entries(editor.actor, shop, [Create("category", {}, target="both"), write])
    ok(editor.post(live_mug, "/publish", version=2, override="Checked."))


def test_a_warning_is_shown_and_stops_nothing(operator, mug):
    add_check(operator, "banned_terms", severity="warn", terms=["cheap"])
    proposed = propose(operator, update(operator.publish(mug), description={"de": "cheap"}))
    assert (proposed["checks"], proposed["findings"][0]["severity"]) == ("passed", "warn")
    ok(release(operator, proposed))


def test_a_check_looks_only_at_its_types_and_fields_and_at_what_changes(operator):
    old = operator.publish(operator.create("product", name="Cheap mug"))
    add_check(operator, "banned_terms", types=["product"], terms=["cheap"], fields=["name"])
    category = {"op": "create", "type": "category", "data": {"name": "cheap"}}
    assert found(propose(operator, update(old, tags=["cheap"]), category)) == []
    assert found(propose(operator, update(old, name="Cheap cup"))) == [("banned_terms", old["id"], "name")]


def test_an_agent_is_told_nothing_of_a_field_that_it_cannot_read(make_agent, operator, live_mug):
    agent = make_agent(product="read,update")
    proposed = propose(agent, update(live_mug, price=99))
    grant = {"operations": ["read", "update"], "read_fields": ["name"]}
    ok(
        operator.patch(
            f"/credentials/{agent.credential.id}", scope={"sites": ["shop"], "types": {"product": grant}}
        )
    )
    assert now(operator, proposed)["checks"] == "failed"
    assert (now(agent, proposed)["checks"], now(agent, proposed)["findings"]) == ("passed", [])


def test_a_teams_own_kind_runs_and_never_passes_by_breaking(operator, mug, team_kind):
    live = operator.publish(mug)
    add_check(operator, team_kind)
    assert found(propose(operator, update(live, name="MUG"))) == [(team_kind, mug["id"], "name")]

    broken = propose(operator, update(live, name="boom"))
    assert broken["checks"] == "error"
    assert "secret" not in str(broken)
    problem(release(operator, broken), 409, "checks_failed")

    del CHECK_KINDS[team_kind]
    assert "not installed" in propose(operator, update(live, name="Cup"))["findings"][0]["message"]


def test_checking_takes_as_many_queries_for_many_entries_as_for_one(operator, price_bot, shop, live_mug):
    made = write_entries(
        operator.actor, shop, [Create("product", {"name": "A", "price": 1}, target="both")] * 30
    )
    counts = []
    for some in (made[:1], made):
        proposed = propose(price_bot, *(update({"id": each.entry, "version": 1}, price=2) for each in some))
        with CaptureQueriesContext(connection) as queries:
            assert len(now(operator, proposed)["findings"]) == len(some)
        counts.append(len(queries))
    assert counts[0] == counts[1]
