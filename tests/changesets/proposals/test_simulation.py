"""What a digest covers, and what a reviewer is told of the proposer."""

import pytest

from agents.credentials.actions import pause_credential, update_credential
from cms.changesets.proposals.actions import open_change_set
from cms.changesets.proposals.simulation import simulate_change_set
from cms.changesets.publishing import publish_change_set
from cms.core.errors import ScopeDenied
from cms.schema.site_schema import get_site
from cms.sites.actions import create_site
from tests.change_sets import redefine, update
from tests.conftest import SETUP

NOTE = {"op": "define", "definition": {"name": "note", "fields": [{"name": "text", "kind": "text"}]}}


def simulated(change_set):
    return simulate_change_set(SETUP, get_site(SETUP, "shop"), change_set)


@pytest.fixture
def carry_out(shop):
    def run(*operations):
        change_set = open_change_set(SETUP, shop, operations=operations)
        publish_change_set(SETUP, shop, change_set.id, digest=change_set.digest)

    return run


def narrow(agent, sites=("shop",), **grants):
    types = {name: {"operations": operations.split()} for name, operations in grants.items()}
    update_credential(SETUP, agent.credential.id, {"scope": {"sites": list(sites), "types": types}})


def test_the_digest_covers_each_part_of_an_operation_but_not_its_key_order(editor, submit, mug):
    cup, change_set = editor.create("product", name="Cup"), submit({"op": "publish", "entry": mug["id"]})
    stored, digests = change_set.operations, {change_set.digest}
    for change in ({"op": "delete"}, {"entry_id": cup["id"]}, {"payload": {"message": "", "target": "both"}}):
        stored.update(**change)
        digests.add(simulated(change_set).digest)
    stored.update(payload={"target": "both", "message": ""})
    assert len(digests | {simulated(change_set).digest}) == 4


def test_the_digest_covers_the_live_version_that_a_whole_entry_replaces(editor, submit, live_mug):
    change_set = submit({"op": "unpublish", "entry": live_mug["id"]})
    editor.publish(editor.update(live_mug, name="Cup"))
    assert simulated(change_set).digest != change_set.digest


def test_a_change_to_the_draft_alone_replaces_no_live_value(submit, carry_out, live_mug):
    change_set = submit(update(live_mug, price=10) | {"target": "draft"})
    carry_out(update(live_mug, price=9) | {"target": "live"})
    assert simulated(change_set).digest == change_set.digest


def test_the_digest_covers_the_defaults_that_a_new_entry_would_get(editor, submit, carry_out):
    change_set = submit({"op": "create", "type": "page", "data": {}})
    digests = [change_set.digest]
    for change in (
        lambda fields: fields.update(note={"name": "note", "kind": "json"}),
        lambda fields: fields["title"].update(default="New"),
        lambda fields: fields["title"].update(default="Newer"),
        lambda fields: fields["body"].update(default=fields["title"].pop("default")),
    ):
        carry_out(redefine(editor, "page", change))
        digests.append(simulated(change_set).digest)
    assert (digests[0] == digests[1], len(set(digests))) == (True, 4)


def test_the_digest_covers_the_revision_that_a_definition_replaces(editor, submit, carry_out):
    change_set = submit(NOTE)
    carry_out(NOTE)
    simulation = simulated(change_set)
    assert simulation.digest_without_conflicts != change_set.digest
    assert [each.code for each in simulation.plan.problems.values()] == ["duplicate_value"]


def test_an_entry_of_a_type_that_the_set_no_longer_defines_is_a_conflict(submit):
    change_set = submit(NOTE, {"op": "create", "type": "note", "data": {}})
    change_set.operations.filter(op="define").delete()
    assert [each.code for each in simulated(change_set).plan.problems.values()] == ["version_conflict"]


def test_a_digest_tells_which_operations_a_conflict_kept_from_view(editor, submit, live_mug):
    change_set = submit(update(live_mug, price=10), update(live_mug, name="Cup"))
    digests = set()
    for draft in ({"price": 1}, {"price": 12.5, "name": "Jug"}):
        editor.update(live_mug, **draft)
        digests.add(simulated(change_set).digest)
    change_set.operations.filter(position=1).update(op="unpublish")
    assert len({*digests, simulated(change_set).digest, change_set.digest}) == 4


