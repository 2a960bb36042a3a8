import json

import pytest
from django.core.management import CommandError

from cms.core.actor import Role
from cms.core.errors import Forbidden, Invalid
from cms.core.models import PersonalToken
from cms.people.actions import add_person, set_active
from cms.people.tokens import create_token
from tests.api_client import Caller, ok, problem
from tests.commands import remit


def test_a_person_and_their_token_come_and_go_by_command(db, client):
    password = remit("user", "add", "operator", "--role", "operator").strip()
    assert client.post("/admin/login/", {"username": "operator", "password": password}).status_code == 302
    (token,) = remit("token", "create", "operator").splitlines()
    assert ok(Caller(token).get("/me")) == {"kind": "person", "name": "operator", "role": "operator"}
    assert token not in str(list(PersonalToken.objects.values_list()))

    remit("user", "add", "another", "--role", "operator")
    remit("user", "disable", "operator")
    problem(Caller(token).get("/me"), 401, "credential_refused")
    remit("user", "enable", "operator")
    (listed,) = json.loads(remit("token", "list", "--json"))
    ok(Caller(token).get("/me"))
    remit("token", "revoke", listed["id"])
    problem(Caller(token).get("/me"), 401, "credential_refused")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("user", "add", "editor"), "already a person"),
        (("user", "add", "a b"), "valid username"),
        (("token", "create", "editr"), "Did you mean `editor`"),
    ],
)
def test_a_wrong_command_names_the_cause(editor, arguments, cause):
    with pytest.raises(CommandError, match=cause):
        remit(*arguments)


def test_only_an_operator_manages_others(editor, operator):
    with pytest.raises(Forbidden):
        add_person(editor.actor, "another", Role.OPERATOR, "a long enough password")
    with pytest.raises(Forbidden):
        create_token(editor.actor, "operator")
    with pytest.raises(Invalid, match="lock yourself out"):
        set_active(operator.actor, "operator", active=False)
