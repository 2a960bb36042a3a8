import pytest
from django.db import connection

from cms.core.sql import fetch_all, in_clause

pytestmark = [
    pytest.mark.django_db,
    pytest.mark.skipif(connection.vendor == "sqlite", reason="It plans cheaply."),
]


@pytest.mark.parametrize(("ids", "is_prepared"), [(25, True), (2000, False)])
def test_a_statement_that_comes_again_is_planned_once_unless_it_is_bulk_work(ids, is_prepared):
    condition, value = in_clause("id", [str(each) for each in range(ids)])
    for _ in range(5):
        fetch_all(f"SELECT {ids} AS marked FROM entries_entry WHERE {condition}", [value])
    prepared = fetch_all(
        "SELECT 1 FROM pg_prepared_statements WHERE statement LIKE %s", [f"SELECT {ids} AS%"]
    )
    assert bool(prepared) == is_prepared
