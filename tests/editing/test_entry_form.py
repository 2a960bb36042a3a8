import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.api_client import SHOP, nothing_written, ok
from tests.change_sets import carry_out, redefine
from tests.every_kind import AWKWARD
from tests.form_filling import Form

NEW = "/admin/sites/shop/content/workshop/new/"


def errors(response):
    """By the name of the input that each stands beside."""
    assert response.status_code == 400
    return dict(re.findall(r'<p class="field-error" id="([^"]+):error">(.*?) </p>', response.text))


def test_saving_an_untouched_form_changes_nothing(form_of, workshop):
    with nothing_written():
        assert form_of(workshop).send().status_code == 302


@settings(max_examples=20, suppress_health_check=list(HealthCheck))
@given(st.text("a <&\r\n\t\u2028\x85é", max_size=8))
def test_no_text_is_changed_by_a_trip_through_the_form(editor, form_of, workshop, text):
    editor.update(workshop, title=text, legal=text, tags=[text], extra=text, venue={"city": text})
    with nothing_written():
        assert form_of(workshop).send().status_code == 302


@pytest.mark.parametrize(
    ("typed", "changed"),
    [
        ({"data.fee": " 14.10 "}, {"fee": 14.1}),
        ({"data.fee": "", "data.open": "", "data.level": ""}, {"fee": None, "open": None, "level": None}),
        ({"data.open": "true", "data.day": "2027-01-02"}, {"open": True, "day": "2027-01-02"}),
        ({"data.starts": "2026-03-01T10:00"}, {"starts": "2026-03-01T10:00:00+05:17"}),
        ({"data.days": ["", "Tue", "Wed"]}, {"days": ["Wed", "Tue"]}),
        ({"data.extra": '{"a": null}'}, {"extra": {"a": None}}),
        ({"data.legal": "a\nb"}, {"legal": "a\nb"}),
        ({"data.body.en": "One\nMore"}, {"body": {"en": "One\r\nMore", "de": AWKWARD["body"]["de"]}}),
        ({"data.body.de": ""}, {"body": {"en": AWKWARD["body"]["en"]}}),
        ({"data.venue.city": "Bonn"}, {"venue": {"city": "Bonn"}}),
    ],
)
def test_only_what_was_typed_changes(editor, form_of, workshop, typed, changed):
    form_of(workshop).send(typed)
    expected = {name: value for name, value in (workshop["data"] | changed).items() if value is not None}
    assert editor.data(workshop) == expected


def test_rows_keep_their_values_when_they_are_moved_and_blank_ones_say_nothing(editor, form_of, workshop):
    form = form_of(workshop)
    del form.inputs["data.tickets.1.name"], form.inputs["data.tickets.1.price"]
    form.send(
        {
            "data.tickets": ["", "2", "N1", "0"],
            "data.tickets.N1.price": "7",
            "data.tags": ["", "0", "1", "2", "N1"],
            "data.tags.N1": "",
            "data.sections": ["", "N1", "1", "0"],
            "data.sections.N1.type": "story",
            "data.sections.N1.data.notes": ["", "N2"],
            "data.sections.N1.data.notes.N2": "new",
        }
    )
    assert editor.data(workshop) == workshop["data"] | {
        "tickets": [{"name": "Late"}, {"price": 7}, AWKWARD["tickets"][0]],
        "sections": [{"type": "story", "data": {"notes": ["new"]}}, *AWKWARD["sections"][::-1]],
    }


def test_every_mistake_stands_beside_its_control_and_what_was_typed_is_kept(form_of, workshop):
    typed = {
        "data.title": "A fine title",
        "data.fee": "12,5,0",
        "data.seats": "-1",
        "data.link": "example",
        "data.extra": "{",
        "data.tickets": ["", "2", "1", "0"],
        "data.tickets.0.price": "-3",
    }
    with nothing_written():
        response = form_of(workshop).send(typed, message="A note")
    found = errors(response)
    assert found.keys() == typed.keys() - {"data.title", "data.tickets"}
    assert found["data.tickets.0.price"] == "The least allowed is 0."
    again = Form(response, "base_version")
    assert {name: again.inputs[name] if name == "data.tickets" else again[name] for name in typed} == typed
    assert again["message"] == "A note"


