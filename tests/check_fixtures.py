"""Checks in tests."""

from tests.api_client import SHOP, ok
from tests.change_sets import at

CHECKS = f"{SHOP}/checks"


def add_check(operator, kind, *, severity="block", types=(), **config):
    return ok(
        operator.post(CHECKS, name=kind, kind=kind, types=list(types), severity=severity, config=config), 201
    )


def now(caller, change_set):
    return ok(caller.get(at(change_set)))


def found(document):
    return [(each["check"], each["entry"], each["field"]) for each in document["findings"]]
