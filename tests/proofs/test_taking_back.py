"""Random sets of several operations, sales, reverts and repeated undos, checked against the stack rule."""

import random
from datetime import timedelta
from itertools import count

import pytest

from agents.credentials.actions import resume_credential
from agents.undo.actions import undo_credential
from cms.changesets.models import ChangeSet
from cms.changesets.proposals.actions import edit_change_set, open_change_set
from cms.changesets.publishing import publish_change_set
from cms.changesets.reverts.actions import revert_change_set
from cms.core.errors import WrongStatus
from cms.entries.actions import write_entries
from cms.entries.models import Entry
from cms.entries.reading.serializing import serialize_entry
from cms.entries.reading.snapshots import load_snapshots_unchecked
from cms.entries.writes import Create, Publish, Update
from cms.jobs.runner import run_due_jobs
from cms.project.integrity_check import find_faults
from cms.schema.site_schema import get_site
from tests.conftest import SETUP
from tests.proofs import EFFORT
from tests.proofs.reference_model import Stacks, Work

FIELDS = [{"name": "price", "kind": "integer"}, {"name": "title", "kind": "text"}]
VIEWS = ("draft", "live")
AGENTS = ("one", "other")
# Whether an entry that a set created is there is one more value, which the model keeps under this path.
EXISTS = "exists"


