"""Approval rules, and the people who approve, in tests."""

from cms.approvals.actions import create_approval_rule
from cms.core.actor import Role
from cms.people.actions import add_person
from cms.people.queries import get_person_for_user
from cms.people.tokens import create_token
from cms.schema.site_schema import get_site
from tests.api_client import Caller, ok
from tests.change_sets import at
from tests.conftest import SETUP


def make_person(name, role):
    user = add_person(SETUP, name, Role(role), "a long enough password")
    return Caller(create_token(SETUP, name)[1], actor=get_person_for_user(user))


def add_rule(name="terms", **more):
    return create_approval_rule(SETUP, get_site(SETUP, "shop"), {"name": name} | more)


def approve(person, change_set):
    return ok(person.post(at(change_set), "/approve", digest=ok(person.get(at(change_set)))["digest"]))
