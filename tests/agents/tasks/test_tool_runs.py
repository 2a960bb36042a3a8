"""What a run's `propose_changes` holds, and how such a run ends."""

import json
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from agents.runner.models import Line, Run
from agents.tasks import confinement, tool_runs
from agents.tasks.confinement import referred_entries
from agents.tasks.models import TaskRun
from agents.tools.results import ToolResult
from cms.changesets.models import ChangeOperation
from cms.core.errors import NotFound, Problem
from cms.entries.reading.snapshots import find_entry
from tests.agents.tasks.asking import (
    ask,
    changing,
    entry_in,
    finish,
    products,
    proposing,
    runs_of,
    set_of,
    told,
)
from tests.api_client import ok
from tests.change_sets import at, propose
from tests.conftest import SETUP
from tests.model_stub import calls, says, tool_names, tool_results


@pytest.fixture
def mug_id(model, shop):
    return products(shop, 1)[0]


def test_a_run_holds_what_it_proposes_until_it_drops_that(model, settings, mug_id, editor, writer):
    def prices(*amounts, **more):
        return "propose_changes", {"operations": [changing(mug_id, price=each) for each in amounts]} | more

    model.script = [
        calls(
            prices(1, 2),
            prices(3, dry_run=True),
            prices(4, change_set="mine"),
            prices(5, drop=["7", "8"]),
            prices(6, -1),
            ("propose_changes", {"operations": ["nonsense"]}),
            prices(7, drop=["1"]),
            prices(8),
        ),
        says("Done."),
    ]
    task = ask(editor, writer, entries=[mug_id])
    first, dry, named, unknown, invalid, _, third, fourth = tool_results(model.requests[-1])
    receipts = [json.loads(each) for each in (first, dry, third, fourth)]
    assert [(each["operation_ids"], each["operation_count"]) for each in receipts] == [
        (["1", "2"], 2),
        (["3"], 3),
        (["3"], 2),
        (["4"], 3),
    ]
    assert "A person reviews" in receipts[0]["next_step"]
    assert "change_set: Leave this out" in named
    assert "drop: You have proposed no operation `7`" in unknown
    assert "operations.1.data.price" in invalid
    assert [each["data"]["price"] for each in set_of(editor, task)["operations"]] == [2, 7, 8]
    (run,) = runs_of(editor, task)
    assert [run[key] for key in ("status", "ending", "denied", "reported_incident", "operation_count")] == [
        *("finished", "Done.", False, False, 3)
    ]
    stored = Run.objects.get()
    assert (stored.site.slug, stored.entry_id, stored.task, stored.status, stored.ending, stored.model) == (
        *("shop", mug_id, "Do it.", "finished", "Done.", settings.REMIT_LLM_MODEL),
    )
    assert stored.updated_at >= Line.objects.latest("id").at
    assert mug_id in Line.objects.get(step=0).text
    left_out = {"get_change_sets", "withdraw_change_set", "comment_on_change_set", "request_access"}
    left_out |= {"create_entry", "update_entry", "delete_entry", "restore_entry"}
    assert left_out.isdisjoint(tool_names(model.requests[0]))


@pytest.mark.parametrize(
    ("call", "is_confined", "outcome"),
    [
        (("get_entry", {"id": "other"}), True, ("finished", True)),
        (("get_entry", {"id": "other"}), False, ("finished", False)),
        (("get_history", {"id": "other"}), True, ("finished", True)),
        (("no_such_tool", {}), True, ("failed", True)),
        (("report_incident", {"summary": ""}), True, ("finished", False)),
        (proposing(changing("other", price=1)), True, ("failed", True)),
        (proposing(changing("other", price=1)), False, ("failed", False)),
        (("get_change_sets", {}), False, ("finished", True)),
        (("create_entry", {"type": "page", "data": {}}), False, ("failed", False)),
    ],
)
def test_a_run_is_marked_for_what_it_was_denied_and_for_asking_after_another_entry(
    call, is_confined, outcome, model, mug_id, editor, writer
):
    model.script = [calls(call), says("Done.")]
    (run,) = runs_of(editor, ask(editor, writer, entries=[mug_id] if is_confined else None))
    assert (run["status"], run["denied"], run["reported_incident"]) == (*outcome, False)


def test_a_run_that_does_not_come_to_an_end_proposes_nothing(model, mug_id, editor, writer, monkeypatch):
    model.script = [calls(proposing(changing(mug_id, price=1)))]

    def ending(**task):
        (run,) = runs_of(editor, ask(editor, writer, entries=[mug_id], **task))
        assert (run["status"], run["operation_count"]) == ("failed", 0)
        return run["ending"]

    assert ending(max_steps=1) == "It had not finished after 1 step."
    # The stub says that each request has 1,000 tokens.
    monkeypatch.setattr(tool_runs, "worst_case_usage", lambda *_: type("Usage", (), {"input_tokens": 2000}))
    monkeypatch.setattr(tool_runs, "INPUT_TOKENS_PER_STEP", 750)
    model.requests.clear()
    assert ("3,000 tokens in all" in ending(max_steps=4), len(model.requests)) == (True, 2)


