from datetime import date, timedelta

import pytest
from django.utils import timezone

from agents.admin.calls_chart import calls_chart
from agents.calls.models import Call
from agents.credentials.models import Credential
from cms.core.ids import first_id_at, new_id
from tests.admin_client import form_values, queries_for, signed_in
from tests.api_client import SHOP, Caller, nothing_written, ok


@pytest.fixture
def client(operator):
    return signed_in("operator")


def page_of(agent, tail="overview"):
    return f"/admin/credentials/{agent.credential.id}/{tail}/"


def test_the_overview_counts_calls_by_outcome_and_shows_caps_used(client, make_agent, mug):
    caps = {"calls_per_period": {"limit": 3, "period": "1h"}}
    agent = make_agent(product="read", credential={"caps": caps})
    agent.get(mug), agent.get(mug, nonsense=1), agent.delete(mug), agent.get(mug)
    shown = client.get(page_of(agent)).context
    assert shown["usage"]["by_outcome"] == {"succeeded": 1, "failed": 1, "denied": 1, "refused": 1}
    assert shown["caps"][0] == {
        "label": "Calls",
        "limit": 3,
        "period": "hour",
        "used": 3,
        "share": 1,
        "tone": "bad",
    }
    assert [call["words"] for call in shown["denials"]] == ["May not `delete` on `product`"]

    (bar,) = shown["chart"]["bars"]
    assert len(client.get(f"{page_of(agent, 'calls')}?{bar['query']}").context["calls"]) == 4
    refused = client.get(page_of(agent, "calls"), {"outcome": "refused"}).context["calls"]
    assert [call["words"] for call in refused] == ["At its cap: calls"]


def test_bars_are_stacked_to_scale_and_a_lone_denial_shows():
    day = {"day": date(2026, 3, 1), "calls": 3001, "succeeded": 3000, "denied": 1}
    chart = calls_chart([{"day": date(2026, 2, 28), "calls": 0}, day])
    assert chart["scale"] == [4000, 2000, 0]
    assert [(bar["words"], bar["parts"]) for bar in chart["bars"]] == [
        (
            "1 Mar: 3,000 succeeded, 1 denied",
            [
                {"outcome": "succeeded", "y": 25, "height": 75},
                {"outcome": "denied", "y": 23.5, "height": 1.5},
            ],
        )
    ]


UPDATE = {"operations": ["read", "update"]}


@pytest.mark.parametrize(
    ("granted", "data", "added"),
    [
        (
            {"product": UPDATE | {"fields": ["price"]}},
            {"name": "Cup"},
            "change the field `name` of `product`",
        ),
        ({"product": "read"}, {"price": 1}, "update entries of `product`"),
        ({"page": "read"}, {"price": 1}, "read and update entries of `product`"),
        ({"*": "read"}, {"price": 1}, "update entries of `product`"),
        (
            {"product": UPDATE | {"locales": ["de"]}},
            {"description": {"en": "A"}},
            "write `product` in the locale `en`",
        ),
        ({"product": UPDATE, "scope": {"tools": ["get_entry"]}}, {"price": 1}, "use the tool `update_entry`"),
        ({"product": UPDATE, "scope": {"sites": []}}, {"price": 1}, "work in the site `shop`"),
    ],
)
def test_a_denial_links_to_the_grant_that_would_allow_it(client, make_agent, mug, granted, data, added):
    agent = make_agent(**granted)
    assert agent.patch(mug, data=data).status_code == 403
    link = f"{page_of(agent, 'edit')}?allow={Call.objects.get().id}"
    assert f'href="{link}"' in client.get(page_of(agent)).text
    with nothing_written():
        opened = client.get(link)
    assert opened.context["changes"]["added"][0] == added

    sent = form_values(opened, "credential")
    seal = client.post(page_of(agent, "edit"), sent).context["seal"]
    client.post(page_of(agent, "edit"), sent | {"confirm": seal})
    ok(agent.patch(mug, data=data))


