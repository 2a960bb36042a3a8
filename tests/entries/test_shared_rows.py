"""What an entry's draft and live version have alike is indexed once, and found in either view."""

from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection

from cms.entries.models import Link, Value
from tests.api_client import SHOP, ok

MIGRATION = import_module("cms.entries.migrations.0004_shared_rows")


def migrate_from_release_1():
    """Turns the rows into those that release 1 stored, and migrates them."""
    each_view = """JOIN (SELECT 'draft' AS name UNION SELECT 'live') v ON "view" IN (v.name, 'both')"""
    with connection.cursor() as cursor:
        cursor.execute(
            f"""CREATE TABLE entries_value_before AS SELECT entry_id, v.name AS "view", field, locale, "position",
            number, substr(coalesce(long_text, text), 1, 200) AS text,
            CASE WHEN length(long_text) > 200 THEN long_text END AS long_text,
            CASE v.name WHEN 'draft' THEN draft_hash ELSE live_hash END AS unique_hash FROM entries_value {each_view}"""
        )
        cursor.execute(
            f"""CREATE TABLE entries_link_before AS SELECT entry_id, v.name AS "view", content_type_id, field,
            target_id, target_field FROM entries_link {each_view}"""
        )
        for model, fill in ((Value, MIGRATION.fill_values), (Link, MIGRATION.fill_links)):
            model.objects.all().delete()
            fill(apps, SimpleNamespace(connection=connection, execute=cursor.execute))


def citing(*entries):
    return {"en": " ".join(f"{{{{fact:{each['id']}.price}}}}" for each in entries) + "X" * 300}


def test_a_link_is_stored_once_while_both_views_have_it(editor, shop):
    kept, dropped, added = (editor.publish(editor.create("product", name=each, price=1)) for each in "abc")
    user = editor.publish(editor.create("product", name="d", description=citing(kept, dropped)))
    assert [each.view for each in Link.objects.all()] == ["both", "both"]
    editor.update(user, description=citing(kept, added))

    def views(entry, **query):
        found = ok(editor.get(f"{SHOP}/entries/{entry['id']}/where-used", **query))["results"]
        return [use["view"] for each in found for use in each["uses"]]

    assert Link.objects.count() == 3
    assert [views(each) for each in (kept, dropped, added)] == [["draft", "live"], ["live"], ["draft"]]
    assert [views(each, view="live") for each in (kept, dropped, added)] == [["live"], ["live"], []]


@pytest.mark.parametrize(
    ("grant", "seen"),
    [
        ({}, ["draft", "live"]),
        ({"read_view": "live"}, ["live"]),
        ({"read_where": {"price__lt": 50}}, ["draft"]),
    ],
)
def test_a_shared_link_tells_only_of_the_views_that_may_be_read(editor, shop, make_agent, grant, seen):
    used = editor.publish(editor.create("product", name="a", price=1))
    editor.update(
        editor.publish(editor.create("product", name="b", price=90, description=citing(used))), price=9
    )
    agent = make_agent(product={"operations": ["read"]} | grant)

    def views(**query):
        page = ok(agent.get(used, "/where-used", count="true", **query))
        assert page["count"] == len(page["results"])
        return [use["view"] for each in page["results"] for use in each["uses"]]

    assert views() == seen == views(view="draft") + views(view="live")


def test_the_migration_rewrites_release_1s_rows(editor, shop):
    one, other = (editor.publish(editor.create("product", name=each, sku=each, price=1)) for each in "ab")
    entry = editor.publish(editor.create("product", name="Éclair", sku="A", price=5, description=citing(one)))
    editor.update(entry, price=6, sku="B", description=citing(one, other))
    assert Value.objects.filter(draft_hash__isnull=False, live_hash__isnull=False).count() == 2

    def rows():
        return [set(model.objects.values_list()) for model in (Value, Link)]

    wanted = rows()
    migrate_from_release_1()
    assert rows() == wanted