def test_a_taken_value_names_its_holder_by_title(editor, form_of, workshop):
    other = editor.create("workshop", title="Other", slug="other")
    assert "“Other”" in errors(form_of(workshop).send({"data.slug": other["data"]["slug"]}))["data.slug"]


def test_a_new_entry_starts_from_the_defaults_and_may_be_incomplete(admin, editor, workshop):
    form = Form(admin.get(NEW), "revision")
    assert form["data.seats"] == "10"
    entry = {"id": form.send({"data.body.de": "Hallo"}).url.split("/")[-2]}
    assert editor.data(entry) == {"seats": 10, "body": {"de": "Hallo"}}


def test_a_duplicate_leaves_out_unique_values(admin, workshop):
    form = Form(admin.get(NEW, {"copy": workshop["id"]}), "revision")
    assert (form["data.slug"], form["data.level"]) == ("", "hard")


def test_an_entry_over_the_limit_is_refused_and_kept(form_of, workshop):
    with nothing_written():
        response = form_of(workshop).send({"data.legal": "x" * 3_000_000})
    assert "2 MB" in response.text
    assert len(Form(response, "base_version")["data.legal"]) == 3_000_000


def test_a_form_with_thousands_of_inputs_saves(editor, form_of, mug):
    editor.update(mug, tags=[str(number) for number in range(600)])
    form_of(mug).send({"data.tags.599": "last"})
    assert editor.data(mug)["tags"][598:] == ["598", "last"]


def test_changes_to_other_fields_and_locales_merge(admin, editor, form_of, price_bot, mug):
    form = form_of(mug)
    price_bot.update(mug, price=14)
    editor.update(mug, description={"de": "Becher"})
    response = form.send({"data.description.en": "A mug"})
    assert editor.data(mug) == mug["data"] | {"price": 14, "description": {"de": "Becher", "en": "A mug"}}
    assert "their changes are kept too" in admin.get(response.url).text


@pytest.mark.parametrize(("keep", "price"), [("mine", 13), ("theirs", 14)])
def test_a_conflict_shows_both_values_and_loses_nothing(editor, form_of, price_bot, mug, keep, price):
    form = form_of(mug)
    price_bot.update(mug, price=14)
    editor.update(mug, cost=3)
    with nothing_written():
        response = form.send({"data.price": "13", "data.name": "Big mug"})
    assert response.status_code == 409
    assert re.search(r"Keep mine.*13.*Take theirs.*14", response.text, re.DOTALL)
    assert response.text.count('class="conflict"') == 1
    Form(response, "base_version").send({"keep.data.price": keep})
    assert editor.data(mug) == {"name": "Big mug", "sku": "MUG", "price": price, "cost": 3}


def test_a_change_made_while_a_conflict_is_shown_conflicts_again(form_of, price_bot, mug):
    form = form_of(mug)
    price_bot.update(mug, price=14)
    second = Form(form.send({"data.price": "13"}), "base_version")
    price_bot.update(mug, price=15)
    with nothing_written():
        assert second.send().status_code == 409


def test_typing_survives_the_entry_being_deleted(editor, form_of, mug):
    form = form_of(mug)
    ok(editor.delete(mug))
    response = form.send({"data.name": "Typed"})
    assert "Restore it" in response.text
    again = Form(response, "base_version")
    with nothing_written():
        assert "data.price" in errors(again.send({"data.price": "x"}, do="restore"))
    assert again.send(do="restore").status_code == 302
    assert editor.data(mug) == mug["data"] | {"name": "Typed"}


def test_restoring_with_nothing_typed_only_restores(editor, form_of, mug):
    ok(editor.delete(mug))
    form_of(mug).send(do="restore")
    assert ok(editor.get(mug))["version"] == 3


