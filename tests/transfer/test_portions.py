"""Memory stays flat because no more than a portion of stored data is loaded at a time."""

import json

import pytest

from cms.entries.reading import chunks
from cms.entries.writing import batch_state
from cms.project.integrity_check import find_faults
from cms.transfer.actions import export_content
from cms.transfer.exporting import entries
from tests.transfer.import_shortcuts import OPERATOR, counts, data, run

pytestmark = pytest.mark.django_db


def test_short_rows_over_large_entries_are_written_a_few_at_a_time(saved, monkeypatch):
    run(saved(json.dumps([{"id": f"k{n}", "price": 1, "body": "x" * 1000} for n in range(7)]), "doc.json"))
    load_states, loaded = batch_state.load_states, []

    def load_and_count(site, ids, *more, **options):
        loaded.append(len(ids))
        return load_states(site, ids, *more, **options)

    monkeypatch.setattr(batch_state, "load_states", load_and_count)
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 3000)
    assert counts(run(saved("id,price\n" + "".join(f"k{n},2\n" for n in range(7)), "doc.csv"))) == (0, 7, 0)
    assert loaded == [3, 3, 1]
    assert {each["price"] for each in data("doc", "id").values()} == {2}
    assert list(find_faults()) == []


def test_an_export_loads_large_entries_a_few_at_a_time(saved, monkeypatch, tmp_path):
    run(saved(json.dumps([{"id": f"k{n}", "body": "x" * 1000} for n in range(7)]), "doc.json"))
    load_snapshots, loaded = entries.load_snapshots, []

    def load_and_count(actor, site, ids, view):
        loaded.append(len(ids))
        return load_snapshots(actor, site, ids, view)

    monkeypatch.setattr(entries, "load_snapshots", load_and_count)
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 3000)
    assert export_content(OPERATOR, "shop", tmp_path / "out.csv", "doc").entries == 7
    assert loaded == [3, 3, 1]
