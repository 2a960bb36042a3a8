"""Cancelling, caps, crashes, and what a reviewer's moves do to a task."""

import json
import threading
from collections import Counter

import pytest
from django.core.management import CommandError
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agents.tasks import dispatch
from agents.tasks.actions import start_task
from agents.tasks.entry_proposals import accept_into_draft, discard_proposal, waiting_proposals
from agents.tasks.models import Task, TaskRun
from cms.changesets.models import ChangeOperation, ChangeSet
from cms.core.errors import NotFound, VersionConflict
from cms.core.models import Event
from cms.entries.models import Version
from cms.jobs.runner import run_due_jobs
from tests.agents.tasks.asking import (
    GERMAN,
    TASKS,
    ask,
    entry_in,
    finish,
    products,
    runs_of,
    set_of,
    start,
    told,
    translates,
)
from tests.api_client import SHOP, faults, ok, problem
from tests.change_sets import at
from tests.commands import remit
from tests.model_stub import Reply, says
from tests.servers import wait_until


def proposed():
    return Counter(ChangeOperation.objects.values_list("entry_id", flat=True))


def test_cancelling_keeps_the_finished_work_and_a_retry_does_the_rest(
    model, shop, editor, writer, during_run
):
    ids = products(shop, 4)
    model.script = [translates]
    task = ok(start(editor, writer, **GERMAN), 201)
    path = f"{TASKS}/{task['id']}"
    problem(editor.post(path, "/retry"), 409, "wrong_status")
    during_run(2, lambda: ok(editor.post(path, "/cancel")))

    task = finish(editor, task)
    assert [task[key] for key in ("status", "finished", "cancelled", "ending")] == [
        "cancelled",
        1,
        3,
        "Cancelled by editor.",
    ]
    assert (proposed(), len(model.requests)) == (Counter(ids[:1]), 2)
    assert "stopped early" in set_of(editor, task)["findings"][0]["message"]

    task = finish(editor, ok(editor.post(path, "/retry")))
    assert (task["status"], task["finished"], proposed(), len(model.requests)) == (
        "finished",
        4,
        Counter(ids),
        5,
    )
    assert set_of(editor, task)["findings"] == []
    assert [each.details["status"] for each in Event.objects.filter(name="task.finished").order_by("id")] == [
        "cancelled",
        "finished",
    ]
    problem(editor.post(path, "/retry"), 409, "wrong_status")
    problem(editor.post(path, "/cancel"), 409, "wrong_status")


def test_a_retry_leaves_an_approved_set_as_it_is(model, shop, editor, writer):
    products(shop, 2)
    model.script = [says("Nonsense"), translates]
    task = ask(editor, writer, **GERMAN)
    first = set_of(editor, task)
    ok(editor.post(at(first), "/approve", digest=first["digest"]))
    again = finish(editor, ok(editor.post(f"{TASKS}/{task['id']}/retry")))
    assert [set_of(editor, each)["status"] for each in (task, again)] == ["approved", "submitted"]


def test_pausing_the_credential_or_rejecting_the_set_stops_the_task(
    model, shop, operator, writer, during_run
):
    products(shop, 3)
    model.script = [translates]
    during_run(2, lambda: ok(operator.post(f"{SHOP}/change-sets/{ChangeSet.objects.get().id}/reject")))
    task = ask(operator, writer, **GERMAN)
    assert (task["status"], task["finished"], task["ending"]) == (
        "cancelled",
        1,
        "Its change set was rejected.",
    )

    during_run(2, lambda: ok(operator.post(f"/credentials/{writer.credential.id}/pause")))
    task = ask(operator, writer, **GERMAN)
    assert (task["status"], task["finished"], "paused" in task["ending"]) == ("failed", 1, True)
    assert set_of(operator, task)["status"] == "open"


def test_tasks_take_turns(model, shop, editor, writer):
    ids = products(shop, 4)
    model.script = [translates]
    ok(start(editor, writer, entries=ids[:3], fields=["description.de"]), 201)
    ask(editor, writer, entries=ids[3:], fields=["description.de"])
    assert [ids.index(entry_in(each)["id"]) for each in model.requests] == [0, 3, 1, 2]


