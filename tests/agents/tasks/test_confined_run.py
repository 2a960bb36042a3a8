"""The steps of one run, taken by hand, so that something can happen between any two."""

from copy import copy

import pytest
from django.db import connection

from agents.gateway.config import configured_model
from agents.runner.models import Run
from agents.tasks import confined_run, confinement
from agents.tasks.confined_run import ConfinedRun
from agents.tasks.models import Task, TaskRun, TaskStatus
from cms.changesets.models import ChangeOperation, ChangeSet, Comment
from cms.core import limits
from cms.core.errors import Denied, Invalid, NotFound, TooLarge
from cms.entries.reading.snapshots import load_snapshots
from cms.people.members import set_role
from cms.permissions.resources import Action, Resource
from cms.schema.site_schema import get_site
from tests.agents.tasks.asking import TASKS, changing, products, start
from tests.api_client import ok
from tests.change_sets import carry_out, redefine
from tests.conftest import SETUP


@pytest.fixture
def mugs(model, shop):
    return products(shop, 2)


@pytest.fixture
def queue(editor, writer):
    """Starts a task. Each of its runs gets its own copy of it, as in another worker."""

    def runs(person=editor, **task):
        key = ok(start(person, writer, **task), 201)["id"]
        rows = TaskRun.objects.filter(task_id=key).order_by("entry_id")
        return [ConfinedRun(Task.objects.get(id=key), each, configured_model()) for each in rows]

    return runs


def begun(run):
    assert run.claim()
    run.begin()
    return run


def finish(run, *operations):
    run.propose(run.admit(), operations, TaskStatus.FINISHED, "Done.")
    return TaskRun.objects.get(id=run.row.id)


def sent_back(run, reviewer, text="Shorter."):
    """The next try, which is to act on a comment."""
    comment = Comment.objects.create(
        change_set_id=run.task.change_set_id, text=text, **reviewer.author.columns()
    )
    row = TaskRun.objects.create(task=run.task, entry_id=run.row.entry_id, comments=[comment.id])
    return begun(ConfinedRun(run.task, row, run.config))


def test_the_scope_that_begin_makes_confines_the_agent_of_every_later_admit(mugs, shop, queue):
    run = begun(queue(entries=mugs)[0])
    assert (run.review, run.run.entry_id) == ("", mugs[0])
    for agent in (run.agent, run.admit()):
        assert list(load_snapshots(agent, shop, mugs)) == mugs[:1]
        with pytest.raises(Denied, match="This run may write only"):
            agent.check(Action.UPDATE, Resource("shop", "product", entry=mugs[1]))


def test_admit_keeps_the_earlier_role_and_begin_needs_an_entry_that_the_present_role_reads(
    mugs, shop, operator, writer, make_person, queue
):
    author = make_person("author")
    make_person("narrow", product={"operations": ["read", "update"], "read_entries": mugs[:1]})
    ok(operator.patch(f"/credentials/{writer.credential.id}", open_to=["author", "narrow"]))
    first, second = queue(author, entries=mugs, may_read=["product"])
    set_role(SETUP, "author", "narrow", "shop")
    begun(first)
    with pytest.raises(NotFound, match="may no longer read it"):
        begun(second)
    with pytest.raises(Denied, match="This run may not use the type `page`"):
        confinement.on_behalf_of(writer.actor, first._starter(), "shop").check(
            Action.READ, Resource("shop", "page")
        )
    set_role(SETUP, "author", "author", "shop")
    assert list(load_snapshots(first.admit(), shop, mugs)) == mugs[:1]


def test_claim_and_note_each_write_in_one_transaction_and_the_first_note_stores_the_role_hash(
    mugs, editor, queue
):
    run, waiting = queue(entries=mugs)
    outside, depths = len(connection.atomic_blocks), []

    def record(execute, sql, *more):
        if sql.startswith(("INSERT", "UPDATE")):
            depths.append(len(connection.atomic_blocks) - outside)
        return execute(sql, *more)

    with connection.execute_wrapper(record):
        begun(run).note(0, "Told.")
    assert depths == [1] * 4
    assert TaskRun.objects.get(id=run.row.id).role_hash == confinement.role_hash(editor.actor, "shop")
    ok(editor.post(f"{TASKS}/{run.task.id}/cancel"))
    assert (waiting.claim(), Run.objects.count()) == (False, 1)
    long_named = ConfinedRun(run.task, run.row, "m" * 300).run
    assert len(long_named.model) == Run._meta.get_field("model").max_length