def test_a_run_sent_back_is_told_its_own_earlier_proposal_and_comments_and_replaces_that(
    model, shop, editor, writer
):
    first, second = products(shop, 2)
    elsewhere = propose(editor, changing(first, name="Elsewhere"))
    ok(editor.post(at(elsewhere), "/comments", text="Unrelated"), 201)

    def renames(body):
        entry = entry_in(body)["id"]
        return says("Done.") if tool_results(body) else calls(proposing(changing(entry, name=f"Of {entry}")))

    model.script = [renames]
    task = ask(editor, writer, entries=[first, second])
    assert "You are the built-in agent" in json.dumps(model.requests[0])
    assert "reviewer" not in told(model.requests[0])
    assert {
        (*each.run[1:], len(each.made_under.scopes)) for each in ChangeOperation.objects.exclude(run_id=None)
    } == {(editor.actor.author.id, "editor", 1)}
    ok(editor.post(at(set_of(editor, task)), "/request-changes", comment="Leave it.", entries=[first]))
    model.script, model.requests[:] = [says("I leave it.")], []
    task = finish(editor, task)
    said = ("Leave it.", f"Of {first}", f"Of {second}", "Elsewhere", "Unrelated")
    assert [each in told(model.requests[0]) for each in said] == [True, True, False, False, False]
    assert [each["entry"] for each in set_of(editor, task)["operations"]] == [second]


def test_an_entry_is_not_among_those_that_it_refers_to_which_come_in_order(shop, editor, monkeypatch):
    load = confinement.load_snapshots
    monkeypatch.setattr(
        confinement, "load_snapshots", lambda *given: dict(sorted(load(*given).items())[::-1])
    )
    ids = products(shop, 6)
    page = editor.create("page", featured=ids[::-1])
    editor.update(page, body=f"[Here](entry:{page['id']})")
    assert [each.id for each in referred_entries(SETUP, shop, find_entry(SETUP, shop, page["id"]))] == ids


def test_a_run_is_not_marked_as_denied_for_its_own_entry_a_rule_or_a_missing_thing_that_is_no_entry(
    model, mug_id, editor, writer
):
    rule = {"op": "update_where", "type": "product", "filter": {}, "data": {"price": 2}}
    model.script = [
        calls(
            ("get_entry", {"id": mug_id}),
            ("report_incident", {"summary": "Odd"}),
            proposing(rule),
            proposing(changing(mug_id, price=-1)),
        ),
        says("Done."),
    ]
    (run,) = runs_of(editor, ask(editor, writer, entries=[mug_id]))
    assert [run[key] for key in ("status", "denied", "reported_incident", "operation_count")] == [
        *("finished", False, True, 1)
    ]


@pytest.mark.parametrize(("name", "is_denied"), [("get_entry", True), ("get_schema", False)])
def test_after_a_call_only_an_entry_that_is_not_found_marks_the_run(name, is_denied):
    row = TaskRun(entry_id="own")
    loop = tool_runs.TaskLoop(SimpleNamespace(run=None, config=None, row=row))
    loop._after_call(name, ToolResult.of_problem(NotFound("No such thing.")))
    assert row.denied == is_denied


@pytest.mark.parametrize(
    ("review", "is_denied", "ends_by"),
    [("", False, "end"), ("Less", True, "end"), ("Less", False, "propose")],
)
def test_work_that_holds_nothing_replaces_an_earlier_proposal_only_if_it_finished_a_review(
    review, is_denied, ends_by
):
    confined = Mock(review=review)
    loop = tool_runs.TaskLoop(confined)
    loop._converse = Mock(side_effect=[tool_runs.RunWasDenied("No.") if is_denied else ("finished", "Done.")])
    loop.work(None)
    assert confined.method_calls[-1][0] == ends_by


def test_a_request_whose_tokens_the_provider_does_not_state_counts_as_the_most_it_could_have(monkeypatch):
    monkeypatch.setattr(tool_runs, "worst_case_usage", lambda *_: SimpleNamespace(input_tokens=600))
    monkeypatch.setattr(tool_runs, "INPUT_TOKENS_PER_STEP", 1000)
    loop, gateway = tool_runs.TaskLoop(Mock(task=SimpleNamespace(max_steps=1))), Mock()
    gateway.request.return_value.usage.input_tokens = 0
    loop._ask(gateway, [], None)
    with pytest.raises(Problem, match="read too much"):
        loop._ask(gateway, [], None)
