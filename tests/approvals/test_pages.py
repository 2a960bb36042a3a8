"""Approval rules as people meet them in the admin."""

from django.urls import reverse

from cms.changesets.models import ChangeSet
from cms.schema.site_schema import get_site
from tests.admin_client import form_values, signed_in
from tests.api_client import ok
from tests.approval_fixtures import approve
from tests.change_sets import at, propose, update
from tests.conftest import SETUP


def url(name, *more):
    return reverse(f"admin:{name}", args=["shop", *more])


def test_a_rule_is_made_with_the_form_and_says_when_too_few_can_approve(operator, lena):
    client = signed_in("operator")
    values = {"name": "terms", "types": ["product"], "approvals": 2, "roles": ["legal"], "not_author": "on"}
    listed = client.post(url("new-approval-rule"), values, follow=True).text
    assert "lena" in listed
    assert "Too few people" in listed
    assert "already has" in client.post(url("new-approval-rule"), values).text
    client.post(url("remove-approval-rule", "terms"))
    assert get_site(SETUP, "shop").approval_rules == ()


def test_publish_becomes_send_for_review_and_sending_again_updates_the_set(operator, lena, live_mug, rule):
    client, form = signed_in("operator"), url("entry", live_mug["id"])
    assert "Send for review" in client.get(form).text
    for price in (1, 2):
        version = operator.update(live_mug, price=price)["version"]
        confirm = client.get(url("publish"), {"entry": live_mug["id"]}).text
        assert ("Send for review" in confirm, "Publish now" in confirm) == (True, False)
        client.post(url("publish"), {"entry": live_mug["id"], "do": "review"})
        sent = ok(operator.get(at({"id": ChangeSet.objects.get().id})))
        assert (sent["title"], sent["status"], sent["approvals"]) == ("Publish: Mug", "submitted", [])
        assert [each["version"] for each in sent["operations"]] == [version]
        approve(lena, sent)
    assert operator.data(live_mug, view="live")["price"] == 12.5


def test_unpublishing_and_deleting_are_sent_for_review(operator, live_mug, rule):
    client = signed_in("operator")
    client.post(url("unpublish-entry", live_mug["id"]))
    client.post(url("delete-entry", live_mug["id"]) + "?seen=1")
    assert sorted(ChangeSet.objects.values_list("title", "status")) == [
        ("Delete: Mug", "submitted"),
        ("Unpublish: Mug", "submitted"),
    ]
    assert ok(operator.get(live_mug))["status"] == "live"


def test_the_set_waits_for_its_approver_and_then_for_a_publisher(operator, lena, live_mug, rule):
    proposed = propose(operator, update(live_mug, price=1))
    page, clients = (
        url("change-set", proposed["id"]),
        {name: signed_in(name) for name in ("operator", "lena")},
    )

    def waits_for(name):
        return page in clients[name].get(url("inbox"), {"show": "mine"}).text

    before = clients["operator"].get(page).text
    assert "Can approve: " in before
    assert "lena" in before.partition("Can approve: ")[2][:40]
    assert 'value="publish"' not in before
    assert (waits_for("lena"), waits_for("operator")) == (True, False)
    approve(lena, proposed)
    after = clients["operator"].get(page).text
    assert ("Needs approval" in after, 'value="publish"' in after) == (False, True)
    assert waits_for("operator")


def test_a_form_left_open_does_not_undo_a_stricter_setting(operator, rule):
    client, page = signed_in("operator"), url("edit-approval-rule", "terms")
    values = dict(form_values(client.get(page), "rule"))
    ok(operator.patch("/sites/shop/approval-rules/terms", approvals=2, types=["product", "page"]))
    client.post(page, values | {"name": "Terms"})
    (saved,) = get_site(SETUP, "shop").approval_rules
    assert (saved.name, saved.approvals, saved.types) == ("Terms", 2, ("product", "page"))