def test_the_end_of_a_run_stores_its_own_marks_even_if_it_is_not_wanted_any_more(mugs, shop, queue, clock):
    runs = failed, stopped, cancelled, finished = list(map(begun, queue(entries=[*mugs, *products(shop, 2)])))
    TaskRun.objects.filter(id=stopped.row.id).update(status=TaskStatus.CANCELLED)
    assert (failed.is_wanted(), stopped.is_wanted()) == (True, False)
    failed.row.reported_incident = stopped.row.denied = True
    clock.advance(seconds=5)
    assert failed.end(TaskStatus.FAILED, "No.", for_operators="Why.")
    assert not stopped.end(TaskStatus.FINISHED, "Late.")
    marks = TaskRun.objects.order_by("entry_id").values_list("denied", "reported_incident")
    assert list(marks) == [(False, True), (True, False), (False, False), (False, False)]
    cancelled.end(TaskStatus.CANCELLED, "Capped.")
    finished.end(TaskStatus.FINISHED, "Done.")
    stored = [Run.objects.get(id=each.row.id) for each in runs]
    assert [(each.status, each.ending) for each in stored] == [
        *(("failed", "No. Why."), ("interrupted", "Late."), ("interrupted", "Capped."), ("finished", "Done."))
    ]
    assert {each.updated_at for each in stored} == {clock.now}


def test_runs_propose_into_one_growing_set_and_store_nothing_if_that_is_full(mugs, shop, queue, monkeypatch):
    idle, first, second, third = map(begun, queue(entries=[*mugs, *products(shop, 2)]))
    assert (finish(idle).status, idle.task.change_set_id) == ("finished", None)
    for run in (first, second):
        assert finish(run, changing(run.entry.id, price=1)).operation_count == 1
        assert run.task.change_set_id == ChangeSet.objects.get().id
    monkeypatch.setattr(limits, "OPERATIONS_PER_CHANGE_SET", 2)
    with pytest.raises(TooLarge):
        finish(third, changing(third.entry.id, price=1))
    assert third.is_wanted()
    finish(sent_back(first, SETUP))
    assert ChangeOperation.objects.get().entry_id == second.entry.id


def test_what_a_run_proposes_is_checked_again_if_the_site_changed_before_the_lock(
    mugs, shop, operator, queue, monkeypatch
):
    run, before = begun(queue(entries=mugs)[0]), get_site(SETUP, "shop")
    carry_out(operator, redefine(operator, "product", lambda fields: fields["price"].update(max=50)))
    monkeypatch.setattr(confined_run, "get_site", lambda agent, slug: before)
    with pytest.raises(Invalid, match=r"^operations\.0\.data\.price"):
        finish(run, changing(mugs[0], price=51))


def test_only_a_confined_run_stores_real_changes_without_their_rules_and_keeps_its_starters_scope(
    mugs, shop, editor, queue
):
    rule = {"op": "update_where", "type": "product", "filter": {}, "data": {"price": 1}}
    confined, whole = begun(queue(entries=mugs)[0]), begun(queue()[0])
    edit = {"field": "description", "find": "Text", "replace": "Word"}
    operations = [changing(mugs[0], name="Mug 0"), changing(mugs[0]) | {"edits": [edit]}, rule]
    agent = confined.admit()
    held = copy(agent.narrower)
    confined.propose(agent, operations, TaskStatus.FINISHED, "")
    finish(whole, rule)
    stored = [ChangeSet.objects.get(id=each.task.change_set_id) for each in (confined, whole)]
    assert [(each.operation_count, len(each.rules)) for each in stored] == [(2, 0), (2, 1)]
    assert stored[0].operations.first().made_under.scopes == confinement.role_scopes(editor.actor, "shop")
    assert agent.narrower == held
    deleting = finish(begun(queue(entries=mugs)[0]), {"op": "delete", "entry": mugs[0], "base_version": 1})
    assert deleting.operation_count == 1


def test_the_earlier_proposal_that_a_run_is_told_is_its_own_tasks_as_far_as_its_reviewer_reads(
    mugs, make_person, queue
):
    other = begun(queue()[0])
    finish(other, changing(mugs[0], name="Foreign"))
    sent_back(other, SETUP, "Unrelated")
    run = begun(queue()[0])
    creates = ({"op": "create", "type": "category", "data": {"name": f"No. {n}."}} for n in range(2, 202))
    finish(
        run,
        {"op": "create", "type": "page", "data": {"title": "Hidden"}},
        changing(mugs[0], name="Own"),
        *creates,
    )
    review = sent_back(run, make_person(product="read,approve", category="read,approve").actor).review
    said = ("Shorter.", "Own", "No. 200.", "No. 201.", "Foreign", "Unrelated", '"page"')
    assert [each for each in said if each in review] == ["Shorter.", "Own", "No. 200."]


def test_only_a_run_that_fills_fields_retranslates_and_so_must_bring_back_what_was_lost(model, shop, queue):
    ids = products(shop, 1, description={"en": "[Care](https://example.com/care)", "de": "Pflege"})
    again = changing(ids[0], description={"de": "Die Pflege"})
    assert finish(begun(queue(entries=ids)[0]), again).operation_count == 1
    with pytest.raises(Invalid, match="loses what `en` has"):
        finish(begun(queue(entries=ids, fields=["description.de"])[0]), again)
