"""What each write asks its actor about: the scope can refuse only what it is shown."""

import pytest

from cms.core.actor import System
from cms.core.ids import new_id
from cms.entries.diff import field_names
from cms.entries.writes import Create, Delete, Publish, Restore, Unpublish, Update


class Listener(System):
    """Keeps each question as the operation, the entry's name before and after, and the fields named."""

    def __init__(self):
        super().__init__("listener")
        self.asked, self.operations = [], []

    def check_write(self, content_type, operation, change=None, *, about=None):
        self.operations.append(operation.value)
        if change:
            before, after = (
                data and data[content_type.by_name["name"].id] for data in (change.before, change.after)
            )
            named = [*field_names(content_type, change.paths), *change.unknown]
            self.asked.append(" ".join([operation.value, f"{before}>{after}", *named]))


@pytest.fixture
def asked(try_out):
    def of(*writes, run=try_out):
        listener = Listener()
        run(*writes, by=listener)
        return listener.asked

    return of


@pytest.fixture
def entry(write, live_mug):
    """Live as Mug, and Cup in the draft."""
    write(Update(live_mug["id"], None, {"name": "Cup"}))
    return live_mug["id"]


def test_the_operation_is_asked_for_before_anything_else(try_out, mug):
    listener = Listener()
    try_out(Update(mug["id"], 9), by=listener)
    assert listener.operations == ["update"]


def test_a_create_or_an_update_shows_each_view_that_it_changes(asked, entry):
    assert asked(Create("product", {"name": "Jug", "nothing": 1}, new_id())) == [
        "create None>Jug name nothing"
    ]
    assert asked(Update(entry, None, {"price": 1})) == ["update Cup>Cup price"]
    assert asked(Update(entry, None, {"price": 1}, target="live")) == ["update Mug>Mug price"]
    assert asked(Update(entry, None, {"price": 1}, target="both")) == [
        "update Cup>Cup price",
        "update Mug>Mug",
    ]


def test_a_delete_shows_each_view_that_it_leaves(asked, entry):
    assert asked(Delete(entry, target="draft")) == ["delete Cup>None"]
    assert asked(Delete(entry)) == ["delete Cup>None", "delete Mug>None"]


def test_a_proposed_restore_to_live_shows_what_it_replaces(asked, write, entry):
    write(Delete(entry, target="draft"))
    replacing = ["delete None>Cup", "delete Mug>None", "update Mug>Cup name"]
    assert asked(Restore(entry)) == ["delete None>Cup"]
    assert asked(Restore(entry, "both")) == asked(Unpublish(entry), Restore(entry, "both")) == replacing
    assert asked(Publish(entry, 2), Restore(entry, "both"))[1:] == ["delete None>Cup", "delete Cup>None"]
    assert asked(Restore(entry, "both"), run=write) == ["delete None>Cup"]


def test_a_proposed_publish_shows_its_whole_difference_from_live(asked, write, entry):
    assert asked(Publish(entry, 2)) == asked(Unpublish(entry), Publish(entry, 2)) == ["update Mug>Cup name"]
    assert asked(Publish(entry, 2), Publish(entry, 1))[1] == "update Cup>Mug name"
    assert asked(Delete(entry, target="draft"), Publish(entry, None))[1:] == ["delete Cup>Mug"]
    assert asked(Publish(entry, 2), run=write) == []


def test_create_is_enough_to_propose_publishing_only_what_is_not_live(try_out, write, make_agent, entry):
    agent = make_agent(product="read,create").actor
    assert try_out(Publish(entry, 2), by=agent).problems[0].members["refused"] == ["update"]
    write(Unpublish(entry))
    assert try_out(Publish(entry, 2), by=agent).problems == {}


def test_an_agent_writes_and_deletes_the_draft_alone_unless_it_proposes(write, make_agent, entry):
    written = write(
        Update(entry, 1, {"price": 1}), Delete(entry), by=make_agent(product="read,update,delete").actor
    )
    assert [(each.version, each.live_version) for each in written] == [(3, 1), (4, 1)]


def test_hidden_fields_always_count_in_a_restore(try_out, write, make_agent, live_mug):
    def refused(target, *readable):
        agent = make_agent(product={"operations": ["read", "update", "delete"], "read_fields": [*readable]})
        problems = try_out(Restore(live_mug["id"], target), by=agent.actor).problems
        return [(each.members["part"], each.members["refused"]) for each in problems.values()]

    write(Delete(live_mug["id"], target="draft"))
    assert refused("draft", "sku") == []
    assert refused("draft", "name") == [("fields", [])]
    assert refused("both", "sku") == [("fields", ["(fields that it cannot read)"])]
