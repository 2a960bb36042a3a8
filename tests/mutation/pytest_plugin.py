"""A pytest plugin that, in place of running the tests once, tries them on each mutant."""

import gc
import inspect
import logging
import time
from functools import cache

import pytest

from tests.mutation.forking import in_a_fork, passes
from tests.mutation.mutants import fingerprint
from tests.mutation.patching import Program, Unimportable
from tests.mutation.ranking import Ranking
from tests.mutation.targets import OTHER_PROCESSES

# The first of them are the likeliest to kill it, so they are enough to catch a wrong entry in the list.
_SECONDS_FOR_AN_EQUIVALENT = 0.3
_SAVE_EVERY_SECONDS = 15
_source = cache(inspect.getsource)


class Trials:
    def __init__(self, memory, mutants, chosen, equivalent, patience):
        self.memory, self.mutants, self.chosen = memory, mutants, chosen
        self.equivalent, self.patience = equivalent, patience
        self.sound = set()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session):
        if session.testsfailed:
            raise session.Interrupted("Some tests could not be collected.")
        self.tests = {
            f"{test.nodeid}@{fingerprint(_source(test.function))}": test
            for test in session.items
            if OTHER_PROCESSES.isdisjoint(test.fixturenames)
        }
        for trial in self.memory.trials.values():
            if trial["killer"] not in self.tests:
                trial["killer"] = None
        self._warm_up()
        self._watch()
        self._try_all()
        return True

    def _warm_up(self):
        """Makes the database, and loads what the first test of each file loads, once for all forks."""
        logging.disable()
        for test in {test.path: test for test in reversed(self.tests.values())}.values():
            passes(test)
        logging.disable(logging.NOTSET)
        self.program = Program({mutant.unit for mutant in self.mutants})
        gc.collect()
        gc.freeze()

    def _watch(self):
        """Runs the tests unmutated, to learn how long each takes and which mutants it could kill."""
        memory = self.memory
        units = {str(mutant.unit): mutant.unit.fingerprint for mutant in self.mutants}
        chosen = {str(mutant.unit) for mutant in self.chosen}
        if any(memory.watched.get(unit) != units[unit] for unit in chosen):
            memory.tests, memory.watched = {}, units
        names = [name for name in self.tests if name not in memory.tests]

        def watch():
            met, found = self.program.watch(self.mutants), {}
            for name in names:
                met.clear()
                began = time.process_time()
                if passes(self.tests[name]):
                    found[name] = {"seconds": time.process_time() - began, "meets": sorted(met)}
            return found

        print(f"Watching {len(names)} tests.", flush=True)
        memory.tests = {name: seen for name, seen in memory.tests.items() if name in self.tests}
        memory.tests |= in_a_fork(watch)
        memory.save()
        if failing := [self.tests[name].nodeid for name in names if name not in memory.tests]:
            pytest.exit(f"These fail without any mutant: {', '.join(failing)}", 2)
        self.ranking = Ranking(
            memory.tests, {name: _source(test.function) for name, test in self.tests.items()}
        )

    def _try_all(self):
        for mutant in self.mutants:
            self._credit(mutant)
        saved = time.monotonic()
        for done, mutant in enumerate(self.chosen):
            if not self.memory.trial_of(mutant)["killer"]:
                self._try(mutant)
                self._credit(mutant)
            if time.monotonic() - saved > _SAVE_EVERY_SECONDS:
                print(f"{done} of {len(self.chosen)} mutants", flush=True)
                self.memory.save()
                saved = time.monotonic()
        self.memory.save()

    def _try(self, mutant):
        trial = self.memory.trial_of(mutant)
        if mutant.key in self.equivalent and trial["survived"]:
            return
        names = list(self._next_tests(mutant, set(trial["survived"])))

        def first_to_fail():
            try:
                self.program.mutate(mutant)
            except Unimportable:
                return names[0]
            return next((name for name in names if not self._passes(name)), None)

        if names and (killer := in_a_fork(first_to_fail)):
            if killer not in self.sound and not in_a_fork(lambda: self._passes(killer)):
                pytest.exit(f"{killer} fails by itself, without any mutant.", 2)
            self.sound.add(killer)
            trial.update(killer=killer, survived=[])
        else:
            trial["survived"] += names

    def _passes(self, name):
        return passes(self.tests[name], cpu_seconds=5 + 10 * self.memory.tests[name]["seconds"])

    def _next_tests(self, mutant, tried):
        patience = _SECONDS_FOR_AN_EQUIVALENT if mutant.key in self.equivalent else self.patience
        for name in self.ranking.tests_for(mutant):
            if name not in tried and patience > 0:
                patience -= self.memory.tests[name]["seconds"]
                yield name

    def _credit(self, mutant):
        if killer := self.memory.trial_of(mutant)["killer"]:
            self.ranking.credit(mutant, killer)
