from tests.api_client import problem
from tests.change_sets import at, propose, update


def test_a_clash_with_the_sets_own_operation_says_which_to_drop(editor, price_bot, mug):
    proposed = propose(price_bot, update(mug, price=5))

    def correct():
        response = price_bot.post(at(proposed), "/operations", operations=[update(mug, price=14)])
        return problem(response, 409, "version_conflict")["detail"]

    assert proposed["operations"][0]["operation_id"] in correct()
    editor.update(mug, price=20)
    assert "changed meanwhile" in correct()
