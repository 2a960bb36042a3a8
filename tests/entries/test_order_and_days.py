"""Lists as readers expect: text in the order of its letters, and a bare date as a day."""

from datetime import UTC, datetime

import pytest

from cms.entries.actions import write_entries
from cms.entries.models import Entry, Value
from cms.entries.text_keys import KEY_CHARACTERS, fold_letters, text_key
from cms.entries.writes import Create
from tests.api_client import SHOP, faults, ok
from tests.conftest import SETUP

PRODUCTS, EVENTS = f"{SHOP}/types/product/entries", f"{SHOP}/types/event/entries"

IN_ORDER = [
    "¿Qué?",
    "9",
    "Æther",
    "apple",
    "Apple",
    "applet",
    "Banana",
    "Éclair",
    "eclairs",
    "Łódź",
    "lot",
    "Œuvre",
    "Straße",
    "strata",
    "Zebra",
    "ёж",
    "Жук",
]


def test_text_sorts_groups_and_ranges_by_letter(editor, shop):
    write_entries(SETUP, shop, [Create("product", {"name": each}) for each in sorted(IN_ORDER)])

    def names(**query):
        return [each["data"]["name"] for each in editor.list(PRODUCTS, **query)]

    assert names(sort="data.name", limit=6) == IN_ORDER == names(sort="-data.name")[::-1]
    assert names(sort="data.name", **{"data.name__gte": "b", "data.name__lt": "f"}) == [
        "Banana",
        "Éclair",
        "eclairs",
    ]
    assert (names(**{"data.name": "Apple"}), names(**{"data.name": "Eclair"})) == (["Apple"], [])
    assert names(**{"data.name__contains": "aß"}) == ["Straße"]
    rows = ok(editor.get(f"{SHOP}/types/product/summary", group_by="name"))["rows"]
    assert rows == [[each, 1] for each in IN_ORDER]


def test_texts_that_fold_alike_keep_keys_of_their_own():
    texts = [
        "a",
        "A",
        "á",
        "a\u0301",
        "a\x01",
        "a ",
        *(each * 300 + end for each in "xﷺ\u0301" for end in "ab"),
    ]
    keys = {text_key(each, by_letter=True) for each in texts}
    assert (len(keys), max(map(len, keys))) == (len(texts), KEY_CHARACTERS)


def test_ascii_is_found_in_a_text_that_is_not_all_ascii(editor):
    editor.create("product", name="Café {size}")
    for lookup in ("contains", "icontains"):
        # Sorted by that field, the search reads the index's keys.
        assert len(editor.list(PRODUCTS, sort="data.name", **{f"data.name__{lookup}": "{size}"})) == 1
    every = "".join(map(chr, range(32, 127)))
    assert fold_letters(f"é{every}") == f"e{fold_letters(every)}"


def test_what_draft_and_live_share_is_stored_once(editor, shop):
    entry = editor.publish(editor.create("product", name="Mug", price=5))
    name, price = (
        Value.objects.filter(field=shop.types["product"].by_name[each].id) for each in ("name", "price")
    )
    editor.update(entry, price=6)
    assert [each.view for each in name] == ["both"]
    assert set(price.values_list("view", "number")) == {("live", 5), ("draft", 6)}
    editor.publish(entry)
    assert list(price.values_list("view", "number")) == [("both", 6)]
    ok(editor.post(entry, "/unpublish"))
    assert {each.view for each in Value.objects.filter(entry=entry["id"])} == {"draft"}


@pytest.mark.parametrize("name", ["data.at", "created_at", "first_published_at"])
def test_a_bare_date_is_that_whole_day_in_the_sites_zone(operator, name):
    ok(operator.patch(SHOP, timezone="Europe/Berlin"))
    operator.define("event", {"name": "at", "kind": "datetime"}, {"name": "tag", "kind": "text"})
    # The clocks go forward on the 29th, so it has 23 hours.
    times = {"a": "28T22:59:59.999999", "b": "28T23:00:00", "c": "29T21:59:59.999999", "d": "29T22:00:00"}
    for tag, time in times.items():
        entry = operator.publish(operator.create("event", tag=tag, at=f"2026-03-{time}Z"))
        at = datetime.fromisoformat(f"2026-03-{time}").replace(tzinfo=UTC)
        Entry.objects.filter(id=entry["id"]).update(created_at=at, first_published_at=at)

    def tags(lookup, day="2026-03-29"):
        return "".join(each["data"]["tag"] for each in operator.list(EVENTS, **{name + lookup: day}))

    wanted = {"": "bc", "__in": "bc", "__ne": "ad", "__gt": "d", "__gte": "bcd", "__lt": "a", "__lte": "abc"}
    assert {lookup: tags(lookup) for lookup in wanted} == wanted
    assert tags("__in", "2026-03-28,2026-03-29T22:00:00Z") == "ad"
    assert tags("__lte", "9999-12-31") == tags("__gte", "0001-01-01") == "abcd"
    assert "real date" in faults(operator.get(EVENTS, **{name: "2026-02-30"}))[name]
