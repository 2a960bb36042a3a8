"""The notes that a reviewer is told to look at first, as the proposer gets them."""

import pytest

from cms.definitions.actions import define_types
from cms.entries.actions import write_entries
from cms.entries.writes import Create
from tests.api_client import ok
from tests.change_sets import at, propose, redefine, update
from tests.check_fixtures import add_check
from tests.conftest import SETUP

TICKET = [{"name": "name", "kind": "text"}, {"name": "price", "kind": "decimal"}]
FIELDS = [
    {"name": "price", "kind": "decimal"},
    {"name": "link", "kind": "url"},
    {"name": "body", "kind": "markdown"},
    {"name": "legal", "kind": "html"},
    {"name": "extra", "kind": "json"},
    {"name": "tickets", "kind": "group", "many": True, "fields": TICKET},
]


@pytest.fixture
def notes_on(shop, make_agent):
    """Each argument is an entry's live data and what is proposed for it."""
    site = define_types(SETUP, shop, [{"name": "show", "fields": FIELDS}])
    agent = make_agent(show="read,update")

    def notes_on(*changes):
        made = write_entries(SETUP, site, [Create("show", before, target="both") for before, _ in changes])
        operations = [
            update({"id": entry.entry, "version": 1}, **after)
            for entry, (_, after) in zip(made, changes, strict=True)
        ]
        return said(propose(agent, *operations))

    return notes_on


def said(change_set):
    return [(note["kind"], note["message"], note["count"]) for note in change_set["notes"]]


def prices(*pairs):
    return [({"price": before}, {"price": after}) for before, after in pairs]


def tickets(*amounts):
    return {"tickets": [{"name": "Seat", "price": each} for each in amounts]}


def test_ordinary_changes_have_no_note(notes_on):
    before = {"body": "See https://example.com/a, 5 μm\u200b wide.", "link": "https://shop.example/a"}
    after = {"body": "[Look](https://shop.example/b), 6 μm\u200b wide. Привет, 👩\u200d💻, [up](/a)."}
    assert notes_on((before, after), *prices((10, 10.5), (20, 21), (3, 3.25))) == []


def test_a_number_that_moves_unlike_the_others(notes_on):
    assert notes_on(*prices((10, 10.5), (20, 21), (40, 42), (132.5, 1.45), (100, 80))) == [
        ("outlier", "`price` goes from 132.5 to 1.45 (−98.9%), while the typical move is +5.0%.", 1),
        ("outlier", "`price` goes from 100 to 80 (−20.0%), while the typical move is +5.0%.", 1),
    ]


def test_numbers_that_all_move_far_are_one_note(notes_on):
    assert notes_on(*prices((100, 1), (200, 2), (300, 3))) == [
        ("outlier", "`price` falls by half or more.", 3)
    ]


def test_a_lone_number_inside_a_group_that_moves_far(notes_on):
    assert notes_on((tickets(10, 20), tickets(10, 0))) == [
        ("outlier", "`price` goes from 20 to 0 (−100.0%).", 1)
    ]


def test_a_new_number_that_is_out_of_scale(notes_on):
    assert notes_on(({}, tickets(10, 12, 1100))) == [
        ("outlier", "`price` is set to 1100, while the typical value is 12.", 1)
    ]


def test_a_host_with_a_cyrillic_letter(notes_on):
    assert notes_on(({"link": "https://shop.example/"}, {"link": "https://sh\u043ep.example/"})) == [
        ("mixed_script", "`sh\u043ep` mixes scripts: it holds U+043E (cyrillic small letter o).", 1),
        ("new_host", "Links to `xn--shp-ted.example`, a name with letters from outside ASCII.", 1),
    ]


def test_the_rarest_host_comes_first(notes_on):
    usual = [({}, {"body": "www.usual.example"})] * 3
    assert notes_on(*usual, ({}, {"legal": '<a href="//odd.example">x</a>'})) == [
        ("new_host", "Links to `odd.example`.", 1),
        ("new_host", "Links to `www.usual.example`.", 3),
    ]


@pytest.mark.parametrize(
    "after", [{"body": "a\u200bb"}, {"legal": "a&#8203;b"}, {"extra": {"k": ["a\u200bb"]}}]
)
def test_a_hidden_character_however_it_is_held(notes_on, after):
    assert notes_on(({}, after)) == [("hidden_character", "Adds U+200B (zero width space).", 1)]


def test_emptied_fields(notes_on):
    before, after = (
        {"price": 1, "body": "Text"} | tickets(5),
        {"price": None, "body": " ", "tickets": [{"price": 5}]},
    )
    assert [message for _, message, _ in notes_on((before, after))] == [
        "`price` is emptied.",
        "`body` is emptied.",
        "`name` in `tickets` is emptied.",
    ]


def test_deletions_findings_and_conflicts(operator, live_mug):
    cup, bowl = (operator.publish(operator.create("product", name=name)) for name in ("Cup", "Bowl"))
    add_check(operator, "banned_terms", terms=["cheap"])
    proposed = propose(
        operator,
        update(live_mug, price=13),
        update(cup, name="Cheap cup"),
        {"op": "delete", "entry": bowl["id"]},
        redefine(operator, "page", lambda fields: fields.pop("body")),
    )
    operator.update(live_mug, price=14)
    notes = ok(operator.get(at(proposed)))["notes"]
    assert [(each["kind"], each.get("type") or each["places"][0]["entry"]) for each in notes] == [
        ("conflict", live_mug["id"]),
        ("finding", cup["id"]),
        ("deletion", "page"),
        ("deletion", bowl["id"]),
    ]


def test_a_proposer_is_told_nothing_of_a_field_that_it_cannot_read(operator, editor, make_agent):
    agent = make_agent(
        product={"operations": ["read", "update"], "fields": ["name"], "read_fields": ["name"]}
    )
    cup = editor.create("product", name="Cup", description={"en": "https://secret.example"})
    proposed = propose(agent, update(cup, name="Cup https://secret.example"))
    # Leaving this note out would tell it what the hidden field links to.
    assert said(proposed) == [("new_host", "Links to `secret.example`.", 1)]
    assert said(ok(operator.get(at(proposed)))) == []


def test_a_translation_of_an_original_that_has_changed_since(editor, make_agent):
    agent = make_agent(product="read,update")
    mug = editor.create("product", name="Mug", description={"en": "Dishwasher safe."})
    waiting = propose(agent, update(mug, description={"de": "Spülmaschinenfest."}))
    mug = ok(editor.patch(mug, data={"price": 3}))
    assert said(ok(agent.get(at(waiting)))) == []
    ok(editor.patch(mug, data={"description": {"en": "Wash by hand."}}))
    assert said(ok(agent.get(at(waiting)))) == [
        ("outdated", "The original of `description` has changed since it was translated.", 1)
    ]
