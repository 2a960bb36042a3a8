"""What a run's `propose_changes` holds, and how such a run ends."""

import json

import pytest

from agents.runner.models import Line, Run
from agents.tasks import tool_runs
from tests.agents.tasks.asking import ask, changing, products, proposing, runs_of, set_of
from tests.model_stub import calls, says, tool_names, tool_results


@pytest.fixture
def mug_id(model, shop):
    return products(shop, 1)[0]


def test_a_run_holds_what_it_proposes_until_it_drops_that(model, settings, mug_id, editor, writer):
    def propose(*prices, **more):
        return "propose_changes", {"operations": [changing(mug_id, price=each) for each in prices]} | more

    model.script = [
        calls(
            propose(1, 2),
            propose(3, dry_run=True),
            propose(4, change_set="mine"),
            propose(5, drop=["7", "8"]),
            propose(6, -1),
            ("propose_changes", {"operations": ["nonsense"]}),
            propose(7, drop=["1"]),
            propose(8),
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
    assert mug_id in Line.objects.get(step=0).text
    left_out = {"get_change_sets", "withdraw_change_set", "comment_on_change_set", "delete_entry"}
    assert left_out.isdisjoint(tool_names(model.requests[0]))


@pytest.mark.parametrize(
    ("call", "is_confined", "outcome"),
    [
        (("get_entry", {"id": "other"}), True, ("finished", True)),
        (("get_entry", {"id": "other"}), False, ("finished", False)),
        (("get_history", {"id": "other"}), True, ("finished", True)),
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
