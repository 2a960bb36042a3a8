"""Mutation testing: `python -m tests.mutation`. See docs/mutation-testing.md."""

import argparse
import math
import os
import subprocess
import sys
import tomllib
from contextlib import ExitStack
from itertools import product
from pathlib import Path

import pytest

from tests.mutation.mutants import find_mutants
from tests.mutation.pytest_plugin import Trials
from tests.mutation.result_cache import Memory
from tests.mutation.targets import DATABASES, GROUPS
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
    parser.add_argument("--on", choices=DATABASES, help="try one group on this database, and give no verdict")
    parser.add_argument("--group", help=argparse.SUPPRESS)
    options = parser.parse_args()
    mutants, equivalent = find_mutants(), _equivalent()
    chosen = [
        each for each in mutants if not options.only or any(_is_meant(word, each) for word in options.only)
    ]
    if not chosen:
        parser.error("No mutant has such a name.")
    groups = {each.unit.group: [] for each in chosen}
    for each in chosen:
        groups[each.unit.group].append(each)
    if options.fresh:
        for group, database in product(groups, DATABASES):
            Memory(group, database).file.unlink(missing_ok=True)
    if options.on:
        if not options.group and len(groups) > 1:
            parser.error("With --on, name one group.")
        group = options.group or next(iter(groups))
        watched = [each for each in mutants if each.unit.group == group]
        left = _alive(groups[group], set(DATABASES) - {options.on})
        trials = Trials(Memory(group, options.on), watched, left, equivalent, options.patience)
        tests = getattr(GROUPS[group], options.on)
        return pytest.main(["-qq", "--capture=no", "--assert=plain", *tests], plugins=[trials])
    # A short round first, or a mutant that only PostgreSQL can kill would sit through every test on SQLite.
    rounds = sorted({min(_FIRST_PATIENCE, options.patience), options.patience})
    for group, patience, database in product(groups, rounds, DATABASES):
        is_settled = patience > _FIRST_PATIENCE and all(
            each.key in equivalent for each in _alive(groups[group], DATABASES)
        )
        if is_settled or not getattr(GROUPS[group], database):
            continue
        print(f"== {group} on {database}", flush=True)
        if status := _run_on(database, [*options.only, f"--group={group}", f"--patience={patience}"]):
            return status
    return _verdict(chosen, equivalent, gone=equivalent.keys() - {each.key for each in mutants})


def _is_meant(word, mutant):
    return word == mutant.unit.group if word in GROUPS else word in mutant.key


def _equivalent():
    listed = tomllib.loads(EQUIVALENT.read_text())
    return {f"{unit}: {name}": reason for unit, reasons in listed.items() for name, reason in reasons.items()}


def _alive(mutants, databases):
    memories = {group: [Memory(group, each) for each in databases] for group in GROUPS}
    return [
        mutant
        for mutant in mutants
        if not any(memory.trial_of(mutant)["killer"] for memory in memories[mutant.unit.group])
    ]


def _run_on(database, arguments):
    """In a process of its own, since Django takes its database once."""
    environment = os.environ | {"PYTHONHASHSEED": "0"}
    url = environment.pop("DATABASE_URL", None)
    with ExitStack() as stack:
        if database == "postgresql":
            environment["DATABASE_URL"] = url or stack.enter_context(Postgres()).url
        command = [sys.executable, "-m", "tests.mutation", "--on", database, *arguments]
        return subprocess.call(command, env=environment)


def _verdict(mutants, equivalent, gone):
    alive = {each.key for each in _alive(mutants, DATABASES)}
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
