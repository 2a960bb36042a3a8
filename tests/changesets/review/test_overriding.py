"""An override over REST passes the findings that it names, and the record says which."""

from datetime import timedelta

import pytest
from django.utils import timezone

from cms.core.models import Event
from tests.api_client import ok, problem
from tests.change_sets import propose, release, update
from tests.check_fixtures import add_check


def ids(document):
    return [each["id"] for each in document["findings"]]


@pytest.mark.parametrize("event", ["change_set.published", "change_set.scheduled"])
def test_a_change_sets_override_passes_no_finding_that_it_does_not_name(operator, live_mug, event):
    when = {"at": (timezone.now() + timedelta(hours=1)).isoformat()} if "scheduled" in event else {}
    add_check(operator, "max_change", field="price", percent=20)
    proposed = propose(operator, update(live_mug, price=1, name="Cheap mug"))
    add_check(operator, "banned_terms", terms=["cheap"])
    refused = problem(
        release(operator, proposed, override="Clearance", findings=ids(proposed), **when),
        409,
        "checks_failed",
    )
    assert [each["check"] for each in refused["findings"]] == ["banned_terms"]
    ok(release(operator, proposed, override="Clearance", findings=ids(proposed) + ids(refused), **when))
    record = Event.objects.get(name=event).details
    assert (record["override"], record["overridden"]) == (
        "Clearance",
        refused["findings"] + proposed["findings"],
    )


def test_an_entrys_override_passes_no_finding_that_it_does_not_name(operator, mug):
    add_check(operator, "banned_terms", terms=["mug"])
    refused = problem(
        operator.post(mug, "/publish", version=1, override="Fine", findings=[]), 409, "checks_failed"
    )
    ok(operator.post(mug, "/publish", version=1, override="Fine", findings=ids(refused)))