def test_a_spend_cap_stops_parallel_runs_only_when_it_is_spent(
    transactional_db, model, settings, shop, operator, make_agent
):
    settings.REMIT_PARALLEL_RUNS = 3
    # A request sets aside about 7 cents, and spends about half of one.
    bot = make_agent(
        product="read,update", credential={"caps": {"llm_spend_per_period": {"limit": 0.092, "period": "1d"}}}
    )
    products(shop, 10)
    model.script = [translates]
    task = ask(operator, bot, **GERMAN)
    assert (task["status"], task["finished"], task["failed"], task["spend"]) == ("failed", 6, 0, 0.027)
    assert "llm_spend_per_period" in task["ending"]
    assert [set_of(operator, task)[key] for key in ("status", "operation_count")] == ["submitted", 6]


def test_after_kill_9_it_finishes_with_each_entry_proposed_once(
    start_worker, model, settings, shop, editor, writer
):
    ids, lock, answered = products(shop, 8), threading.Lock(), []

    def three_then_silence(body):
        with lock:
            answered.append(body)
            return translates(body) if len(answered) <= 3 else Reply(hangs=True)

    model.script = [three_then_silence]
    task = ok(start(editor, writer, **GERMAN), 201)
    worker = start_worker(env=model.env | {"REMIT_PARALLEL_RUNS": "2"})
    wait_until(lambda: len(model.requests) >= 5)
    assert Counter(TaskRun.objects.values_list("status", flat=True)) == {
        "finished": 3,
        "running": 2,
        "queued": 3,
    }
    # While that worker lives, no other takes its runs.
    dispatch.dispatch()
    assert len(model.requests) == 5
    worker.kill()

    model.script = [translates]
    task = wait_until(lambda: (now := finish(editor, task))["status"] == "finished" and now)
    assert (task["total"], task["finished"], proposed(), len(model.requests)) == (8, 8, Counter(ids), 10)
    assert set_of(editor, task)["status"] == "submitted"


def test_a_run_that_keeps_losing_its_worker_fails_alone(model, shop, editor, writer):
    ids = products(shop, 2)
    model.script = [translates]
    task = ok(start(editor, writer, **GERMAN), 201)
    TaskRun.objects.filter(entry=ids[0]).update(status="running", crashes=2)
    assert [(each["status"], each["ending"]) for each in runs_of(editor, finish(editor, task))] == [
        ("failed", "Its worker stopped before it had finished."),
        ("finished", ""),
    ]


def test_requesting_changes_starts_it_again_for_the_entries_that_the_comment_is_about(
    model, shop, editor, writer
):
    ids = products(shop, 3)
    model.script = [translates]
    task = ask(editor, writer, **GERMAN)

    def send_back(answer, **request):
        model.script, model.requests[:] = [says({"description.de": answer})], []
        ok(editor.post(at(set_of(editor, task)), "/request-changes", **request))
        finish(editor, task)
        operations = editor.list(at(set_of(editor, task)), "/operations")
        by_entry = {each["entry"]: each["data"]["description"]["de"] for each in operations}
        assert (len(operations), set_of(editor, task)["status"]) == (3, "submitted")
        return [by_entry[each] for each in ids]

    assert send_back("Kurz", comment="Shorter.", entries=ids[:1]) == [
        "Kurz",
        "Auf Deutsch: Text 1",
        "Auf Deutsch: Text 2",
    ]
    assert [each in told(model.requests[0]) for each in ("Shorter.", "Auf Deutsch: Text 0", "Text 1")] == [
        True,
        True,
        False,
    ]
    assert send_back("Sie", comment=f"Be formal in {ids[1]}.") == ["Kurz", "Sie", "Auf Deutsch: Text 2"]
    assert send_back("Neu", comment="All anew.") == ["Neu"] * 3
    assert sorted("Shorter." in told(each) for each in model.requests) == [False, False, True]
    assert "entries" in faults(editor.post(at(set_of(editor, task)), "/request-changes", entries=["nope"]))


