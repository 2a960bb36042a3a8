from datetime import timedelta

from cms.changesets.models import ChangeSet
from cms.changesets.schedules.risks import start_risk
from cms.jobs.runner import run_due_jobs
from cms.schema.site_schema import get_site
from tests.api_client import ok
from tests.change_sets import at, propose, release, update
from tests.conftest import SETUP


def risk(change_set):
    return start_risk(get_site(SETUP, "shop"), ChangeSet.objects.get(id=change_set["id"]))


class Sales:
    """Schedules on the mug, with times in hours from the test's start."""

    def __init__(self, person, mug, clock):
        self.person, self.mug, self.clock, self.zero = person, mug, clock, clock.now

    def time(self, hour):
        return (self.zero + timedelta(hours=hour)).isoformat()

    def schedule(self, start, end, *operations, by=None, **data):
        operations = operations or [update(ok(self.person.get(self.mug)), **data)]
        change_set = propose(by or self.person, *operations)
        times = {key: self.time(hour) for key, hour in (("at", start), ("revert_at", end)) if hour}
        return ok(release(self.person, change_set, **times))

    def go_to(self, hour):
        self.clock.now = self.zero + timedelta(hours=hour)
        run_due_jobs()

    def prices(self, *hours):
        return [self.go_to(hour) or self.person.data(self.mug, view="live")["price"] for hour in hours]

    def read(self, change_set):
        return ok(self.person.get(at(change_set)))
