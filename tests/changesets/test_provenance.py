"""Who made each operation, and by which scopes it is judged again."""

import pytest

from cms.changesets.models import ChangeOperation, OperationScopes
from cms.changesets.proposals.actions import edit_change_set, open_change_set
from cms.changesets.proposals.simulation import simulate_change_set
from cms.changesets.publishing import publish_change_set
from cms.changesets.queries import ChangeSetReader
from cms.core.errors import Forbidden, NotFound
from cms.core.ids import new_id
from cms.entries.actions import write_entries
from cms.entries.models import Version
from cms.entries.reading.event_lists import readable_events
from cms.entries.writes import Update
from cms.people.actions import set_active
from cms.people.members import set_role
from tests.api_client import ok
from tests.change_sets import at, propose, update
from tests.conftest import SETUP


@pytest.fixture
def bot(make_agent):
    return make_agent(product="read,update").actor


def as_token(bot):
    token = bot.narrowed([bot.credential.scope])
    token.token_id = new_id()
    return token


def warnings(shop, change_set):
    return [each.code for each in simulate_change_set(SETUP, shop, change_set).warnings]


def test_operations_and_versions_name_their_run_and_who_started_it(shop, bot, editor, live_mug):
    bot.run_id, bot.started_by = new_id(), editor.actor.author
    write_entries(bot, shop, [Update(live_mug["id"], None, {"name": "Cup"})])
    change_set = open_change_set(bot, shop, operations=[update(live_mug, price=1)], submit=True)
    publish_change_set(SETUP, shop, change_set.id, digest=change_set.digest)
    made = [change_set.operations.get(), *Version.objects.filter(author_id=bot.author.id)]
    assert len(made) > 2
    assert {each.run for each in made} == {(bot.run_id, editor.actor.author.id, "editor")}
    assert Version.objects.get(number=1).run == (None, None, None)


@pytest.mark.parametrize("beside_others", [False, True])
def test_an_operation_is_judged_again_by_the_scopes_that_it_was_made_under(
    shop, bot, make_agent, editor, live_mug, beside_others
):
    grant = {"operations": ["read", "update"], "where": {"name": "Mug"}}
    only_mugs = make_agent(
        name="mugs", scope={"sites": ["shop"], "types": {"product": grant}}
    ).credential.scope
    others = [update(editor.create("product", name="Cup"), price=2)] if beside_others else []
    change_set = open_change_set(bot, shop, operations=others)
    for operation in (update(live_mug, price=1), update(live_mug, description={"en": "Blue."})):
        edit_change_set(bot.narrowed([only_mugs]), shop, change_set.id, add=[operation])
    assert (warnings(shop, change_set), OperationScopes.objects.count()) == ([], 1)
    editor.update(live_mug, name="Jug")
    assert warnings(shop, change_set) == ["narrowed"]
    ChangeOperation.objects.update(made_under=None)
    assert warnings(shop, change_set) == []


def test_two_task_tokens_share_no_change_set(shop, bot, live_mug):
    first, second = as_token(bot), as_token(bot)
    own, credentials = open_change_set(first, shop), open_change_set(bot, shop)
    assert (
        ChangeSetReader(first, shop, own.id).change_set
        == ChangeSetReader(bot, shop, own.id).change_set
        == own
    )
    for change_set in (own, credentials):
        with pytest.raises(NotFound):
            ChangeSetReader(second, shop, change_set.id)
    assert not readable_events(second, shop).filter(change_set_id__isnull=False)
    with pytest.raises(Forbidden, match="task token"):
        edit_change_set(bot, shop, own.id, add=[update(live_mug, price=1)])


def test_a_persons_set_is_simulated_as_that_person(editor, operator, live_mug):
    proposed = propose(editor, update(live_mug, price=1))
    set_role(SETUP, "editor", "viewer")
    assert [each["code"] for each in ok(operator.get(at(proposed)))["warnings"]] == ["narrowed"]


def test_a_disabled_persons_set_warns_and_keeps_its_digest(editor, operator, live_mug):
    proposed = propose(editor, update(live_mug, price=1))
    set_active(SETUP, "editor", active=False)
    assert [each["code"] for each in ok(operator.get(at(proposed)))["warnings"]] == ["disabled"]
    assert ok(operator.post(at(proposed), "/publish", digest=proposed["digest"]))["status"] == "published"
