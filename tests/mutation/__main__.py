"""Mutation testing: `python -m tests.mutation`. See docs/mutation-testing.md."""

import argparse
import math
import os
import shutil
import subprocess
import sys
import tomllib
from contextlib import ExitStack
from itertools import product
from pathlib import Path

import pytest

from tests.mutation.mutants import find_mutants
from tests.mutation.pytest_plugin import Trials
from tests.mutation.result_cache import FOLDER, Memory
from tests.mutation.targets import GROUPS, TESTS
from tests.postgres_server import Postgres

EQUIVALENT = Path(__file__).with_name("equivalent.toml")
_FIRST_PATIENCE = 1


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.mutation", description=__doc__)
    parser.add_argument("only", nargs="*", help=f"{', '.join(GROUPS)}, or part of a mutant's name")
    parser.add_argument("--fresh", action="store_true", help="forget what earlier runs found")
    parser.add_argument(
        "--patience", type=float, default=math.inf, help="seconds of tests after which a mutant has survived"
    )
    parser.add_argument("--on", choices=TESTS, help="try them on this database alone, and give no verdict")
    options = parser.parse_args()
    mutants, equivalent = find_mutants(), _equivalent()
    chosen = [
        each
        for each in mutants
        if not options.only or any(word == each.unit.group or word in each.key for word in options.only)
    ]
    if not chosen:
        parser.error("No mutant has such a name.")
    if options.fresh:
        shutil.rmtree(FOLDER, ignore_errors=True)
    if options.on:
        left = _alive(chosen, TESTS.keys() - {options.on})
        trials = Trials(options.on, mutants, left, equivalent, options.patience)
        return pytest.main(["-qq", "--capture=no", "--assert=plain", *TESTS[options.on]], plugins=[trials])
    # A short round first, or a mutant that only PostgreSQL can kill would sit through every test on SQLite.
    for patience, database in product(
        sorted({min(_FIRST_PATIENCE, options.patience), options.patience}), TESTS
    ):
        if patience > _FIRST_PATIENCE and all(each.key in equivalent for each in _alive(chosen, TESTS)):
            break
        if status := _run_on(database, [*options.only, f"--patience={patience}"]):
            return status
    return _verdict(chosen, equivalent, gone=equivalent.keys() - {each.key for each in mutants})


def _equivalent():
    listed = tomllib.loads(EQUIVALENT.read_text())
    return {f"{unit}: {name}": reason for unit, reasons in listed.items() for name, reason in reasons.items()}


def _alive(mutants, databases):
    memories = [Memory(database) for database in databases]
    return [each for each in mutants if not any(memory.trial_of(each)["killer"] for memory in memories)]


def _run_on(database, arguments):
    """In a process of its own, since Django takes its database once."""
    print(f"== {database}", flush=True)
    environment = os.environ | {"PYTHONHASHSEED": "0"}
    url = environment.pop("DATABASE_URL", None)
    with ExitStack() as stack:
        if database == "postgresql":
            environment["DATABASE_URL"] = url or stack.enter_context(Postgres()).url
        command = [sys.executable, "-m", "tests.mutation", "--on", database, *arguments]
        return subprocess.call(command, env=environment)


def _verdict(mutants, equivalent, gone):
    alive = {each.key for each in _alive(mutants, TESTS)}
    excused = {key for key, reason in equivalent.items() if reason.strip()}
    print(f"\n{'':12}{'mutants':>10}{'killed':>10}{'equivalent':>12}{'survived':>10}")
    for group in [*GROUPS, "all"]:
        if keys := {each.key for each in mutants if group in (each.unit.group, "all")}:
            left = keys & alive
            print(
                f"{group:12}{len(keys):10}{len(keys - left):10}{len(left & excused):12}{len(left - excused):10}"
            )
    faults = {
        f"Survived. Kill each with a test, or give the reason in {EQUIVALENT.name}": alive - excused,
        "Listed as equivalent, but killed": ({each.key for each in mutants} - alive) & equivalent.keys(),
        "Listed as equivalent, but there is no such mutant": gone,
    }
    for heading, keys in faults.items():
        if keys:
            print(f"\n{heading}:", *sorted(keys), sep="\n  ")
    return int(any(faults.values()))


if __name__ == "__main__":
    sys.exit(main())
