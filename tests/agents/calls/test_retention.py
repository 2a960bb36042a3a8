"""What is kept beside the call log goes when the call log does, unless something still needs it."""

from datetime import timedelta

import pytest
from django.utils import timezone

from agents.gateway.models import ModelRequest
from agents.runner.models import Line, Run
from cms.checks import FieldCheck, register_check
from cms.checks.kinds.base import CHECK_KINDS
from cms.checks.models import Verdict
from cms.jobs.runner import run_due_jobs
from tests.api_client import ok
from tests.change_sets import at, propose, update
from tests.check_fixtures import add_check


def days_ago(days):
    return timezone.now() - timedelta(days=days)


@pytest.mark.parametrize(("days", "runs", "requests"), [(90, 2, 2), (7, 1, 2), (0, 3, 3)])
def test_old_runs_and_model_requests_are_forgotten(price_bot, settings, days, runs, requests):
    settings.REMIT_CALL_LOG_DAYS = days
    for age in (1, 29, 91):
        run = Run.objects.create(credential=price_bot.credential, updated_at=days_ago(age))
        Line.objects.create(run=run, step=1)
        ModelRequest.objects.create(at=days_ago(age))
    run_due_jobs(periodic=True)
    assert [model.objects.count() for model in (Run, Line, ModelRequest)] == [runs, runs, requests]


@pytest.fixture
def slow_check(operator, live_mug):
    @register_check
    class NotCheap(FieldCheck):
        name, slow = "not_cheap", True

        def inspect(self, change):
            return ["Too cheap."] if change.after < 2 else []

    yield add_check(operator, NotCheap.name)
    del CHECK_KINDS[NotCheap.name]


def test_an_old_verdict_stays_only_if_it_failed_or_an_unfinished_set_needs_it(slow_check, editor, live_mug):
    waiting, *finished = (propose(editor, update(live_mug, price=price)) for price in (13, 14, 1))
    run_due_jobs()
    for each in finished:
        ok(editor.post(at(each), "/withdraw"))
    assert Verdict.objects.update(updated_at=days_ago(91)) == 3
    run_due_jobs(periodic=True)
    assert sorted(Verdict.objects.values_list("status", flat=True)) == ["failed", "passed"]
    assert ok(editor.get(at(waiting)))["checks"] == "passed"
