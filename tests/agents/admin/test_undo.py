import pytest

from tests.admin_client import signed_in
from tests.api_client import SHOP, nothing_written, ok


def undo(agent, **sent):
    return signed_in("operator").post(f"/admin/credentials/{agent.credential.id}/undo/", sent)


@pytest.mark.parametrize(
    "sent", [{"span": "1h"}, {"span": "all"}, {"span": "moment", "moment": "2001-01-01T09:30"}]
)
def test_undo_pauses_the_agent_prepares_a_change_set_and_lists_what_is_kept(operator, make_agent, mug, sent):
    agent = make_agent(product="read,update")
    agent.update(mug, price=0, name="Free")
    operator.update(mug, name="Cup")
    shown = undo(agent, **sent).context
    assert agent.get("/me").status_code == 401
    assert [(each["title"], each["field"]) for each in shown["kept"]] == [("Cup", "name")]
    assert operator.data(mug)["price"] == 0

    prepared = shown["report"]["change_set"]
    ok(operator.post(f"{SHOP}/change-sets/{prepared['id']}/publish", digest=prepared["digest"]))
    assert (operator.data(mug)["name"], operator.data(mug)["price"]) == ("Cup", 12.5)


@pytest.mark.parametrize(
    "sent",
    [
        {"span": "moment"},
        {"span": "moment", "moment": "2999-01-01T00:00"},
        {"span": "1h", "moment": "2001-01-01T00:00"},
    ],
)
def test_a_moment_that_is_missing_unused_or_to_come_undoes_nothing(operator, price_bot, sent):
    with nothing_written():
        assert list(undo(price_bot, **sent).context["form"].errors) == ["moment"]
    ok(price_bot.get("/me"))


def test_the_moment_is_read_on_the_operators_own_clock(operator, price_bot):
    shown = undo(price_bot, span="moment", moment="2001-01-01T09:30", moment_offset="+02:00").context
    assert shown["report"]["since"] == "2001-01-01T07:30:00Z"
