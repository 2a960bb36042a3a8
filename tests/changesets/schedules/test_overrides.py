"""An override given when scheduling passes what its giver saw, and nothing else."""

from datetime import timedelta

import pytest
from django.utils import timezone

from cms.jobs.runner import run_due_jobs
from tests.api_client import ok
from tests.change_sets import propose, release, update
from tests.check_fixtures import add_check, found, now
from tests.model_stub import PASS, both_formats, says


@pytest.fixture
def schedule(operator, monkeypatch):
    """Schedules the operations with an override. The function that it returns lets them fall due."""

    def schedule(*operations):
        change_set, due = propose(operator, *operations), timezone.now() + timedelta(hours=1)
        ok(release(operator, change_set, at=due.isoformat(), override="Clearance"))

        def fall_due():
            monkeypatch.setattr(timezone, "now", lambda: due)
            run_due_jobs()
            return now(operator, change_set)

        return fall_due

    return schedule


def test_it_passes_the_findings_that_stood_when_it_was_given(operator, live_mug, schedule):
    add_check(operator, "max_change", field="price", percent=20)
    assert schedule(update(live_mug, price=1))()["status"] == "published"


def test_the_finding_of_a_check_added_since_stops_the_schedule(operator, live_mug, schedule):
    add_check(operator, "max_change", field="price", percent=20)
    fall_due = schedule(update(live_mug, price=1, name="Cheap mug"))
    add_check(operator, "banned_terms", terms=["cheap"])
    stopped = fall_due()
    assert (stopped["status"], stopped["failure"]["code"]) == ("submitted", "checks_failed")
    assert found(stopped["failure"]) == [("banned_terms", live_mug["id"], "name")]
    assert operator.data(live_mug, view="live")["price"] == 12.5


def test_a_link_that_has_died_since_stops_the_schedule(operator, live_mug, schedule):
    kitchen = operator.publish(operator.create("category", name="Kitchen"))
    fall_due = schedule(update(live_mug, category=kitchen["id"]))
    ok(operator.post(kitchen, "/unpublish"))
    assert found(fall_due()["failure"]) == [("not_live", live_mug["id"], "category")]


@both_formats
@pytest.mark.parametrize("verdict", ["pass", "fail"])
def test_skipping_the_judge_does_not_pass_what_it_then_finds(model, operator, live_mug, schedule, verdict):
    add_check(operator, "llm_judge", rubric="Prices are plausible.")
    finding = {"entry": 1, "field": "price", "message": "Too cheap."}
    model.script = [PASS if verdict == "pass" else says({"verdict": "fail", "findings": [finding]})]
    fall_due = schedule(update(live_mug, price=1))
    run_due_jobs()
    assert fall_due()["status"] == {"pass": "published", "fail": "submitted"}[verdict]
