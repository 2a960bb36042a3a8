import pytest

from tests.api_client import ok, problem
from tests.change_sets import propose, update
from tests.check_fixtures import add_check, found, now


@pytest.fixture(params=[{"types": ["page"]}, {"fields": ["body"]}])
def banned(request, operator):
    add_check(operator, "banned_terms", terms=["cheap"], **request.param)


def citing(entry):
    return f"Buy {{{{fact:{entry['id']}.name}}}}."


def test_a_changed_fact_is_read_once_a_checked_text_cites_it(editor, live_mug, banned):
    proposed = propose(editor, update(live_mug, name="Cheap mug"))
    assert found(proposed) == []
    editor.publish(editor.create("page", body=citing(live_mug)))
    assert found(now(editor, proposed)) == [("banned_terms", live_mug["id"], "name")]


def test_a_newly_cited_fact_is_read_and_told_only_to_its_readers(
    editor, operator, make_agent, live_mug, banned
):
    editor.publish(editor.update(live_mug, name="Cheap mug"))
    page, agent = (
        editor.publish(editor.create("page", body="Buy.")),
        make_agent(page="read,update", product="read"),
    )
    proposed = propose(agent, update(page, body=citing(live_mug)))
    assert found(proposed) == [("banned_terms", page["id"], "body")]
    types = {
        "page": {"operations": ["read", "update"]},
        "product": {"operations": ["read"], "read_fields": ["sku"]},
    }
    ok(operator.patch(f"/credentials/{agent.credential.id}", scope={"sites": ["shop"], "types": types}))
    assert found(now(agent, proposed)) == []


def test_a_refusal_tells_a_publisher_nothing_of_a_cited_fact_that_is_hidden(
    editor, make_person, live_mug, banned
):
    editor.publish(editor.update(live_mug, name="Cheap mug"))
    page = editor.create("page", body=citing(live_mug))
    narrow = make_person(page="read,update,publish", product={"operations": ["read"], "read_fields": ["sku"]})
    told = [
        "`cheap`" in problem(each.post(page, "/publish", version=1), 409, "checks_failed")["detail"]
        for each in (editor, narrow)
    ]
    assert told == [True, False]