def test_a_problem_that_hides_no_operation_leaves_the_digest(editor, submit, live_mug):
    change_set = submit(update(live_mug, sku="CUP"))
    editor.create("product", sku="CUP")
    simulation = simulated(change_set)
    assert (list(simulation.plan.problems), simulation.digest) == ([0], change_set.digest)


@pytest.mark.parametrize(
    ("name", "left"),
    [
        ("note", {"*": "read update"}),
        ("note", {"note": "read create"}),
        ("page", {"page": "read create"}),
    ],
    ids=["to make it", "to read what it refers to", "to revise it"],
)
def test_a_definition_needs_today_what_it_needed_when_it_was_proposed(make_agent, submit, name, left):
    agent = make_agent(note="read,create", page="read,update", product="read")
    note = {"name": "note", "fields": [{"name": "about", "kind": "reference", "to": ["page"]}]}
    relabel = redefine(agent, "page", lambda fields: fields["title"].update(label="Heading"))
    change_set = submit({"op": "define", "definition": note} if name == "note" else relabel, by=agent.actor)
    assert simulated(change_set).warnings == []
    narrow(agent, **left)
    assert [each.code for each in simulated(change_set).warnings] == ["narrowed"]


@pytest.mark.parametrize(("operations", "counted"), [(0, "1 operation:"), (2, "2 operations:")])
def test_a_proposer_that_has_lost_the_site_is_allowed_none_of_the_set(shop, price_bot, operations, counted):
    blog = create_site(SETUP, {"slug": "blog", "name": "Blog"})
    creates = [{"op": "create", "type": "category", "data": {}}] * operations
    change_set = open_change_set(price_bot.actor, shop, operations=creates)
    narrow(price_bot, [blog.slug], category="read create")
    with pytest.raises(ScopeDenied):
        simulate_change_set(price_bot.actor, shop, change_set)
    pause_credential(SETUP, "price-bot")
    paused, narrowed = simulated(change_set).warnings
    assert (paused.code, narrowed.code, counted in narrowed.message) == ("paused", "narrowed", True)


def test_a_set_is_worked_out_twice_only_if_its_agent_meets_a_problem(
    editor, price_bot, submit, live_mug, sale, django_assert_max_num_queries
):
    def reads_of_entries(change_set):
        with django_assert_max_num_queries(20) as queries:
            simulation = simulated(change_set)
        assert simulation.batch.actor is simulation.batch.targets.actor
        assert not simulation.batch.actor.author.is_agent
        return sum("entries_entry" in each["sql"] for each in queries)

    agents = submit(update(live_mug, price=10), by=price_bot.actor)
    once = reads_of_entries(sale)
    assert reads_of_entries(agents) == once
    editor.update(live_mug, price=1)
    assert reads_of_entries(sale) < reads_of_entries(agents)


def test_the_key_order_of_a_default_is_no_change(editor, submit, carry_out):
    def give(default):
        note = {"name": "note", "kind": "json", "default": default}
        carry_out(
            redefine(
                editor, "page", lambda fields: fields.setdefault("note", note).update(note, help=str(default))
            )
        )

    give({"a": 1, "b": 2})
    change_set = submit({"op": "create", "type": "page", "data": {}})
    give({"b": 2, "a": 1})
    assert simulated(change_set).digest == change_set.digest


def test_an_update_of_a_field_that_has_lost_its_locales_is_a_conflict(editor, submit, carry_out):
    cup = editor.publish(editor.create("product", name="Cup", description={"en": "Tall"}))
    change_set = submit(update(cup, description={"en": "Wide"}), update(cup, price=3))
    carry_out(redefine(editor, "product", lambda fields: fields["description"].update(localized=False)))
    assert [each.code for each in simulated(change_set).plan.problems.values()] == ["version_conflict"]
