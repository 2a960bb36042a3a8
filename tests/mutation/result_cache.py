"""What earlier runs found, so that a run tries only what has changed."""

import json
from pathlib import Path

FOLDER = Path(".pytest_cache/mutation")


class Memory:
    """Of one group on one database. A test is named with its source's fingerprint, so an edited one counts as new."""

    def __init__(self, group, database):
        self.file = FOLDER / f"{group}-{database}.json"
        stored = json.loads(self.file.read_text()) if self.file.exists() else {}
        # By test: its `seconds`, and the keys of the mutants that it `meets`.
        self.tests = stored.get("tests", {})
        # The fingerprint that each unit had when the tests were watched.
        self.watched = stored.get("watched", {})
        # By mutant: its unit's `fingerprint`, its `killer`, and the tests that it `survived`.
        self.trials = stored.get("trials", {})

    def trial_of(self, mutant):
        trial = self.trials.get(mutant.key, {})
        if trial.get("fingerprint") != mutant.unit.fingerprint:
            trial = {"fingerprint": mutant.unit.fingerprint, "killer": None, "survived": []}
            self.trials[mutant.key] = trial
        return trial

    def save(self):
        FOLDER.mkdir(parents=True, exist_ok=True)
        draft = self.file.with_suffix(".new")
        draft.write_text(json.dumps({"tests": self.tests, "watched": self.watched, "trials": self.trials}))
        draft.replace(self.file)
