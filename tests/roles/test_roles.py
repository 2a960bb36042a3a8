"""Making roles, giving them, and what each site then allows."""

import json
from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.core.management import CommandError
from django.db import connection, transaction

from cms.core.errors import Forbidden, Invalid
from cms.core.models import Event
from cms.definitions.actions import define_types
from cms.people.actions import set_active
from cms.people.held_roles import load_person, people_in_site
from cms.people.members import set_role
from cms.people.models import CustomRole
from cms.permissions.roles import role_scope
from cms.roles.actions import create_role
from cms.roles.queries import role_document
from cms.schema.site_schema import get_site
from cms.sites.actions import create_site
from tests.api_client import SHOP, faults, nothing_written, ok, problem
from tests.commands import remit
from tests.conftest import SETUP, TYPES

ROLES, MEMBERS = f"{SHOP}/roles", f"{SHOP}/members"


def grant(*operations, **limits):
    return {"operations": ["read", *operations], **limits}


@pytest.fixture
def outlet(operator):
    ok(operator.post("/sites", slug="outlet"), 201)
    fields = [{"name": name, "kind": "text"} for name in ("name", "cost")]
    ok(operator.post("/sites/outlet/types", name="product", fields=fields), 201)
    made = ok(operator.post("/sites/outlet/types/product/entries", data={"name": "Jug", "cost": "3"}), 201)
    return f"/sites/outlet/entries/{made['id']}"


def test_a_role_is_made_given_changed_and_removed(operator, editor, mug):
    made = ok(operator.post(ROLES, name="shop-floor", types={"product": grant(read_fields=["name"])}), 201)
    assert made["label"] == "Shop floor"
    member = ok(operator.put(f"{MEMBERS}/editor", role="shop-floor"))
    assert member == {"name": "editor", "role": "shop-floor", "every_site": False, "active": True}
    assert editor.data(mug) == {"name": "Mug"}
    assert ok(editor.get("/me"))["roles"] == {"shop": "shop-floor"}

    ok(operator.patch(f"{ROLES}/shop-floor", types={"product": grant(read_fields=["sku"])}))
    assert editor.data(mug) == {"sku": "MUG"}
    details = Event.objects.get(name="role.updated").details
    assert [details[each]["types"]["product"]["read_fields"] for each in ("before", "after")] == [
        ["name"],
        ["sku"],
    ]

    assert "still held by `editor`" in faults(operator.delete(f"{ROLES}/shop-floor"))[""]
    assert ok(operator.delete(f"{MEMBERS}/editor"))["role"] == "editor"
    ok(operator.delete(f"{ROLES}/shop-floor"))
    assert [each["name"] for each in operator.list(ROLES)] == ["author", "editor", "manager", "viewer"]


def test_a_role_in_one_site_gives_nothing_in_another(make_person, outlet, mug):
    manager = make_person("manager", site="shop")
    assert [each["slug"] for each in manager.list("/sites")] == ["shop"]
    ok(manager.get(ROLES))
    with nothing_written():
        for path in (outlet, "/sites/outlet/roles", "/sites/outlet/webhooks", "/credentials"):
            problem(manager.get(path), 403, "forbidden")
        problem(manager.put("/sites/outlet/members/manager", role="viewer"), 403, "forbidden")


def test_each_site_follows_its_own_role(operator, editor, outlet, mug, shop):
    limits = {"read_fields": ["name"], "read_where": {"name": "Jug"}}
    ok(operator.post("/sites/outlet/roles", name="names", types={"product": grant(**limits)}), 201)
    ok(operator.put("/sites/outlet/members/editor", role="names"))
    ok(operator.post("/sites/outlet/types/product/entries", data={"name": "Hidden"}), 201)
    assert [each["data"] for each in editor.list("/sites/outlet/types/product/entries")] == [{"name": "Jug"}]
    refused = problem(editor.delete(outlet), 403, "forbidden")
    assert (refused["part"], refused["refused"], refused["allowed"]) == ("operation", ["delete"], ["read"])
    assert editor.publish(mug)["data"]["sku"] == "MUG"
    assert {each.author.name: each.role_in("shop").name for each in people_in_site(shop.id)}[
        "editor"
    ] == "editor"


@pytest.mark.parametrize(
    ("sent", "path", "cause"),
    [
        ({"types": {}}, "types", "may read nothing"),
        ({"types": {"page": {"operations": ["approve"]}}}, "types.page.operations", "without `read`"),
        ({"types": {"pgae": grant()}}, "types.pgae", "Did you mean `page`"),
        ({"rights": ["administer"]}, "rights", "Unknown right"),
        ({"rights": ["override"]}, "rights", "needs `publish`"),
        ({"rights": ["import"]}, "rights", "needs `create` or `update`"),
        ({"rights": ["definitions"]}, "rights", "on a whole type"),
        ({"rights": ["manage"]}, "rights", "would show the rest"),
        ({"name": "Legal team"}, "name", "lowercase"),
    ],
)
def test_a_role_that_could_not_work_is_refused_with_the_reason(operator, sent, path, cause):
    assert cause in faults(operator.post(ROLES, **{"name": "x", "types": {"page": grant()}} | sent))[path]
    assert not CustomRole.objects.exists()


