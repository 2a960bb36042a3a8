"""Every way of changing live passes the one gate."""

from dataclasses import replace
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command

from cms.changesets.models import ChangeSet
from cms.changesets.publishing import publish_change_set
from cms.core.actor import Actor
from cms.core.errors import Forbidden
from cms.entries.actions import write_entries
from cms.entries.models import Publication
from cms.entries.writes import Publish, Unpublish
from cms.entries.writing.publish_gate import APPROVAL_RULES
from cms.jobs.runner import run_due_jobs
from cms.permissions import roles
from cms.permissions.scope import OPERATIONS, Grant, Scopes
from tests.api_client import ok
from tests.change_sets import at, carry_out, propose, redefine, release, update
from tests.check_fixtures import add_check
from tests.conftest import SETUP


@pytest.fixture
def close_gate(live_mug):
    """Adds a rule that refuses everything. The test must then meet it, and leave live as it was."""
    asked, before = [], []

    def refuse(actor, types, request):
        asked.extend(each.name for each in types)
        raise Forbidden("Legal must approve this.")

    def close():
        before.append(Publication.objects.count())
        APPROVAL_RULES.append(refuse)

    yield close
    APPROVAL_RULES.remove(refuse)
    assert (set(asked), [Publication.objects.count()]) == ({"product"}, before)


@pytest.mark.parametrize(("move", "body"), [("/publish", {"version": 2}), ("/unpublish", {})])
def test_a_direct_move(editor, live_mug, close_gate, move, body):
    editor.update(live_mug, price=1)
    close_gate()
    assert editor.post(live_mug, move, **body).status_code == 403


def test_a_bulk_publish_whatever_its_override(shop, editor, close_gate):
    writes = [Publish(editor.create("product", name=name)["id"], 1) for name in ("Cup", "Jug")]
    close_gate()
    with pytest.raises(Forbidden):
        write_entries(editor.actor, shop, writes, override="Urgent")


def test_a_delete(editor, live_mug, close_gate):
    close_gate()
    assert editor.delete(live_mug).status_code == 403


def test_an_import(close_gate, tmp_path):
    (tmp_path / "products.csv").write_text("name,price\nCup,3\n")
    close_gate()
    with pytest.raises((CommandError, Forbidden), match="Legal"):
        call_command("import", tmp_path / "products.csv", "--site", "shop", "--type", "product", "--publish")


def test_a_change_set(editor, live_mug, close_gate):
    close_gate()
    assert release(editor, propose(editor, update(live_mug, price=1))).status_code == 403


def test_a_change_set_that_only_defines(editor, close_gate):
    close_gate()
    proposed = propose(
        editor, redefine(editor, "product", lambda fields: fields["name"].update(label="Called"))
    )
    assert release(editor, proposed).status_code == 403


@pytest.mark.parametrize("time", ["at", "revert_at"])
def test_the_start_and_the_end_of_a_schedule(shop, sale, clock, close_gate, time):
    publish_change_set(SETUP, shop, sale.id, digest=sale.digest, **{time: clock.now + timedelta(hours=1)})
    close_gate()
    clock.advance(hours=1)
    run_due_jobs()
    assert ChangeSet.objects.get(status="submitted").failure["detail"] == "Legal must approve this."


def test_auto_publish(make_agent, operator, live_mug, close_gate):
    add_check(operator, "max_change", field="price", percent=20)
    bot = make_agent(product="read,update", credential={"auto_publish": True, "owner": "operator"})
    close_gate()
    proposed = propose(bot, update(live_mug, price=13))
    run_due_jobs(raise_errors=False)
    assert ok(operator.get(at(proposed)))["status"] == "submitted"


def test_a_revert(editor, live_mug, close_gate):
    revert = editor.post(at(carry_out(editor, update(live_mug, price=1))), "/revert").json()
    close_gate()
    assert release(editor, revert).status_code == 403


def test_a_publisher_needs_the_right_on_each_type_that_moves(shop, editor, live_mug, sale):
    editor_scope = roles.BUILT_IN_ROLES["editor"].scope
    scope = replace(editor_scope, types={**editor_scope.types, "product": Grant(OPERATIONS)})
    person = Actor(editor.actor.author, Scopes([scope]))
    with pytest.raises(Forbidden, match="product"):
        publish_change_set(person, shop, sale.id, digest=sale.digest)
    with pytest.raises(Forbidden, match="product"):
        write_entries(person, shop, [Unpublish(live_mug["id"])])
