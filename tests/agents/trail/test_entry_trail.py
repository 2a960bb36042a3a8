"""Who changed this price, on whose instruction, and who approved it."""

import os
import pwd

from django.core.management import call_command

from agents.permissions.tool_calls import call_tool
from agents.tasks.models import TaskRun
from tests.admin_client import queries_for, signed_in
from tests.api_client import SHOP, faults, ok, refusal
from tests.change_sets import SETS, at, release, update


def names(*people):
    return [each and each["actor"]["name"] for each in people]


def reviewed_change(agent, approver, publisher, entry, price):
    body = {"title": "Prices", "operations": [update(ok(agent.get(entry)), price=price)], "submit": True}
    made = ok(agent.send("POST", SETS, body=body, headers={"Remit-On-Behalf-Of": "Zoe"}), 201)
    ok(approver.post(at(made), "/approve", digest=ok(approver.get(at(made)))["digest"]))
    ok(release(publisher, made))
    return made


def test_one_request_answers_it_as_far_as_the_caller_may_know(
    price_bot, editor, operator, auditor, make_person, live_mug
):
    made = reviewed_change(price_bot, editor, operator, live_mug, 14)
    editor.update(live_mug, name="Cup")
    step, created = auditor.list(live_mug, "/trail", field="price")
    assert step["changes"] == [{"field": "price", "locale": None, "before": 12.5, "after": 14}]
    assert names(step, step["approvals"][0], step["published"]) == [
        price_bot.credential.name,
        "editor",
        "operator",
    ]
    assert (step["change_set"]["id"], created["operation"]) == (made["id"], "create")
    assert editor.list(live_mug, "/trail", field="price") == [step, created]

    [seen, _] = make_person("viewer").list(live_mug, "/trail", field="price")
    unknown = dict.fromkeys(("on_behalf_of", "tool", "request_id", "change_set"))
    assert seen == step | unknown | {"approvals": []}
    assert "Zoe" not in signed_in("viewer").get(f"/admin/sites/shop/entries/{live_mug['id']}/trail/").text
    assert refusal(price_bot.get(live_mug, "/trail"))["part"] == "tool"

    call = ok(auditor.get(f"/calls/{step['call']}"))
    assert (step["tool"], step["on_behalf_of"], call["change_set"]["id"]) == (
        "propose_changes",
        "Zoe",
        made["id"],
    )
    assert call["versions"] == [{"site": "shop", "entry": live_mug["id"], "version": step["version"]}]
    assert ok(editor.get(live_mug, f"/versions/{step['version']}"))["call"] == call["id"]


def test_a_value_counts_as_published_only_if_it_went_live(editor, live_mug):
    for data in ({"price": 1}, {"price": 2}, {"name": "Cup"}):
        editor.update(live_mug, **data)
    editor.publish(live_mug)
    editor.update(live_mug, price=3)
    steps = editor.list(live_mug, "/trail", field="price", limit=2)
    assert [step["published"] and step["published"]["version"] for step in steps] == [None, 4, None, 1]


def test_a_hidden_field_is_neither_shown_nor_known(editor, make_person, live_mug):
    editor.update(live_mug, cost=777, price=2)
    narrow = make_person(product={"operations": ["read"], "read_fields": ["name", "price"]})
    assert [each["field"] for each in narrow.list(live_mug, "/trail")[0]["changes"]] == ["price"]
    assert "Unknown field" in faults(narrow.get(live_mug, "/trail", field="cost"))["field"]


def test_the_page_is_linked_to_and_takes_no_more_queries_as_it_grows(price_bot, editor, operator, live_mug):
    client, entry, counts = signed_in("operator"), f"/admin/sites/shop/entries/{live_mug['id']}/", []
    for price in (14, 15):
        reviewed_change(price_bot, editor, operator, live_mug, price)
        counts.append(queries_for(client, f"{entry}trail/"))
    assert counts[0] == counts[1]
    for path in (entry, f"{entry}history/"):
        assert f"{entry}trail/?field=price" in client.get(path).text


def test_an_import_names_its_file_and_the_system_user(operator, shop, tmp_path, monkeypatch):
    monkeypatch.setenv("SUDO_USER", "ada")
    (path := tmp_path / "prices.csv").write_text("sku,name,price\nPOT,Pot,4\n")
    for _ in range(2):
        call_command("import", path, "--site", "shop", "--type", "product", "--key", "sku")
    user = f"{pwd.getpwuid(os.getuid()).pw_name} (sudo by ada)"
    [event] = operator.list("/events", name="site.file_imported")
    assert (event["file"], event["system_user"], event["created"]) == ("prices.csv", user, 1)
    [step] = operator.list(operator.list(f"{SHOP}/types/product/entries")[0], "/trail")
    assert (step["message"], step["started_by"]["name"]) == ("Imported from prices.csv", user)


def test_a_change_by_a_task_names_who_asked_and_for_what(model, operator, price_bot, live_mug, make_person):
    order = {"credential": price_bot.credential.name, "instruction": "Round it.", "entries": [live_mug["id"]]}
    task = ok(operator.post(f"{SHOP}/tasks", **order), 201)
    agent = price_bot.actor
    agent.run_id, agent.started_by = TaskRun.objects.get(task=task["id"]).id, operator.actor.author
    assert not call_tool(
        agent, "update_entry", {"id": live_mug["id"], "base_version": 1, "data": {"price": 13}}
    ).is_error
    step, seen = (each.list(live_mug, "/trail")[0] for each in (operator, make_person("author")))
    assert (step["started_by"], step["instruction"]) == ({"kind": "person", "name": "operator"}, "Round it.")
    assert (seen["started_by"], seen["instruction"]) == (None, None)


def test_the_review_page_shows_the_claim_to_those_who_read_the_whole_site(
    price_bot, editor, make_person, live_mug
):
    make_person(name="narrow", product="read,approve")
    address = (
        f"/admin/sites/shop/change-sets/{reviewed_change(price_bot, editor, editor, live_mug, 14)['id']}/"
    )
    pages = [signed_in(name).get(address) for name in ("editor", "narrow")]
    assert [(each.status_code, "Zoe" in each.text) for each in pages] == [(200, True), (200, False)]