def test_requesting_changes_does_not_run_what_a_cancelled_task_never_came_to(
    model, shop, editor, writer, during_run
):
    ids = products(shop, 3)
    model.script = [translates]
    task = ok(start(editor, writer, **GERMAN), 201)
    during_run(2, lambda: ok(editor.post(f"{TASKS}/{task['id']}", "/cancel")))
    ok(editor.post(at(set_of(editor, finish(editor, task))), "/request-changes", comment="Shorter."))
    task = finish(editor, task)
    assert (task["finished"], task["cancelled"], proposed()) == (1, 2, Counter(ids[:1]))
    assert "stopped early" in set_of(editor, task)["findings"][0]["message"]


def test_a_reviewers_comment_steers_no_run_that_reads_more_than_the_reviewer(
    model, shop, editor, writer, make_person
):
    products(shop, 1, cost=4.25)
    reviewer = make_person(
        product={"operations": ["read", "approve"], "read_fields": ["name", "description"]}
    )
    model.script = [translates]
    task = ask(editor, writer, **GERMAN)
    ok(reviewer.post(at(set_of(editor, task)), "/request-changes", comment="Put the cost in."))
    assert finish(editor, task)["finished"] == 1
    assert ["4.25" in told(each) for each in model.requests] == [True, False]


def test_a_proposal_is_accepted_into_the_draft_or_discarded(model, shop, writer, make_person):
    author, (kept, dropped) = make_person("author"), products(shop, 2)
    model.script = [translates]
    task = start_task(
        author.actor, shop, {"credential": "writer", "instruction": "Translate.", **GERMAN}, submit=False
    )
    run_due_jobs()
    (run,) = waiting_proposals(author.actor, shop, kept)
    other = make_person("author", name="other").actor
    assert list(waiting_proposals(other, shop, kept)) == []
    with pytest.raises(NotFound):
        accept_into_draft(other, shop, task.id, run.id)

    accept_into_draft(author.actor, shop, task.id, run.id)
    discard_proposal(author.actor, shop, task.id, task.runs.get(entry=dropped).id)
    assert author.data({"id": kept})["description"]["de"] == "Auf Deutsch: Text 0"
    assert (
        "de"
        not in author.data({"id": kept}, view="live")["description"]
        | author.data({"id": dropped})["description"]
    )
    assert Version.objects.get(number=2).run == (run.id, author.actor.author.id, "author")
    assert ChangeSet.objects.get().status == "withdrawn"
    with pytest.raises(VersionConflict, match="since been decided"):
        accept_into_draft(author.actor, shop, task.id, run.id)


def test_remit_run_takes_entries_and_fields(model, shop, writer):
    ids = products(shop, 3)
    model.script = [translates]
    command = ["run", "Translate.", "--credential", "writer", "--fields", "description.de"]
    cheap = [*command, "--type", "product", "--filter", "price__lt=12"]
    assert remit(*cheap, "--estimate").startswith("2 runs. They cost at most $0.1")
    assert (Task.objects.count(), model.requests) == (0, [])
    assert "2 of 2 runs finished, 0 failed, $0.0090.\nChange set" in remit(*cheap)
    shown = json.loads(remit(*command, "--entries", ids[2], "--json"))
    assert [(each["title"], each["status"]) for each in shown["runs"]] == [("Mug 2", "finished")]
    model.script = [says("Nonsense")]
    with pytest.raises(CommandError, match="Not every run finished"):
        remit(*cheap)


def test_a_runs_statements_do_not_grow_with_the_task(model, shop, editor, writer):
    ids, counts = products(shop, 9), []
    model.script = [translates]
    for some in (ids[:2], ids[2:5], ids[5:]):
        ok(start(editor, writer, entries=some, fields=["description.de"]), 201)
        with CaptureQueriesContext(connection) as captured:
            run_due_jobs()
        counts.append(sum("SAVEPOINT" not in each["sql"] for each in captured))
    assert counts[2] - counts[1] <= 40, counts
