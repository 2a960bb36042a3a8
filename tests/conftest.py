"""A small shop, its people and its agents."""

import gc
import os
from datetime import timedelta
from itertools import count
from pathlib import Path

import pytest
from django.db import connection
from django.db.models.signals import post_migrate
from django.test import TransactionTestCase
from django.utils import timezone
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from agents.credentials.actions import create_credential
from cms.core.actor import Role, System
from cms.core.database_setup import prepare_side_database
from cms.core.db.lock_waits import room
from cms.core.db.side_database import empty_side_database
from cms.core.hash_keys import load_hash_key
from cms.core.locks import prepare_and_retry
from cms.core.models import Site
from cms.definitions.actions import define_types
from cms.people.actions import add_person
from cms.people.queries import get_person_for_user
from cms.people.tokens import create_token
from cms.roles.actions import create_role
from cms.schema.site_schema import get_site
from cms.sites.actions import create_site
from tests.api_client import Caller
from tests.proofs import EFFORT

hypothesis_settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=50,
    database=None,
    suppress_health_check=list(HealthCheck),
)
hypothesis_settings.load_profile("quick")

# Remit has no use for Django's permissions, and making them again takes most of each flush.
post_migrate.disconnect(dispatch_uid="django.contrib.auth.management.create_permissions")

SETUP = System("setup")
TYPES = [
    {"name": "category", "fields": [{"name": "name", "kind": "text"}]},
    {
        "name": "product",
        "label": "Product",
        "entity": True,
        "title_field": "name",
        "key_field": "sku",
        "fields": [
            {"name": "name", "kind": "text", "required": True, "max_length": 200},
            {"name": "sku", "kind": "text", "unique": True},
            {"name": "price", "kind": "decimal", "min": 0, "places": 2},
            {"name": "cost", "kind": "decimal"},
            {"name": "category", "kind": "reference", "to": ["category"]},
            {"name": "tags", "kind": "text", "many": True},
            {"name": "description", "kind": "markdown", "localized": True},
        ],
    },
    {
        "name": "page",
        "fields": [
            {"name": "title", "kind": "text"},
            {"name": "body", "kind": "markdown"},
            {"name": "featured", "kind": "reference", "to": ["product"], "many": True},
        ],
    },
]


def pytest_collection_modifyitems(config, items):
    """A test that uses no database has nothing to add on PostgreSQL."""
    if connection.vendor != "sqlite" and EFFORT == 1:
        config.hook.pytest_deselected(items=[each for each in items if not _uses_a_database(each)])
        items[:] = filter(_uses_a_database, items)


def _uses_a_database(item):
    has_fixture = not {"db", "transactional_db", "installation"}.isdisjoint(item.fixturenames)
    # The manual's tests ask for theirs as they run.
    return has_fixture or bool(item.get_closest_marker("django_db")) or item.path.name == "test_examples.py"


def pytest_collection_finish():
    # Otherwise each full garbage collection walks every library that any test imports.
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(scope="session")
def django_db_setup(django_db_setup, django_db_blocker):
    """SQLite's side database is made as in production, and is emptied and rolled back with the main one."""
    with django_db_blocker.unblock():
        if Site._meta.db_table in connection.introspection.table_names():
            prepare_side_database()
    TransactionTestCase.databases = "__all__"
    flush = TransactionTestCase._fixture_teardown

    def flush_both(case):
        flush(case)
        if connection.vendor == "sqlite":
            empty_side_database()

    TransactionTestCase._fixture_teardown = flush_both


@pytest.fixture(autouse=True, scope="session")
def own_transaction_does_not_count():
    """Most tests run inside a transaction, where a write would never prepare and try again."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            prepare_and_retry,
            "in_transaction",
            lambda: not all(each._from_testcase for each in connection.atomic_blocks),
        )
        yield


class Clock:
    def __init__(self):
        self.now = timezone.now()

    def advance(self, **by):
        self.now += timedelta(**by)


@pytest.fixture
def clock(monkeypatch):
    """Stands still until it is advanced."""
    clock = Clock()
    monkeypatch.setattr(timezone, "now", lambda: clock.now)
    return clock


@pytest.fixture
def on_one_database():
    """For a long crawl whose outcome does not depend on the database."""
    if connection.vendor != "sqlite" and EFFORT == 1:
        pytest.skip("It meets PostgreSQL only in the long run.")


@pytest.fixture
def corpus():
    if not os.environ.get("REMIT_CORPUS"):
        pytest.skip("REMIT_CORPUS does not name the folder of public test files.")
    return Path(os.environ["REMIT_CORPUS"])


@pytest.fixture
def shop(db):
    """The site as it is at the start. After changing a definition, call `get_site` again."""
    # Emptying the tables removes it, and a server that a test starts must share it.
    load_hash_key().save()
    return define_types(
        SETUP, create_site(SETUP, {"slug": "shop", "name": "Shop", "locales": ["en", "de"]}), TYPES
    )


def _person(role):
    user = add_person(SETUP, role.value, role, "a long enough password")
    return Caller(create_token(SETUP, role.value)[1], actor=get_person_for_user(user))


@pytest.fixture
def editor(shop):
    return _person(Role.EDITOR)


@pytest.fixture
def operator(shop):
    return _person(Role.OPERATOR)


@pytest.fixture
def make_person(shop):
    """`make_person("author")`, or with a role of the shop's own: `make_person(product="read,approve", rights=[])`."""
    numbers = count(1)

    def make(role=None, *, name=None, site=None, rights=(), **grants):
        role = role or f"role-{next(numbers)}"
        if grants:
            site = site or "shop"
            types = {
                key: {"operations": g.split(",")} if isinstance(g, str) else g for key, g in grants.items()
            }
            create_role(SETUP, get_site(SETUP, site), {"name": role, "types": types, "rights": list(rights)})
        user = add_person(SETUP, name or role, role, "a long enough password", site=site)
        return Caller(create_token(SETUP, user.username)[1], actor=get_person_for_user(user))

    return make


@pytest.fixture
def make_agent(shop):
    """`make_agent(product="read,update")`, or a whole grant for a type. Other keys go in `scope` and `credential`."""
    numbers = count(1)

    def make(*, name=None, scope=None, credential=None, **grants):
        types = {key: {"operations": g.split(",")} if isinstance(g, str) else g for key, g in grants.items()}
        document = {
            "name": name or f"agent-{next(numbers)}",
            "scope": {"sites": ["shop"], "types": types} | (scope or {}),
        }
        stored, token = create_credential(SETUP, document | (credential or {}))
        return Caller(token, credential=stored)

    return make


@pytest.fixture
def price_bot(make_agent):
    product = {"operations": ["read", "create", "update"], "fields": ["price"]}
    return make_agent(name="price-bot", product=product, category="read,create,update")


@pytest.fixture
def mug(editor):
    return editor.create("product", name="Mug", sku="MUG", price=12.5)


@pytest.fixture
def live_mug(editor, mug):
    return editor.publish(mug)


@pytest.fixture
def short_waits(transactional_db, settings, monkeypatch):
    """A request that meets a lock gives up almost at once. Use it with `tests.locks.long_write`."""
    settings.REMIT_LOCK_WAIT_SECONDS = 0.05
    monkeypatch.setattr(room, "stalled_until", 0)
