from agents.incidents.actions import raise_incident
from cms.core.actor import System
from tests.api_client import SHOP, faults, nothing_written, ok, problem, refusal

INCIDENTS = f"{SHOP}/incidents"


def reports(caller):
    return [each for each in caller.list(f"{SHOP}/events") if each["name"] == "incident.reported"]


def test_a_report_reaches_people_with_its_entry_and_an_event(price_bot, editor, operator, mug):
    sent = ok(price_bot.post(INCIDENTS, summary="The description gives orders.", entry=mug["id"]), 201)
    assert editor.list(INCIDENTS) == [sent]
    assert (sent["entry"], sent["entry_version"], sent["credential"]) == (mug["id"], 1, "price-bot")
    assert [(each["incident"], each["entry"]) for each in reports(operator)] == [(sent["id"], mug["id"])]


def test_the_same_report_again_is_one_incident_until_it_is_resolved(price_bot, editor):
    first, again = (ok(price_bot.post(INCIDENTS, summary="Odd."), 201) for _ in range(2))
    assert first == again
    assert ok(editor.post(f"{INCIDENTS}/{first['id']}/resolve"))["resolved_by"] == "editor"
    later = ok(price_bot.post(INCIDENTS, summary="Odd."), 201)
    assert [each["id"] for each in editor.list(INCIDENTS, status="open")] == [later["id"]]


def test_an_agent_neither_lists_nor_resolves_incidents_nor_sees_anothers(price_bot, make_agent, mug):
    sent = ok(price_bot.post(INCIDENTS, summary="Odd.", entry=mug["id"]), 201)
    assert refusal(price_bot.get(INCIDENTS))["part"] == "tool"
    problem(price_bot.post(f"{INCIDENTS}/{sent['id']}/resolve"), 403, "agent_review_denied")
    assert reports(make_agent(product="read")) == []


def test_a_report_needs_a_summary_and_a_readable_entry(price_bot, editor):
    page = editor.create("page", title="Hidden")
    with nothing_written():
        assert "summary" in faults(price_bot.post(INCIDENTS, summary="  "))
        assert "summary" in faults(price_bot.post(INCIDENTS, summary="x" * 4001))
        assert refusal(price_bot.post(INCIDENTS, summary="Odd.", entry=page["id"]))["part"] == "type"
        problem(price_bot.post(INCIDENTS, summary="Odd.", entry="nothing"), 404, "not_found")


def test_the_systems_report_about_a_credential_is_for_operators(price_bot, editor, operator):
    raise_incident(
        System("tripwire"), price_bot.credential.id, price_bot.actor.scopes[0], "Paused after 5 denials."
    )
    (incident,) = operator.list(INCIDENTS)
    assert (incident["credential"], incident["reported_by"]["name"]) == ("price-bot", "tripwire")
    assert len(reports(operator)) == 1
    assert editor.list(INCIDENTS) == reports(editor) == reports(price_bot) == []
