from importlib import import_module

import orjson
import pytest
from django.apps import apps
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import given, settings
from hypothesis import strategies as st

from cms.core.db.sql import dump_json, fetch_all
from cms.entries.long_values import LongValueMissing, load_data, split_data
from cms.entries.models import LongValue, Version
from cms.project.integrity_check import find_faults
from tests.api_client import SHOP, ok

TEXT = {
    "en": 'A "sturdy" mug,\n\tfor 100% of \\n tea. 🍵 ' * 700 + "End.",
    "de": "Ein Becher. " * 2000 + "Ende.",
}


def stored_characters():
    [(versions, pieces)] = fetch_all(
        """SELECT (SELECT sum(length(data)) FROM entries_version),
                  (SELECT coalesce(sum(length(text)), 0) FROM entries_longvalue)"""
    )
    return versions + pieces


@pytest.fixture
def long_mug(editor):
    return editor.publish(editor.create("product", name="Mug", price=1, description=TEXT))


def test_a_change_stores_little_more_than_what_changed(editor, long_mug):
    before = stored_characters()
    mug = editor.update(long_mug, price=2)
    assert stored_characters() - before < 300
    editor.update(mug, description={"de": "Eine Tasse. " * 100})
    assert stored_characters() - before < 1900
    assert editor.data(mug, view="live")["description"] == TEXT
    assert editor.data(mug)["description"]["en"] == TEXT["en"]
    assert [each["data"] for each in editor.list(f"{SHOP}/types/product/entries")] == [editor.data(mug)]
    assert list(find_faults()) == []


def test_many_short_fields_are_shared_too():
    data, first, second = {f"field{n}": f"{n} " * 80 for n in range(200)}, {}, {}
    split_data("entry", data, first)
    stored, size = split_data("entry", data | {"field77": 5}, second)
    added = sum(len(second[key][1]) for key in second.keys() - first.keys())
    assert len(stored) + added < size / 6


def test_reading_takes_no_more_statements(editor, mug, long_mug):
    def statements(entry):
        with CaptureQueriesContext(connection) as queries:
            editor.data(entry)
        return len(queries)

    assert statements(long_mug) == statements(mug)


LONG = st.text(max_size=8).map(lambda text: text * 150)
VALUES = st.recursive(
    LONG | st.integers(-9, 9) | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=4),
    max_leaves=6,
)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.dictionaries(st.text(max_size=3), VALUES, max_size=6))
def test_any_data_comes_back_byte_for_byte(data):
    pieces = {}
    stored, size = split_data("entry", data, pieces)
    selected = stored + "".join(f"\n{key}{text}" for key, (_, text) in sorted(pieces.items()))
    assert orjson.dumps(load_data(selected)) == orjson.dumps(data)
    assert size == len(dump_json(data))


def test_a_missing_or_stray_value_is_a_fault_and_never_an_empty_field(long_mug):
    LongValue.objects.create(id="stray", entry_id=long_mug["id"], text="1")
    assert "a long value that no version names" in " ".join(find_faults())
    LongValue.objects.all().delete()
    assert "a long value is missing" in " ".join(find_faults())
    with pytest.raises(LongValueMissing):
        Version.objects.get()


def test_the_migration_cuts_whole_versions_as_a_write_does(editor, long_mug):
    migration = import_module("cms.entries.migrations.0005_long_values")
    mug, whole = editor.update(long_mug, price=2), dump_json(Version.objects.get(number=1).data)
    migration.join(apps, None)
    LongValue.objects.all().delete()
    assert fetch_all("SELECT data FROM entries_version WHERE number = 1") == [(whole,)]
    assert editor.data(mug)["description"] == TEXT

    migration.split(apps, None)
    assert stored_characters() < len(whole) + 600
    assert dump_json(Version.objects.get(number=1).data) == whole
    editor.update(mug, price=1)
    assert ok(editor.get(mug))["status"] == "live"
