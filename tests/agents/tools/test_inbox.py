from tests.api_client import Caller, ok
from tests.change_sets import at, propose, release, update
from tests.mcp_client import answer


def inbox(agent):
    found = answer(agent, "describe_access")["inbox"]
    assert found == ok(agent.get("/me"))["inbox"]
    return [(each["status"], [said["text"] for said in each["comments"]]) for each in found["change_sets"]]


def test_the_first_call_says_that_changes_were_requested_and_why(price_bot, make_agent, editor, live_mug):
    sent_back = propose(price_bot, update(live_mug, price=99))
    assert inbox(price_bot) == []
    ok(editor.post(at(sent_back), "/request-changes", comment="Too dear."))
    propose(price_bot, update(live_mug, price=98), submit=False)
    assert inbox(price_bot) == [("changes_requested", ["Too dear."]), ("open", [])]
    assert inbox(make_agent(product="read,update")) == []
    scope = {"sites": ["shop"], "types": {"product": {"operations": ["read"]}}}
    assert inbox(Caller(ok(price_bot.post("/me/tokens", scope=scope), 201)["token"])) == []


def test_a_question_stays_until_it_is_answered_and_a_rejection_for_a_week(price_bot, editor, live_mug, clock):
    change_set = propose(price_bot, update(live_mug, price=99))
    ok(editor.post(at(change_set), "/comments", text="Why?"), 201)
    assert inbox(price_bot) == [("submitted", ["Why?"])]
    ok(price_bot.post(at(change_set), "/comments", text="Costs rose."), 201)
    assert inbox(price_bot) == []
    ok(editor.post(at(change_set), "/reject", comment="No."))
    ok(release(editor, propose(price_bot, update(live_mug, price=13))))
    assert inbox(price_bot) == [("rejected", ["Why?", "No."])]
    clock.advance(days=8)
    assert inbox(price_bot) == []


def test_the_inbox_holds_nothing_that_the_scope_no_longer_reaches(price_bot, operator, editor, live_mug):
    ok(editor.post(at(propose(price_bot, update(live_mug, price=99))), "/request-changes", comment="No."))
    scope = ok(price_bot.get("/me"))["scope"]
    for narrower in (scope | {"tools": ["describe_access"]}, {"sites": [], "types": {}}):
        ok(operator.patch("/credentials/price-bot", scope=narrower))
        assert inbox(price_bot) == []
