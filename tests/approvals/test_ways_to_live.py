"""Under a rule, no way to live works without its approval. An operator tries each."""

from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command

from agents.autopublish.jobs import auto_publish
from cms.changesets.models import ChangeSet
from cms.changesets.publishing import publish_change_set
from cms.changesets.review.reviewers import sets_waiting_for
from cms.core.errors import ApprovalRequired
from cms.entries.actions import write_entries
from cms.entries.writes import Publish, Update
from cms.jobs.runner import run_due_jobs
from cms.schema.site_schema import get_site
from tests.admin_client import signed_in
from tests.api_client import nothing_written, ok, problem
from tests.approval_fixtures import add_rule, approve
from tests.change_sets import at, carry_out, propose, redefine, release, update
from tests.check_fixtures import add_check


def refused(response):
    return problem(response, 409, "approval_required")


def live_price(operator, entry):
    return operator.data(entry, view="live")["price"]


@pytest.mark.parametrize(("move", "body"), [("/publish", {"version": 2}), ("/unpublish", {})])
def test_a_direct_move(operator, live_mug, rule, move, body):
    operator.update(live_mug, price=1)
    with nothing_written():
        answer = refused(operator.post(live_mug, move, **body))
    assert "`terms` needs 1 approval from the role `legal`" in answer["detail"]
    assert (answer["rule"], answer["rules"][0]["missing"]) == ("terms", 1)


def test_a_bulk_write_whatever_its_override(shop, operator, live_mug, rule):
    bulk = [Publish(operator.create("product", name=name)["id"], 1) for name in ("Cup", "Jug")]
    for writes in (bulk, [Update(live_mug["id"], None, {"price": 1}, target="live")]):
        with nothing_written(), pytest.raises(ApprovalRequired):
            write_entries(operator.actor, shop, writes, override="Urgent")


def test_a_delete(operator, live_mug, rule):
    with nothing_written():
        refused(operator.delete(live_mug))


def test_an_import(rule, tmp_path):
    (tmp_path / "products.csv").write_text("name,price\nCup,3\n")
    with nothing_written(), pytest.raises((CommandError, ApprovalRequired), match="`terms` needs"):
        call_command("import", tmp_path / "products.csv", "--site", "shop", "--type", "product", "--publish")


def test_a_change_set_now_or_later(operator, lena, live_mug, rule, clock):
    proposed, later = propose(operator, update(live_mug, price=1)), clock.now + timedelta(hours=1)
    for more in ({}, {"override": "Urgent"}, {"at": later.isoformat()}, {"revert_at": later.isoformat()}):
        with nothing_written():
            refused(release(operator, proposed, **more))
    approve(lena, proposed)
    ok(operator.post(at(proposed), "/publish"))
    assert live_price(operator, live_mug) == 1


def test_a_change_set_that_only_defines(operator, rule):
    relabel = redefine(operator, "product", lambda fields: fields["name"].update(label="Called"))
    proposed = propose(operator, relabel)
    with nothing_written():
        refused(release(operator, proposed))


def test_a_schedule_from_before_the_rule_can_be_approved_in_time_or_fails(operator, lena, live_mug, clock):
    later = (clock.now + timedelta(hours=1)).isoformat()
    saved, lost = (propose(operator, update(live_mug, **data)) for data in ({"cost": 2}, {"price": 1}))
    for each in (saved, lost):
        ok(release(operator, each, at=later))
    add_rule(types=["product"], roles=["legal"])
    assert approve(lena, saved)["status"] == "scheduled"
    clock.advance(hours=1)
    run_due_jobs()
    assert ChangeSet.objects.get(id=lost["id"]).failure["code"] == "approval_required"
    live = operator.data(live_mug, view="live")
    assert (live["price"], live["cost"]) == (12.5, 2)


def test_auto_publish_waits_although_its_operator_could_approve(shop, make_agent, operator, live_mug):
    add_check(operator, "max_change", field="price", percent=20)
    bot = make_agent(product="read,update", credential={"auto_publish": True, "owner": "operator"})
    add_rule(types=["product"])
    proposed = propose(bot, update(live_mug, price=13))
    auto_publish.call("shop", proposed["id"])
    waiting = ok(bot.get(at(proposed)))
    assert (waiting["status"], waiting["approvals"]) == ("submitted", [])
    assert "An approval rule applies" in waiting["findings"][0]["message"]
    with pytest.raises(ApprovalRequired):
        publish_change_set(operator.actor, shop, proposed["id"], digest=waiting["digest"], automatic=True)


def test_a_revert(operator, live_mug):
    revert = operator.post(at(carry_out(operator, update(live_mug, price=1))), "/revert").json()
    add_rule(types=["product"])
    with nothing_written():
        refused(release(operator, revert))


def test_drafts_and_other_types_need_none(operator, live_mug, rule):
    operator.update(live_mug, price=1)
    assert operator.publish(operator.create("page", title="Home"))["status"] == "live"


def test_a_fact_that_a_covered_text_cites(operator, lena, live_mug):
    operator.publish(operator.create("page", body=f"It costs {{{{fact:{live_mug['id']}.price}}}}."))
    add_rule(types=["page"], roles=["legal"])
    operator.publish(operator.update(live_mug, cost=1))
    proposed = propose(operator, update(live_mug, price=2))
    assert [each["missing"] for each in proposed["approval_rules"]] == [1]
    assert sets_waiting_for(lena.actor, get_site(lena.actor, "shop")) == [proposed["id"]]
    with nothing_written():
        refused(release(operator, proposed))
    approve(lena, proposed)
    ok(operator.post(at(proposed), "/publish"))
    draft = operator.update(live_mug, price=3)
    refused(operator.post(live_mug, "/publish", version=draft["version"]))
    assert (
        "Send for review" in signed_in("operator").get(f"/admin/sites/shop/publish/?entry={draft['id']}").text
    )


def test_a_revision_of_a_type_whose_fact_a_covered_text_cites(operator, lena, live_mug):
    operator.publish(operator.create("page", body=f"It is {{{{fact:{live_mug['id']}.name}}}}."))
    add_rule(types=["page"], roles=["legal"])
    proposed = propose(
        operator, redefine(operator, "product", lambda fields: fields["name"].update(label="N"))
    )
    assert sets_waiting_for(lena.actor, get_site(lena.actor, "shop")) == [proposed["id"]]
    with nothing_written():
        refused(release(operator, proposed))


@pytest.mark.parametrize(
    "change",
    [
        {"drop_locales": ["de"]},
        {"rename_locales": {"en": "de", "de": "en"}},
        {"rename_locales": {"de": "fr"}},
        {"locales": ["de", "en"]},
    ],
)
def test_a_change_of_locales(operator, change):
    operator.publish(operator.create("product", name="Cup", description={"en": "No refunds", "de": "Gern"}))
    add_rule(types=["product"])
    with nothing_written():
        refused(operator.patch("/sites/shop", **change))
    ok(operator.patch("/sites/shop", locales=["en", "de", "it"]))
    ok(operator.patch("/sites/shop", drop_locales=["it"]))


def test_a_change_of_locales_between_approval_and_publishing(operator, lena):
    add_rule(types=["product"], roles=["legal"])
    cup = operator.create("product", name="Cup", description={"en": "No refunds", "de": "Gern"})
    proposed = approve(lena, propose(operator, {"op": "publish", "entry": cup["id"], "version": 1}))
    ok(operator.patch("/sites/shop", rename_locales={"en": "de", "de": "en"}))
    refused(release(operator, ok(operator.get(at(proposed)))))