class Shop:
    def __init__(self, seed, person, agents, clock):
        self.random, self.person, self.agents, self.clock = random.Random(seed), person, agents, clock
        self.site, self.model, self.numbers = get_site(SETUP, "shop"), Stacks(), count(1)
        self.start, self.minute = clock.now, 0
        # `works` is all that was done, `sets` the published ones by id, and `due` the schedules' next steps.
        self.works, self.sets, self.due, self.entries = [], {}, [], []
        for _ in range(2):
            data = self.new_data(every=True)
            self.entries.append(
                write_entries(SETUP, self.site, [Create("item", data, target="both")])[0].entry
            )
            self.model.write(self.entries[-1], VIEWS, data, None)

    def new_data(self, *, every=False):
        data = {"price": next(self.numbers), "title": f"T{next(self.numbers)}"}
        return (
            data if every else {name: data[name] for name in self.random.choice([["price"], ["title"], data])}
        )

    def work(self, author):
        self.works.append(Work(author, self.minute))
        return self.works[-1]

    def someone(self):
        name = self.random.choice([*AGENTS, "person"])
        return name, self.person if name == "person" else self.agents[name].actor

    def instant(self, minute):
        return self.start + timedelta(minutes=minute)

    def publish(self, change_set, **times):
        publish_change_set(self.person, self.site, change_set.id, digest=change_set.digest, **times)

    def write_a_draft(self):
        (name, actor), entry, data = self.someone(), self.random.choice(self.entries), self.new_data()
        write_entries(actor, self.site, [Update(entry, None, data)])
        self.model.write(entry, ["draft"], data, self.work(name))

    def publish_a_draft(self):
        entry = self.random.choice(self.entries)
        write_entries(self.person, self.site, [Publish(entry, None)])
        self.model.publish_draft(entry)

    def new_changes(self):
        return {each: self.new_data() for each in self.random.sample(self.entries, self.random.randint(1, 2))}

    def propose(self, changes=None):
        """Returns the set, and what to call once it is live."""
        (name, actor), changes = self.someone(), dict(changes or self.new_changes())
        operations = [
            {"op": "update", "entry": entry, "base_version": "latest", "data": data}
            for entry, data in changes.items()
        ]
        operations += [{"op": "create", "type": "item", "data": {}}] * (self.random.random() < 0.3)
        change_set = open_change_set(actor, self.site, operations=operations, submit=True)
        for each in change_set.operations.filter(op="create"):
            changes[each.entry_id] = {EXISTS: next(self.numbers)}
        seen = {entry: self.model.data(entry, "draft") for entry in changes}

        def went_live():
            self.sets[change_set.id] = work = self.work(name)
            for entry, data in changes.items():
                self.model.publish_set(entry, data, seen[entry], work)

        return change_set, went_live

    def publish_a_set(self):
        change_set, went_live = self.propose()
        self.publish(change_set)
        went_live()

    def schedule_sales(self):
        """They overlap or follow one another, often at one price, and have all started when this returns."""
        starts = sorted(self.random.sample(range(self.minute + 1, self.minute + 5), 2))
        shared = self.random.choice([None, self.new_changes()])
        for start in starts:
            (change_set, went_live), end = self.propose(shared), start + self.random.choice([1, 2, 6, 12])
            self.publish(change_set, at=self.instant(start), revert_at=self.instant(end))
            self.due += [(start, "start", change_set.id, went_live), (end, "end", change_set.id, None)]
            # So the second is sometimes proposed while the first runs.
            while self.minute < start and (start == starts[-1] or self.random.random() < 0.7):
                self.pass_a_minute()

    def pass_a_minute(self):
        self.minute += 1
        self.clock.now = self.instant(self.minute)
        run_due_jobs()
        # At one instant, ends come before starts.
        for _, _, key, went_live in sorted(each for each in self.due if each[0] == self.minute):
            if went_live:
                went_live()
            elif self.model.take_back(end := Work("schedule", self.minute), [self.sets[key]]):
                self.sets[ChangeSet.objects.filter(reversal__reverts=key).latest("id").id] = end
        self.check()
        self.clock.advance(seconds=1)

    def finish(self, change_set, works):
        """Publishes the revert or the undo, sometimes without one entry's row."""
        rows = sorted({each.entry_id for each in change_set.operations.all()}) if change_set else []
        dropped = self.random.choice(rows) if len(rows) > 1 and self.random.random() < 0.3 else None
        reversal = Work("person", self.minute)
        assert self.model.take_back(reversal, works, dropped) == bool(change_set)
        if dropped:
            drop = [each.id for each in change_set.operations.filter(entry_id=dropped)]
            change_set = edit_change_set(self.person, self.site, change_set.id, drop=drop)
        if change_set:
            self.publish(change_set)
            self.sets[change_set.id] = reversal

    def revert(self):
        if self.sets:
            key = self.random.choice(list(self.sets)[-4:])
            try:
                change_set = revert_change_set(self.person, self.site, key)
            except WrongStatus:
                change_set = None
            self.finish(change_set, [self.sets[key]])
            if not ChangeSet.objects.get(id=key).revert_at:
                self.due = [each for each in self.due if each[2] != key]

    def undo(self):
        name, since = self.random.choice(AGENTS), self.random.choice([0, max(self.minute - 4, 0)])
        prepared = undo_credential(SETUP, name, self.instant(since).isoformat())
        resume_credential(SETUP, name)
        works = [each for each in self.works if each.author == name and each.at >= since]
        self.finish(ChangeSet.objects.filter(id__in=prepared.change_sets).first(), works)

    def check(self):
        ids = list(Entry.objects.values_list("id", flat=True))
        for view in VIEWS:
            found = load_snapshots_unchecked(self.site, ids, view).items()
            stored = {
                key: serialize_entry(SETUP, self.site, each)["data"]
                for key, each in found
                if not each.deleted
            }
            expected = {key: data for key in ids if (data := self.model.data(key, view))}
            assert stored == {key: {} if EXISTS in data else data for key, data in expected.items()}, view


MOVES = ["write_a_draft", "publish_a_draft", "publish_a_set", "schedule_sales", "revert", "undo"]


@pytest.mark.parametrize("seed", range(4, 4 + 3 * EFFORT))
def test_remit_keeps_the_stack_rule(operator, make_agent, clock, seed):
    operator.define("item", *FIELDS)
    agents = {name: make_agent(name=name, item="read,create,update") for name in AGENTS}
    shop = Shop(seed, operator.actor, agents, clock)
    for move in shop.random.choices(MOVES, weights=[3, 2, 2, 1, 4, 2], k=30):
        print(shop.minute, move)
        shop.pass_a_minute()
        getattr(shop, move)()
        shop.check()
    assert list(find_faults()) == []
