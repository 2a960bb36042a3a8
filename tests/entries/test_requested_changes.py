"""What sent data and text edits ask to change."""

import pytest

from cms.core.errors import Invalid
from cms.definitions.actions import define_types
from cms.entries.diff import FieldPath
from cms.entries.writes import TextEdit
from cms.entries.writing.repeated_data_limit import RepeatedDataLimit
from cms.entries.writing.requested_changes import RequestedChanges, fill_defaults
from cms.schema.cleaning import ValueCleaner
from cms.schema.values import show_data
from tests.conftest import SETUP

PART = [{"name": "text", "kind": "text"}, {"name": "count", "kind": "integer", "default": 1}]
FIELDS = [
    {"name": "title", "kind": "text"},
    {"name": "seats", "kind": "integer"},
    {"name": "extra", "kind": "json"},
    {"name": "body", "kind": "markdown", "localized": True},
    {"name": "parts", "kind": "group", "many": True, "fields": PART},
    {"name": "kicker", "kind": "text", "localized": True, "default": "New"},
]


class Note:
    """Proposals on one type, in names and not ids."""

    def __init__(self, site):
        self.site, self.type, self.cleaner = site, site.types["note"], ValueCleaner(site.locales)

    def stored(self, data):
        return {(field := self.type.by_name[name]).id: self.cleaner.value(field, data[name]) for name in data}

    def on(self, **base):
        limit = RepeatedDataLimit(limited=False)
        return RequestedChanges(self.type, self.stored(base), self.cleaner, self.site.field_names, limit)

    def path(self, name, locale=""):
        return FieldPath(self.type.by_name[name].id, locale)


@pytest.fixture
def note(shop):
    return Note(define_types(SETUP, shop, [{"name": "note", "fields": FIELDS}]))


def edit(field, find, replace="", locale=None):
    return TextEdit(field=field, find=find, replace=replace, locale=locale)


def places(proposal):
    return [fault.path for fault in proposal.field_errors]


def test_each_mode_takes_what_is_left_out_in_its_own_way(note):
    extra, title, english = note.path("extra"), note.path("title"), note.path("body", "en")
    german = {note.path("body", "de"): "Neu"}
    for mode, values in {
        "patch": {extra: {"a": 1, "b": 2}},
        "set": {extra: {"b": 2}},
        "put": {extra: {"b": 2}, title: None, english: None},
    }.items():
        proposal = note.on(title="Mug", extra={"a": 1}, body={"en": "Old", "de": "Alt"})
        proposal.read_data({"extra": {"b": 2}, "body": {"de": "Neu"}}, mode)
        assert proposal.values == values | german


def test_a_patch_of_nothing_keeps_no_null_and_setting_null_clears_every_locale(note):
    proposal = note.on(body={"en": "Old"})
    proposal.read_data({"extra": {"a": None}, "title": None}, "patch")
    proposal.read_data({"body": None}, "set")
    assert proposal.values == {note.path("extra"): {}, note.path("body", "en"): None}


def test_a_value_that_is_not_valid_still_counts_as_a_change(note):
    proposal = note.on(seats=1)
    proposal.read_data({"x" * 90: 1, "title": 1, "seats": "x", "body": {"de": 1}, "kicker": "x"}, "set")
    assert places(proposal) == [f"data.{'x' * 80}", "data.title", "data.seats", "data.body.de", "data.kicker"]
    assert proposal.paths == (
        note.path("title"),
        note.path("seats"),
        note.path("body", "de"),
        note.path("kicker"),
    )


def test_a_stored_value_that_no_longer_fits_may_be_sent_back(note):
    proposal = note.on()
    proposal.base = {note.path("body").field: {"fr": "Tasse"}}
    proposal.read_data({"body": {"fr": "Tasse"}}, "put")
    assert (proposal.paths, proposal.field_errors) == ((), [])


def test_every_unknown_name_is_kept_and_the_first_twenty_are_explained(note):
    proposal = note.on()
    proposal.read_data({f"n{number}": 1 for number in range(25)}, "patch")
    assert (len(proposal.unknown), len(proposal.field_errors)) == (25, 20)


