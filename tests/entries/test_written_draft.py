"""A single write hands back its new draft, which must be what a loader finds."""

from cms.entries.actions import write_entries
from cms.entries.reading.snapshots import load_snapshots
from cms.entries.writes import Create, Delete, Publish, Restore, Unpublish, Update
from tests.conftest import SETUP


def test_the_draft_of_a_write_is_the_stored_one(shop):
    def write(one):
        (written,) = write_entries(SETUP, shop, [one])
        assert written.draft in (None, load_snapshots(SETUP, shop, [written.entry])[written.entry]), one
        return written

    created = write(Create("product", {"name": "Mug", "price": 1}, target="both"))
    entry = created.entry
    later = [
        Update(entry, None, {"price": 2.5}),
        Update(entry, None, {"name": "Cup"}, target="both"),
        Update(entry, None, {"price": 4}, target="live"),
        Delete(entry),
        Restore(entry),
    ]
    assert created.draft
    assert all(write(each).draft for each in later)
    for without_a_version in (Publish(entry, 1), Update(entry, None, {}), Unpublish(entry)):
        assert write(without_a_version).draft is None