def test_restoring_and_saving_asks_before_it_leaves_a_value_out(editor, form_of, admin):
    editor.define("note", {"name": "title", "kind": "text"}, {"name": "size", "kind": "text"})
    note = editor.create("note", title="A", size="large")
    ok(editor.delete(note))
    carry_out(editor, redefine(editor, "note", lambda fields: fields["size"].update(kind="integer")))
    with nothing_written():
        response = form_of(note).send({"data.title": "B"}, do="restore")
    assert "held in Size no longer fits" in response.text
    assert 'value="restore-without-unfit"' in response.text
    Form(response, "base_version").send(do="restore-without-unfit")
    assert editor.data(note) == {"title": "B"}


def test_fields_stand_in_their_sections(admin, form_of, workshop):
    builder = Form(admin.get("/admin/sites/shop/types/workshop/"), "type.name")
    typed = {"slug": "Web", "link": "Web ", "fee": "Money"}
    builder.send({f"type.fields.{name}.section": section for name, section in typed.items()})
    sections = form_of(workshop).response.context["form"].sections
    assert [(name, [each.field.name for each in fields][:2]) for name, fields in sections] == [
        ("", ["title", "body"]),
        ("Web", ["slug", "link"]),
        ("Money", ["fee"]),
    ]


def test_a_translation_is_marked_as_the_filter_finds_it(editor, form_of, workshop):
    for body, is_stale in (({"en": "Two"}, True), ({"de": "Zwei"}, False), ({"en": "3", "de": "3"}, False)):
        editor.update(workshop, body=body)
        editor.update(workshop, title=str(body))
        assert ('id="in-data.body.de" data-slot data-stale' in form_of(workshop).response.text) == is_stale
        assert (
            bool(ok(editor.get(f"{SHOP}/types/workshop/entries?data.body.de__stale=true"))["results"])
            == is_stale
        )


def test_numbers_and_times_are_in_the_persons_convention(admin, editor, form_of, workshop):
    admin.defaults["HTTP_ACCEPT_LANGUAGE"] = "fr-FR,fr;q=0.9,en;q=0.8"
    admin.cookies["remit_zone"] = "Asia/Tokyo"
    form = form_of(workshop)
    assert form["data.fee"] == "12,50"
    form.send({"data.fee": "21,50"})
    assert editor.data(workshop)["fee"] == 21.5
    compared = admin.get(f"{form.action}compare/?from=1").text
    assert "<ins>21,50</ins>" in compared
    assert "+72,0%" in compared
    assert re.search(r"\d\d:\d\d JST</option>", compared)


@pytest.mark.parametrize(
    ("typed", "stored"),
    [("हिन्दी-लेख",) * 2, ("สวัสดี",) * 2, ("ole\u0301", "olé"), ("\u0301a", None), ("a\ufe0f", None)],
)
def test_a_slug_may_be_in_any_script(editor, form_of, workshop, typed, stored):
    assert form_of(workshop).send({"data.slug": typed}).status_code == (302 if stored else 400)
    assert editor.data(workshop)["slug"] == (stored or "café")


def test_a_slug_is_taken_however_its_accent_is_spelled(editor, workshop):
    assert (
        "duplicate_value" in editor.post(f"{SHOP}/types/workshop/entries", data={"slug": "cafe\u0301"}).text
    )


def test_a_revision_meanwhile_asks_for_a_second_look(editor, form_of, mug):
    form = form_of(mug)
    definition = ok(editor.get(f"{SHOP}/types/product"))
    definition["fields"].append({"name": "stock", "kind": "integer"})
    ok(editor.put(f"{SHOP}/types/product", **definition))
    editor.update(mug, stock=4)
    response = form.send({"data.name": "Typed", "data.colour": "A lost thought"})
    assert "was revised" in response.text
    assert "A lost thought" in response.text
    Form(response, "base_version").send()
    assert editor.data(mug) == mug["data"] | {"name": "Typed", "stock": 4}


@pytest.mark.parametrize("base", ["", "x", "0", "9" * 30, "7"])
def test_a_base_version_that_is_none_of_the_entrys_writes_nothing(form_of, mug, base):
    with nothing_written():
        assert form_of(mug).send({"data.name": "Typed"}, base_version=base).status_code in (302, 404)