def test_each_edit_that_cannot_be_made_says_where_and_counts_as_a_change(note):
    proposal = note.on(title="aaa", seats=1, body={"en": "One"}, parts=[{"text": "Same"}, {"text": "Same"}])
    proposal.read_edits(
        [
            edit("nothing", "a"),
            edit("title", "aaa", locale="en"),
            edit("body", "One", locale="fr"),
            edit("seats", "1"),
            edit("title", "b"),
            edit("title", "aa"),
            edit("parts", "Same"),
        ]
    )
    wrong = ["field", "locale", "locale", "field", "find", "find", "find"]
    assert places(proposal) == [f"edits.{index}.{name}" for index, name in enumerate(wrong)]
    assert [fault.message.split("It has: ")[1] for fault in proposal.field_errors[1:3]] == [
        "none.",
        "`en`, `de`.",
    ]
    assert {note.path(name) for name in ("title", "seats", "parts")} < set(proposal.paths)


def test_an_edit_changes_its_own_locale_or_else_the_default_one(note):
    proposal = note.on(body={"en": "Mug", "de": "Mug"})
    proposal.read_edits([edit("body", "Mug", "Tasse", "de"), edit("body", "Mug", "Cup")])
    assert proposal.values == {note.path("body", "de"): "Tasse", note.path("body", "en"): "Cup"}


def test_an_edit_inside_a_group_leaves_its_other_values_as_they_are(note):
    proposal, parts = note.on(parts=[{"text": "Teh", "count": 2}, {"text": "end"}]), note.path("parts")
    proposal.read_edits([edit("parts", "Teh", "The")])
    assert (
        proposal.values[parts]
        == note.stored({"parts": [{"text": "The", "count": 2}, {"text": "end"}]})[parts.field]
    )


def test_edits_follow_newer_text_unless_data_set_it_or_they_cancel_out(note):
    title, english, german = note.path("title"), note.path("body", "en"), note.path("body", "de")
    proposal = note.on(title="Old", body={"en": "Teh", "de": "Der"})
    proposal.read_data({"title": "Teh mug"}, "patch")
    undone = [edit("body", "Der", "Die", "de"), edit("body", "Die", "Der", "de")]
    proposal.read_edits([edit("title", "Teh", "The"), edit("body", "Teh", "The"), *undone])
    assert german not in proposal.values
    followed = proposal.reapply_edits(note.stored({"body": {"en": "Teh end"}}))
    assert followed == ({title: "The mug", english: "The end"}, [])
    assert proposal.reapply_edits({})[1] == [english]


def test_insisting_counts_all_that_is_named_although_it_is_there_already(note):
    proposal = note.on(title="Mug", body={"en": "Mug", "de": "Tasse"})
    proposal.mark_all_changed(
        {"title": "Mug", "body": {"de": "Tasse"}, "gone": 1}, [edit("body", "M"), edit("gone", "M")]
    )
    english = note.path("body", "en")
    assert proposal.values == {note.path("title"): "Mug", note.path("body", "de"): "Tasse", english: "Mug"}
    assert (list(proposal.edited), places(proposal)) == ([english], ["edits.1.field"])


def test_defaults_fill_what_is_absent_at_any_depth_and_each_is_counted(note):
    data, counted = note.stored({"title": "Mug", "parts": [{"count": 5}, {}]}), []
    fill_defaults(note.type.fields, data, note.cleaner, counted.append)
    assert show_data(note.type.fields, data, {}) == {
        "title": "Mug",
        "parts": [{"count": 5}, {"count": 1}],
        "kicker": {"en": "New"},
    }
    assert len(counted) == 2


def test_a_value_in_a_locale_that_the_site_has_lost_may_be_removed(note):
    proposal = note.on()
    proposal.base = {note.path("body").field: {"fr": "Tasse"}}
    proposal.read_data({"body": {"fr": None}}, "patch")
    assert (proposal.values, proposal.field_errors) == ({note.path("body", "fr"): None}, [])


def test_null_sets_nothing_even_in_a_json_field(note):
    proposal = note.on()
    proposal.read_data({"extra": None}, "set")
    assert proposal.paths == ()


def test_an_empty_default_fills_nothing_and_one_in_a_lost_locale_is_named(shop):
    fields = [
        {"name": "empty", "kind": "text", "localized": True, "default": {}},
        {"name": "german", "kind": "text", "localized": True, "default": {"de": "Neu"}},
    ]
    fields, data = define_types(SETUP, shop, [{"name": "note", "fields": fields}]).types["note"].fields, {}
    with pytest.raises(Invalid, match=r"^default\.german\.de: "):
        fill_defaults(fields, data, ValueCleaner(["en"]), lambda default: None)
    assert data == {}
