from datetime import timedelta

from django.utils import timezone

from cms.core.actor import System
from cms.people.actions import add_person, set_active
from tests.admin_client import signed_in
from tests.api_client import SHOP, faults, ok

PAGE = f"/admin{SHOP}/activity/"


def names(caller, **query):
    return [each["name"] for each in caller.list(f"{SHOP}/events", **query)]


def test_events_are_filtered_by_time_actor_and_kind(operator, price_bot, mug):
    middle = timezone.now().isoformat()
    price_bot.update(mug, price=3)
    assert names(operator, since=middle) == names(operator, actor="price-bot") == ["entry.updated"]
    assert names(operator, actor=price_bot.credential.id, since="1h") == ["entry.updated"]
    assert names(operator, name="entry.*", until=middle) == ["entry.created"]
    assert list(faults(operator.get(f"{SHOP}/events", since="lately"))) == ["since"]
    assert list(faults(operator.get(f"{SHOP}/events", name="nothing.*"))) == ["name"]

    def shown(**query):
        return [each["name"] for each in signed_in("operator").get(PAGE, query).context["events"]]

    today = timezone.now().date()
    assert shown(actor="editor", name="entry.*", until=today) == ["entry.created"]
    assert shown(since=today + timedelta(days=1)) == []
    pages = (signed_in("operator").get(each).text for each in (PAGE, "/admin/events/"))
    assert ["Oldest first" in each for each in pages] == [False, True]


def test_changed_settings_are_shown_before_and_after(operator, make_agent, make_person):
    bot = make_agent(product="read", credential={"caps": {"calls_per_period": {"limit": 5, "period": "1h"}}})
    path = f"/credentials/{bot.credential.id}"
    wider = {"sites": ["shop"], "types": {"product": {"operations": ["read", "delete"]}}}
    for _ in range(2):
        ok(operator.patch(path, caps={}, scope=wider, description=""))
    (event,) = operator.list("/events", name="credential.updated")
    assert event["settings"] == ["caps", "scope"]
    ok(operator.post(f"{SHOP}/checks", name="words", kind="banned_terms", config={"terms": ["cheap"]}), 201)
    ok(operator.patch(f"{SHOP}/checks/words", severity="warn"))
    ok(operator.post(f"{SHOP}/approval-rules", name="legal", approvals=1), 201)
    make_person("writer", page="read,update")
    make_person("manager", name="max")

    lines = [line for each in signed_in("operator").get(PAGE).context["events"] for line in each["changes"]]
    assert {
        "May now delete entries of `product`",
        "Severity: block → warn",
        "Approvals: none → 1",
        "May now read and update entries of `page`",
    } < set(lines)
    assert any(line.endswith("5 per hour → none") for line in lines)
    seen_by_manager = signed_in("max").get(PAGE).text
    assert "block → warn" in seen_by_manager
    assert bot.credential.name not in seen_by_manager


def test_a_webhook_is_not_sent_a_credential_s_settings(operator, make_agent):
    hook = ok(operator.post(f"{SHOP}/webhooks", url="https://example.org/hook", events=["*"]), 201)
    make_agent(product="read")
    (delivery,) = operator.list(f"{SHOP}/webhooks/{hook['id']}/deliveries", limit=1)[:1]
    assert delivery["event"] == "credential.created"
    assert not {"before", "after"} & delivery["payload"]["data"].keys()


def test_auto_publishing_is_off_while_its_operator_is_disabled(operator, make_agent):
    add_person(System("test"), "olga", "operator", None)
    bot = make_agent(product="read,update", credential={"owner": "olga", "auto_publish": True})
    path = f"/credentials/{bot.credential.id}"

    def says():
        return ok(operator.get(path))["auto_publish"], ok(bot.get("/me"))["auto_publish"]

    assert says() == (True, True)
    set_active(operator.actor, "olga", active=False)
    assert says() == (False, False)
    assert ok(operator.patch(path, auto_publish=True))["auto_publish"]
    assert says() == (True, True)


def test_a_denied_call_names_its_entry(operator, price_bot, mug):
    assert price_bot.patch(mug, data={"name": "Cup"}).status_code == 403
    assert price_bot.delete(mug).status_code == 403
    path = f"/credentials/{price_bot.credential.id}/calls"
    assert [each["problem"]["entry"] for each in operator.list(path)] == [mug["id"]] * 2
    assert signed_in("operator").get(f"/admin{path}/").text.count("<bdi>Mug</bdi>") == 2