def test_built_in_roles_never_change(operator):
    problem(operator.post(ROLES, name="operator", types={"*": grant()}), 409, "duplicate_value")
    assert "built in" in faults(operator.patch(f"{ROLES}/viewer", rights=["export"]))[""]


def test_no_stored_role_administers_or_manages_past_what_it_reads():
    assert role_scope({"page": grant()}, ["administer", "review", "manage"]).rights == frozenset()


def test_nobody_grants_or_takes_more_than_they_hold(make_person, editor, operator):
    own = {"*": "read", "product": grant("update", fields=["price", "tags"], where={"sku__in": ["A", "B"]})}
    lead, _ = make_person("lead", rights=["manage"], **own), make_person("viewer")
    narrower = grant("update", fields=["price"], where={"sku": "A"})
    ok(lead.post(ROLES, name="pricer", types={"product": narrower}), 201)
    ok(lead.put(f"{MEMBERS}/viewer", role="pricer"))
    wider = [
        {"types": {"product": narrower | {"fields": ["name"]}}},
        {"types": {"product": narrower | {"where": {"sku__in": ["A", "C"]}}}},
        {"types": {"product": narrower | {"operations": ["read", "update", "publish"]}}},
        {"types": {"*": grant("update")}},
        {"rights": ["export"]},
    ]
    with nothing_written():
        for sent in wider:
            problem(lead.patch(f"{ROLES}/pricer", **sent), 403, "forbidden")
        problem(lead.patch(f"{ROLES}/lead", rights=["manage", "export"]), 403, "forbidden")
        for name, role in (("viewer", "author"), ("lead", "manager"), ("editor", "viewer")):
            assert (
                "more than you do"
                in problem(lead.put(f"{MEMBERS}/{name}", role=role), 403, "forbidden")["detail"]
            )
        assert "whole installation" in faults(lead.put(f"{MEMBERS}/lead", role="operator"))["role"]
        assert "is an operator" in faults(lead.put(f"{MEMBERS}/operator", role="viewer"))["role"]
    # Taking a narrow role away would give them their role of every site.
    ok(operator.put(f"{MEMBERS}/editor", role="viewer"))
    problem(lead.delete(f"{MEMBERS}/editor"), 403, "forbidden")


def test_the_last_operator_stays(operator, make_person):
    with nothing_written():
        with pytest.raises(Invalid, match="last operator"):
            set_active(SETUP, "operator", active=False)
        with pytest.raises(CommandError, match="last operator"):
            remit("user", "role", "operator", "--remove")
    other = make_person("operator", name="other")
    set_role(other.actor, "operator", "editor")
    # This one was loaded while they still were an operator.
    with pytest.raises(Forbidden, match="just changed"):
        set_role(operator.actor, "other", "editor")


def test_a_person_is_added_to_one_site_by_command(shop):
    added = json.loads(
        remit(
            "user", "add", "kim", "--role", "author", "--site", "shop", "--email", "k@example.com", "--json"
        )
    )
    assert (added["role"], added["roles"], added["email"]) == (None, {"shop": "author"}, "k@example.com")
    with pytest.raises(CommandError, match="Did you mean `author`"):
        remit("user", "add", "lee", "--role", "autor", "--site", "shop")
    assert not User.objects.filter(username="lee").exists()


def test_the_groups_of_release_1_become_roles_in_every_site(db):
    groups = {"ada": ["editor"], "bo": ["editor", "operator"], "cy": ["manager"]}
    users = {name: User.objects.create(username=name) for name in groups}
    for name, user in users.items():
        for group in groups[name]:
            user.groups.add(apps.get_model("auth.Group").objects.get_or_create(name=group)[0])
    migration = import_module("cms.people.migrations.0002_members_from_groups")
    migration.move_groups_to_members(apps, SimpleNamespace(connection=connection))
    people = [load_person(user.pk) for user in users.values()]
    assert [each and each.role for each in people] == ["editor", "operator", None]


def test_a_sites_export_carries_its_roles(shop, tmp_path):
    types = {"product": grant("approve", read_fields=["name"], read_where={"name": "Mug"})}
    with transaction.atomic():
        site = define_types(SETUP, create_site(SETUP, {"slug": "first"}), TYPES)
        made = role_document(site, create_role(SETUP, site, {"name": "legal", "types": types}))
        remit("export", "--site", "first", "--output", tmp_path / "site.zip")
        transaction.set_rollback(True)
    remit("import", tmp_path / "site.zip", "--site", "copy")
    assert role_document(get_site(SETUP, "copy"), CustomRole.objects.get()) == made
