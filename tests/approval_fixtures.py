"""Approval rules in tests."""

from cms.approvals.actions import create_approval_rule
from cms.schema.site_schema import get_site
from tests.api_client import ok
from tests.change_sets import at
from tests.conftest import SETUP


def add_rule(name="terms", **more):
    return create_approval_rule(SETUP, get_site(SETUP, "shop"), {"name": name} | more)


def approve(person, change_set):
    return ok(person.post(at(change_set), "/approve", digest=ok(person.get(at(change_set)))["digest"]))