def test_what_no_grant_could_allow_has_no_link(client, price_bot, mug):
    (
        price_bot.post(mug, "/publish", version=1),
        price_bot.get("/credentials"),
        price_bot.get(f"{SHOP}/types/made_up"),
    )
    response = client.get(page_of(price_bot))
    assert len(response.context["denials"]) == 3
    assert "?allow=" not in response.text


def test_entries_touched_are_the_agents_own_and_page_to_the_end(client, editor, price_bot, mug):
    editor.update(mug, name="Cup")
    for price in range(52):
        price_bot.update(mug, price=price)
    first = client.get(page_of(price_bot, "entries")).context
    rest = client.get(page_of(price_bot, "entries"), {"cursor": first["next"]}).context
    rows = [(row["title"], *row["changed"]) for row in first["versions"] + rest["versions"]]
    assert (rows, rest["next"]) == ([("Cup", "price")] * 52, None)


def test_rotate_pause_resume_and_revoke_bind_at_once(client, price_bot):
    rotated = Caller(client.post(page_of(price_bot, "rotate")).context["token"])
    assert price_bot.get("/me").status_code == 401
    for button, status in (("pause", 401), ("resume", 200), ("revoke", 401), ("resume", 401)):
        client.post(page_of(price_bot, button))
        assert rotated.get("/me").status_code == status, button


def test_one_switch_pauses_every_agent(client, price_bot, make_agent):
    agents = [price_bot, make_agent(page="read")]
    client.post("/admin/credentials/pause-all/")
    assert [agent.get("/me").status_code for agent in agents] == [401, 401]
    assert "Every agent is paused." in client.get("/admin/").text
    client.post("/admin/credentials/resume-all/")
    assert [agent.get("/me").status_code for agent in agents] == [200, 200]


def test_the_home_page_says_what_agents_did_today_but_shows_editors_no_calls(client, price_bot, mug):
    price_bot.update(mug, price=1), price_bot.update(mug, price=2), price_bot.create("category", name="New")
    price_bot.delete(mug)
    for_operators, for_editors = client.get("/admin/").text, signed_in("editor").get("/admin/").text
    assert "Created 1 entry, changed 1 entry, in 4 calls." in for_operators
    assert "Created 1 entry, changed 1 entry." in for_editors
    assert ("1 denied" in for_operators, "denied" in for_editors) == (True, False)


def test_yesterdays_work_is_not_todays(client, price_bot, mug, monkeypatch):
    price_bot.update(mug, price=1)
    tomorrow = timezone.now() + timedelta(days=1)
    assert first_id_at(tomorrow - timedelta(days=1, seconds=1)) < new_id() < first_id_at(tomorrow)
    monkeypatch.setattr(timezone, "now", lambda: tomorrow)
    assert "1 entry" not in client.get("/admin/").text


def test_events_read_as_sentences_and_filter_by_credential(client, price_bot, make_agent, mug):
    make_agent(page="read")
    (created,) = client.get("/admin/events/", {"name": "entry.created"}).context["events"]
    assert (created["actor"]["name"], created["phrase"], created["title"]) == ("editor", "created", "Mug")
    events = client.get("/admin/events/", {"credential": price_bot.credential.id}).context["events"]
    assert [event["credential_name"] for event in events] == ["price-bot"]


def test_pages_take_as_many_queries_however_much_has_happened(client, editor, price_bot, make_agent):
    def work(agent):
        entry = editor.create("product", name="Mug")
        agent.update(entry, price=1), agent.delete(entry)

    pages = ["/admin/", "/admin/credentials/", "/admin/credentials/new/", "/admin/events/", "/admin/people/"]
    pages += [page_of(price_bot, tail) for tail in ("overview", "calls", "entries", "edit")]
    work(price_bot)
    before = {page: queries_for(client, page) for page in pages}
    for _ in range(4):
        work(price_bot), work(make_agent(product="read,update", credential={"owner": "editor"}))
    assert Credential.objects.count() == 5
    assert {page: queries_for(client, page) for page in pages} == before
    assert max(before.values()) <= 25
