"""A list's work does not grow with its type. It is counted in the database's own steps, which no clock affects."""

import random
from itertools import product

import pytest
from django.db import connection

from cms.core.db.sql import fetch_all
from cms.core.paging import Paging
from cms.definitions.actions import define_types
from cms.entries.actions import write_entries
from cms.entries.readable import ReadableType
from cms.entries.reading import query_planner
from cms.entries.reading.filtersets import EntryFilterSet
from cms.entries.reading.lists import list_entries
from cms.entries.writes import Create, Update
from tests.conftest import SETUP

FIELDS = {"brand": "text", "price": "decimal", "added": "text", "cost": "decimal"}
LISTS = [
    {},
    {"data.brand": "b3"},
    {"data.brand__in": "b1,b2"},
    {"data.price__gte": 20},
    {"data.added": "new 7"},
    {"data.added__gte": "new"},
    {"data.added__gte": "new", "sort": "-created_at"},
    {"data.added__gte": "new", "sort": "updated_at"},
    {"data.added__gte": "new", "sort": "data.cost"},
    {"data.brand": "b3", "sort": "data.price"},
    {"data.price__gte": 20, "sort": "-data.brand"},
    {"data.brand__isnull": "true"},
    {"sort": "-data.added"},
    {"sort": "-updated_at"},
    {"sort": "-published_at"},
    {"sort": "first_published_at"},
    {"status": "draft"},
    {"status": "changed"},
]


def add(site, numbers, added, target="both"):
    data = ({"brand": f"b{n % 5}", "price": n % 41, "added": f"{added} {n}"} for n in numbers)
    return write_entries(SETUP, site, [Create("part", each, target=target) for each in data])


def steps_on_sqlite(work):
    steps = []
    connection.connection.set_progress_handler(lambda: steps.append(1), 10)
    work()
    connection.connection.set_progress_handler(None, 0)
    return len(steps)


def steps_on_postgresql(work):
    def rows(node):
        met = (node["Actual Rows"] + node.get("Rows Removed by Filter", 0) + 1) * node["Actual Loops"]
        return met + sum(map(rows, node.get("Plans", [])))

    def capture(execute, *statement):
        captured.append(statement[:2])
        return execute(*statement)

    captured = []
    with connection.execute_wrapper(capture):
        work()
    with connection.cursor() as cursor:
        # Tables this small are read whole if the planner may choose.
        cursor.execute(
            "ANALYZE entries_entry, entries_version, entries_value; SET LOCAL enable_seqscan = off"
        )
        cursor.execute("SET LOCAL enable_bitmapscan = off; SET LOCAL jit = off")
        explained = (
            cursor.execute(f"EXPLAIN (ANALYZE, FORMAT JSON) {sql}", values) for sql, values in captured
        )
        return sum(rows(cursor.fetchone()[0][0]["Plan"]) for _ in explained)


def steps_with(shop, size):
    """The newest entries, a draft and a changed one all come last in the order of creation."""
    steps = steps_on_sqlite if connection.vendor == "sqlite" else steps_on_postgresql
    savepoint = connection.savepoint()
    fields = [{"name": name, "kind": kind} for name, kind in FIELDS.items()]
    site = define_types(SETUP, shop, [{"name": "part", "fields": fields}])
    add(site, range(size), "ago")
    write_entries(SETUP, site, [Update(add(site, range(30), "new")[-1].entry, None, {"price": 99})])
    add(site, [1], "ago", "draft")
    found = {
        str(each): steps(
            lambda each=each: list_entries(SETUP, site, site.types["part"], each, Paging(limit=5))
        )
        for each in LISTS
    }
    connection.savepoint_rollback(savepoint)
    return found


@pytest.mark.django_db
def test_no_filter_or_sort_takes_more_steps_as_entries_grow_sixfold(shop, monkeypatch):
    monkeypatch.setattr(query_planner, "_FEW", 20)
    monkeypatch.setattr(query_planner, "_STEPS_WORTH_WALKING", 50)
    monkeypatch.setattr(query_planner, "_STEPS_FOR_A_MATCH", 0)
    small, large = steps_with(shop, 200), steps_with(shop, 1200)
    assert {name: (small[name], steps) for name, steps in large.items() if steps > small[name] * 1.3} == {}


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL's choice depends on its statistics.")
@pytest.mark.parametrize("name", ["data.price__gte", "data.name__contains", "data.price__isnull"])
def test_a_filter_is_counted_in_an_index_alone(shop, name):
    readable = ReadableType.of(SETUP, shop, shop.types["product"])
    sql, values = (
        EntryFilterSet({name: "1"}, actor=SETUP, readable=readable, view="live").query_plan().matches()
    )
    assert "m USING COVERING INDEX" in str(fetch_all(f"EXPLAIN QUERY PLAN {sql}", values))


@pytest.mark.django_db
def test_a_walk_that_is_cut_short_at_any_row_goes_on_to_the_same_page(shop, monkeypatch):
    fields = [{"name": name, "kind": kind} for name, kind in FIELDS.items()]
    site, chance = define_types(SETUP, shop, [{"name": "part", "fields": fields}]), random.Random(3)
    data = [
        {"brand": chance.choice(["Ab", "ab", "b", None]), "price": n, "cost": chance.choice([1, 2, None])}
        for n in range(90)
    ]
    write_entries(
        SETUP, site, [Create("part", each, target=chance.choice(["both", "draft"])) for each in data]
    )
    readable = ReadableType.of(SETUP, site, site.types["part"])
    filters = {
        ("data.price__gte", 60): lambda each: each["price"] >= 60,
        ("data.price__lt", 25): lambda each: each["price"] < 25,
        ("data.brand__contains", "A"): lambda each: each["brand"] == "Ab",
    }
    sorts = [sign + name for name in ("created_at", "published_at", "data.cost") for sign in ("", "-")]
    for ((name, value), holds), sort in product(filters.items(), sorts):
        plan = EntryFilterSet({name: value, "sort": sort}, actor=SETUP, readable=readable, view="draft")
        plan = plan.query_plan()
        whole = plan.take(None, 100)
        assert len(whole) == sum(map(holds, data))
        for steps, rows_for_a_step in ((1, 0), (3, 0), (2, 8)):
            with monkeypatch.context() as patch:
                patch.setattr(query_planner, "_FEW", 0)
                patch.setattr(query_planner, "_STEPS_FOR_A_MATCH", 0)
                patch.setattr(query_planner, "_STEPS_WORTH_WALKING", steps)
                patch.setattr(query_planner, "_ROWS_FOR_A_STEP", rows_for_a_step)
                assert ids_of(plan.take(None, 100)) == ids_of(whole)
                assert ids_of(plan.take(plan.position_of(whole[4]), 7)) == ids_of(whole[5:12])


def ids_of(rows):
    return [row.entry for row in rows]
