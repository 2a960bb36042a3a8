from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone
from django_tasks_db.models import DBTaskResult

from cms.jobs.jobs import prune_finished_jobs
from cms.jobs.runner import WorkerDied, run_due_jobs
from tests.jobs.sample_jobs import MINUTE, always_fail, break_down, notes, write_note

pytestmark = pytest.mark.django_db


@pytest.fixture
def log(tmp_path):
    return str(tmp_path / "notes")


def test_jobs_run_once_in_the_order_of_enqueueing(log):
    write_note.enqueue(log, "first")
    write_note.enqueue(log, word="second")
    assert (run_due_jobs(), run_due_jobs()) == (2, 0)
    assert notes(log) == ["first", "second"]


def test_a_job_rolls_back_with_its_transaction(log):
    with transaction.atomic():
        write_note.enqueue(log)
        transaction.set_rollback(True)
    assert run_due_jobs() == 0


def test_a_job_waits_for_its_instant_and_runs_once_however_late(log):
    instant = timezone.now() + MINUTE
    write_note.enqueue_at(instant, log)
    assert run_due_jobs(now=instant - timedelta(seconds=1)) == 0
    assert run_due_jobs(now=instant + timedelta(days=9)) == 1


def test_retries_back_off_then_give_up(log):
    start = timezone.now()
    always_fail.enqueue(log)
    assert [run_due_jobs(now=start + n * MINUTE) for n in (0, 0.9, 1, 10.9, 11, 999)] == [1, 0, 1, 0, 1, 0]
    assert notes(log) == ["tried", "tried", "tried", "gave-up"]
    assert DBTaskResult.objects.get().status == "FAILED"


def test_an_unexpected_error_is_recorded_and_reaches_the_test():
    break_down.enqueue()
    with pytest.raises(ZeroDivisionError):
        run_due_jobs()
    assert DBTaskResult.objects.failed().get().exception_class_path == "builtins.ZeroDivisionError"


def test_a_job_that_no_longer_exists_does_not_stop_the_others(log):
    break_down.enqueue()
    DBTaskResult.objects.update(task_path="tests.jobs.sample_jobs.gone")
    write_note.enqueue(log)
    run_due_jobs(raise_errors=False)
    assert notes(log) == ["ran"]


def test_a_job_that_keeps_killing_its_worker_is_given_up(log):
    always_fail.enqueue(log)
    DBTaskResult.objects.update(status="RUNNING", worker_ids=["a", "b", "c"])
    with pytest.raises(WorkerDied):
        run_due_jobs()
    assert notes(log) == ["gave-up"]


def test_a_periodic_job_makes_up_for_many_missed_turns_with_one():
    run_due_jobs(periodic=True)
    assert run_due_jobs(periodic=True) == 0
    standing = DBTaskResult.objects.filter(task_path=prune_finished_jobs.module_path)
    later = timezone.now() + timedelta(days=400)
    assert run_due_jobs(now=later, periodic=True) == DBTaskResult.objects.count()
    assert standing.get().run_after == later + prune_finished_jobs.every


def test_pruning_keeps_failures_longer_than_successes(log):
    write_note.enqueue(log)
    break_down.enqueue()
    run_due_jobs(now=timezone.now() - timedelta(days=2), raise_errors=False)
    prune_finished_jobs.call()
    assert DBTaskResult.objects.get().status == "FAILED"
