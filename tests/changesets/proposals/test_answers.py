from agents.permissions.tool_calls import call_tool
from cms.core.ids import ids_in
from tests.api_client import SHOP, nothing_written, ok
from tests.change_sets import SETS, at, propose, update


def test_an_answer_leads_with_what_to_do_next(price_bot, editor, live_mug):
    change_set = propose(price_bot, update(live_mug, price=10), submit=False)
    assert next(iter(change_set)) == "next_step"
    assert "Submit it" in change_set["next_step"]
    assert "waits for a person" in ok(price_bot.post(at(change_set), "/submit"))["next_step"]
    editor.update(live_mug, price=11)
    assert ok(price_bot.get(at(change_set)))["next_step"].startswith("It has `conflicts`")


def test_it_names_the_readable_texts_that_cite_a_changed_fact(price_bot, make_agent, editor, live_mug):
    page = editor.publish(editor.create("page", title="Offer", body=f"{{{{fact:{live_mug['id']}.price}}}}"))
    reader = make_agent(product="read,update", page="read")
    answer = propose(reader, update(live_mug, price=10))
    assert answer["cited_by"] == [{"entry": page["id"], "title": "Offer", "cites": ["price"]}]
    assert "1 live text cites a fact that this changes" in answer["next_step"]
    assert "cited_by" not in propose(reader, update(live_mug, name="Beaker"))
    assert "cited_by" not in propose(price_bot, update(live_mug, price=10))


def test_a_brief_answer_has_a_sample_with_excerpts(editor, live_mug):
    long = editor.publish(editor.update(live_mug, description={"en": "a " * 500 + "red" + " b" * 500}))
    edit = update(long) | {"edits": [{"field": "description", "find": "red", "replace": "blue"}]}
    new = [{"op": "create", "type": "category", "data": {"name": str(n)}} for n in range(8)]
    answer = ok(editor.post(SETS, operations=[edit, *new], brief=True), 201)
    assert ("operations" in answer, answer["operation_count"], len(answer["sample"])) == (False, 9, 5)
    [change] = answer["sample"][0]["changes"]
    assert ("red" in change["before"], "blue" in change["after"], len(change["after"])) == (True, True, 102)
    assert answer["sample"][-1]["changes"] == [{"field": "name", "before": None, "after": "7"}]
    assert ok(editor.post(at(answer), "/submit?brief=true"))["sample"] == answer["sample"]
    assert len(ok(editor.get(at(answer)))["operations"]) == 9


def test_a_dry_run_says_so_and_names_only_what_exists(make_agent, live_mug):
    agent = make_agent(product="read,create,update", page="read,create")
    operations = [
        update(live_mug, price=10),
        {"op": "create", "type": "product", "id": "new:cup", "data": {"name": "Cup", "price": 1}},
        {"op": "create", "type": "page", "data": {"body": "Only {{fact:new:cup.price}}"}},
    ]
    with nothing_written():
        by_rest = ok(agent.post(f"{SETS}?dry_run=true", operations=operations, submit=True))
        by_tool = call_tool(agent.actor, "propose_changes", {"operations": operations, "dry_run": True})
        entry = ok(agent.post(f"{SHOP}/types/product/entries?dry_run=true", data={"name": "Cup"}))
    for answer in (by_rest, by_tool.document):
        assert (answer["dry_run"], answer["id"]) == (True, None)
        assert answer["next_step"].startswith("This was a dry run")
        assert set(ids_in(str(answer))) == {live_mug["id"]}
    assert (entry["dry_run"], entry["id"]) == (True, None)
    assert "dry_run" not in propose(agent, *operations)
