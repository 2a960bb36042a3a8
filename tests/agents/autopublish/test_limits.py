"""Creates, deletes and unmeasured numbers wait, unless the operator named them."""

from io import StringIO

import pytest
from django.core.management import call_command

from agents.autopublish.jobs import auto_publish
from cms.core.errors import Forbidden
from cms.entries.writing import publish_gate
from tests.admin_client import form_values, signed_in
from tests.agents.autopublish.test_auto_publish import assert_waits, submit
from tests.api_client import faults, ok
from tests.change_sets import carry_out, propose, redefine, update
from tests.check_fixtures import now

BOT = "/credentials/bot"


def create(**data):
    return {"op": "create", "type": "product", "data": data}


def test_a_number_that_no_check_measured_waits_until_its_field_is_named(bot, operator, editor):
    pot = editor.publish(editor.create("product", name="Pot", cost=30))
    assert_waits(submit(bot, update(pot, cost=0.01)), "does not list `product.cost`")
    assert_waits(submit(bot, update(pot, cost=None)), "does not list `product.cost`")
    assert_waits(submit(bot, update(pot, price=0.01)), "does not list `product.price`")
    assert editor.data(pot, view="live") == {"name": "Pot", "cost": 30}

    ok(operator.patch(BOT, auto_publish_unmeasured=["product.cost"]))
    assert submit(bot, update(pot, cost=1))["status"] == "published"


def test_a_number_inside_a_group_waits_and_the_text_beside_it_does_not(make_agent, operator):
    inner = [{"name": "label", "kind": "text"}, {"name": "fee", "kind": "integer"}]
    operator.define("plan", {"name": "tier", "kind": "group", "fields": inner})
    bot = make_agent(plan="read,update", credential={"auto_publish": True, "owner": "operator"})
    plan = operator.publish(operator.create("plan", tier={"label": "Pro", "fee": 30}))
    assert_waits(submit(bot, update(plan, tier={"fee": 1})), "`plan.tier`")
    assert submit(bot, update(plan, tier={"label": "Plus"}))["status"] == "published"


def test_creates_and_deletes_wait_until_they_are_named(bot, operator, editor):
    pot = editor.publish(editor.create("product", name="Pot"))
    delete = {"op": "delete", "entry": pot["id"], "base_version": pot["version"]}
    assert_waits(submit(bot, create(name="Mug")), "does not list `create`")
    assert_waits(submit(bot, delete), "does not list `delete`")

    ok(operator.patch(BOT, auto_publish_operations=["create", "delete"]))
    assert_waits(submit(bot, update(pot, name="Pan")), "does not list `update`")
    assert_waits(submit(bot, create(name="Mug", price=0.01)), "`product.price`")
    assert submit(bot, create(name="Mug"), delete)["status"] == "published"


def test_publishing_a_deleted_draft_is_a_delete(bot, editor):
    pot = editor.publish(editor.create("product", name="Pot"))
    deleted = ok(bot.delete(pot))
    assert_waits(
        submit(bot, {"op": "publish", "entry": pot["id"], "version": deleted["version"]}), "`delete`"
    )


def test_a_named_field_must_hold_numbers_and_is_followed_through_a_rename(bot, operator):
    for name in ("product.cots", "product.name", "cost"):
        assert name in faults(operator.patch(BOT, auto_publish_unmeasured=[name]))["auto_publish_unmeasured"]
    ok(operator.patch(BOT, auto_publish_unmeasured=["product.cost"]))
    carry_out(
        operator,
        redefine(operator, "product", lambda f: f["cost"].update(name="outlay", renamed_from="cost")),
    )
    assert ok(operator.get(BOT))["auto_publish_unmeasured"] == ["product.outlay"]


def test_the_admin_form_keeps_and_changes_both_settings(bot, operator):
    client, page = signed_in("operator"), f"/admin/credentials/{bot.credential.id}/edit/"
    changed = {
        "auto_publish_operations": ["update", "create"],
        "auto_publish_unmeasured": "product.cost, product.price",
    }
    sent = form_values(client.get(page), "credential") | changed
    asked = client.post(page, sent)
    assert "create live entries without review" in asked.text
    for values in (
        lambda: sent | {"confirm": asked.context["seal"]},
        lambda: form_values(client.get(page), "credential"),
    ):
        assert client.post(page, values()).status_code == 302
        saved = ok(operator.get(BOT))
        assert saved["auto_publish_operations"] == ["update", "create"]
        assert saved["auto_publish_unmeasured"] == ["product.cost", "product.price"]


@pytest.mark.usefixtures("operator")
def test_a_refusal_at_the_gate_leaves_the_set_waiting_and_the_job_done(bot, cup, monkeypatch):
    def needs_two(*_, **__):
        raise Forbidden("This needs two approvals.")

    monkeypatch.setattr(publish_gate, "check_approvals", needs_two)
    proposed = propose(bot, update(cup, price=101))
    auto_publish.call("shop", proposed["id"])
    assert (now(bot, proposed)["status"], now(bot, proposed)["approved_by"]) == ("submitted", None)


def test_the_command_line_sets_both(bot, operator):
    flags = ["--auto-publish-operations", "update,delete", "--auto-publish-unmeasured", "product.cost"]
    call_command("credential", "update", "bot", *flags, stdout=(said := StringIO()))
    assert "`update`, `delete`" in said.getvalue()
    assert ok(operator.get(BOT))["auto_publish_unmeasured"] == ["product.cost"]
    call_command("credential", "update", "bot", "--no-auto-publish", stdout=said)
    assert ok(operator.get(BOT))["auto_publish"] is False
