"""An agent looks at what it proposed, and answers its reviewer."""

from cms.changesets.models import Comment
from tests.api_client import nothing_written, ok, problem
from tests.change_sets import SETS, at, carry_out, propose, redefine, release, update
from tests.mcp_client import answer, refused
from tests.media.pictures import picture, upload


def test_an_entry_is_read_as_the_set_would_leave_it(make_agent, editor, live_mug):
    agent = make_agent(product={"operations": ["read", "create", "update"], "read_fields": ["name", "price"]})
    new = {"op": "create", "type": "product", "data": {"name": "Cup"}}
    change_set = propose(agent, update(live_mug, price=14), new)
    mug = answer(agent, "get_entry", id=live_mug["id"], change_set=change_set["id"])
    assert mug == ok(agent.get(at(change_set), f"/entries/{live_mug['id']}"))
    assert (mug["data"], agent.data(live_mug)["price"]) == ({"name": "Mug", "price": 14}, 12.5)
    cup = change_set["operations"][1]["entry"]
    assert answer(agent, "get_entry", id=cup, change_set=change_set["id"])["data"] == {"name": "Cup"}
    stranger = make_agent(product="read,update")
    assert refused(stranger, "get_entry", id=cup, change_set=change_set["id"])["code"] == "not_found"
    ok(agent.post(at(change_set), "/operations", operations=[update(mug, price=15)]))
    ok(release(editor, change_set))
    assert agent.data(live_mug, view="live")["price"] == 15
    problem(agent.get(at(change_set), f"/entries/{cup}"), 409, "wrong_status")


def test_an_entry_that_has_left_the_scope_is_not_read_through_a_set(make_agent, editor, live_mug):
    agent = make_agent(product={"operations": ["read", "update"], "read_where": {"name": "Mug"}})
    change_set = propose(agent, update(live_mug, price=14))
    editor.update(live_mug, name="Secret")
    problem(agent.get(at(change_set), f"/entries/{live_mug['id']}"), 404, "not_found")


def test_one_call_amends_comments_and_resubmits_or_does_none(price_bot, editor, live_mug):
    change_set = propose(price_bot, update(live_mug, price=99))
    ok(editor.post(at(change_set), "/request-changes"))
    redo = {"drop": [change_set["operations"][0]["operation_id"]], "comment": "Now 14.", "submit": True}
    with nothing_written():
        refused(price_bot, "propose_changes", change_set=change_set["id"], **redo)
    assert not Comment.objects.exists()
    done = ok(price_bot.post(at(change_set), "/operations", operations=[update(live_mug, price=14)], **redo))
    assert (done["status"], done["operation_count"]) == ("submitted", 1)
    ok(editor.post(at(change_set), "/request-changes"))
    done = answer(
        price_bot, "propose_changes", change_set=change_set["id"], comment="It is right.", submit=True
    )
    assert (done["status"], [each["text"] for each in done["comments"]]) == (
        "submitted",
        ["Now 14.", "It is right."],
    )


def test_commenting_on_the_way_needs_the_tool_for_comments(make_agent, live_mug):
    agent = make_agent(product="read,update", scope={"tools": ["propose_changes"]})
    change_set = propose(agent, update(live_mug, price=14))
    assert refused(agent, "propose_changes", change_set=change_set["id"], comment="Hi")["part"] == "tool"


def test_only_an_agents_own_new_uploads_come_along(make_agent, editor):
    agent = make_agent(page="read,create", asset="read,create,update")
    own, unused, taken_down, theirs = (ok(upload(who, picture(4, 4)), 201) for who in (*[agent] * 3, editor))
    agent.update(theirs, title="Mine now")
    ok(editor.post(editor.publish(taken_down), "/unpublish"))
    body = " ".join(f"![A mug](asset:{each['id']})" for each in (own, taken_down, theirs))
    change_set = propose(agent, {"op": "create", "type": "page", "data": {"body": body}})
    assert [(each["op"], each["entry"]) for each in change_set["operations"][1:]] == [("publish", own["id"])]
    editor.publish(taken_down)
    editor.publish(theirs)
    ok(release(editor, change_set))
    assert [ok(editor.get(each))["status"] for each in (own, unused)] == ["live", "draft"]


def test_an_agents_diff_has_excerpts_of_a_long_text(make_agent, editor):
    words = " ".join(f"word{number}" for number in range(2000))
    page = editor.publish(editor.create("page", body=words))
    agent, changed = make_agent(page="read,update"), words.replace("word900 ", "NEW ")
    change_set = propose(agent, update(page, body=changed))
    [short] = answer(agent, "get_change_sets", id=change_set["id"], part="diff")["results"][0]["changes"]
    assert (short["excerpt"], len(short["after"]) < 300) == (True, True)
    assert short["before"].replace("word900 ", "NEW ") == short["after"] != short["before"]
    for whole in (editor.list(at(change_set), "/diff"), agent.list(at(change_set), "/diff", whole="true")):
        assert whole[0]["changes"][0]["after"] == changed


def test_a_list_has_the_digest_and_conflicts_of_the_set_itself(price_bot, editor, live_mug):
    change_set = propose(price_bot, update(live_mug, price=14))
    editor.publish(editor.update(live_mug, price=20))
    [listed], alone = answer(price_bot, "get_change_sets")["results"], ok(price_bot.get(at(change_set)))
    assert listed["digest"] == alone["digest"] == editor.list(SETS)[0]["digest"] != change_set["digest"]
    assert listed["conflicts"] == alone["conflicts"] != []


def test_restore_entry_takes_what_its_refusal_names(make_agent, editor):
    agent, page = make_agent(page="read,delete"), editor.create("page", title="Not a number")
    ok(editor.delete(page))
    retyped = {"name": "title", "kind": "integer"}
    carry_out(
        editor,
        redefine(editor, "page", lambda fields: fields.update(title=retyped)),
    )
    assert "`skip_unfit`" in refused(agent, "restore_entry", id=page["id"])["detail"]
    assert answer(agent, "restore_entry", id=page["id"], skip_unfit=True)["deleted"] is False


def test_a_bad_idempotency_key_is_named_as_a_tool_takes_it(price_bot):
    [fault] = refused(price_bot, "create_entry", type="category", data={}, idempotency_key="é")["errors"]
    assert fault["path"] == "idempotency_key"


def test_two_sets_bring_along_the_same_upload(make_agent, editor):
    agent = make_agent(page="read,create", asset="read,create,update")
    photo = ok(upload(agent, picture(4, 4)), 201)
    page = {"op": "create", "type": "page", "data": {"body": f"![A mug](asset:{photo['id']})"}}
    first, second, third = (propose(agent, page) for _ in range(3))
    ok(release(editor, first))
    waiting = ok(editor.get(at(second)))
    assert (waiting["conflicts"], waiting["digest"]) == ([], second["digest"])
    ok(editor.post(at(ok(release(editor, second))), "/revert"), 201)
    assert ok(editor.get(photo))["status"] == "live"
    editor.publish(editor.update(photo, title="Another"))
    assert ok(editor.get(at(third)))["conflicts"]
