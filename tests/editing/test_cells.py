import json

import pytest

from tests.admin_client import signed_in
from tests.api_client import nothing_written, ok

PRODUCTS = "/admin/sites/shop/content/product/"


@pytest.fixture
def bowl(editor, mug):
    return editor.create("product", name="Bowl", price=30, sku="B")


@pytest.fixture
def save(admin, mug):
    fields = {each.name: each.id for each in admin.get(PRODUCTS).context["type"].fields}

    def save(*rows, client=admin, locale="en", **headers):
        typed = {
            entry["id"]: {
                "version": entry["version"],
                "cells": {fields[name]: text for name, text in cells.items()},
            }
            for entry, cells in rows
        }
        sent = {"cells": json.dumps({"locale": locale, "rows": typed})}
        answer = client.post(
            f"{PRODUCTS}cells/", sent, headers={"Accept": "application/json"} | headers
        ).json()
        names = {key: name for name, key in fields.items()}
        faults = {(each["entry"], names.get(each["field"])): each["message"] for each in answer["faults"]}
        return faults, answer["rows"]

    return save


def test_cells_are_saved_together_in_the_persons_convention(save, editor, mug, bowl):
    assert save((mug, {"price": "21,50"}), (bowl, {"price": "", "name": "=Dish"}), Accept_Language="fr") == (
        {},
        {},
    )
    assert ok(editor.get(mug))["data"] == mug["data"] | {"price": 21.5}
    assert ok(editor.get(bowl))["data"] == {"name": "=Dish", "sku": "B"}


def test_a_translation_is_typed_in_the_lists_locale(admin, editor):
    editor.define("tip", {"name": "title", "kind": "text", "localized": True})
    tip = editor.create("tip", title={"en": "Wash", "de": "Alt"})
    grid = admin.get("/admin/sites/shop/content/tip/?locale=de").context["grid"]
    assert grid["rows"][tip["id"]]["values"] == {"title": "Alt"}
    for version, text, expected in ((1, "Neu", {"en": "Wash", "de": "Neu"}), (2, "", {"en": "Wash"})):
        rows = {tip["id"]: {"version": version, "cells": {grid["columns"]["title"]["id"]: text}}}
        admin.post(
            "/admin/sites/shop/content/tip/cells/", {"cells": json.dumps({"locale": "de", "rows": rows})}
        )
        assert ok(editor.get(tip))["data"]["title"] == expected


def test_every_bad_cell_is_named_and_nothing_is_saved(save, mug, bowl):
    with nothing_written():
        faults, _ = save((mug, {"price": "cheap", "name": "Cup"}), (bowl, {"price": "1.23456"}))
        assert faults.keys() == {(mug["id"], "price"), (bowl["id"], "price")}
        assert faults[mug["id"], "price"] == "“cheap” is not a number."
        assert save((mug, {"price": "cheap"}), (bowl, {"price": "1"}))[0].keys() == {(mug["id"], "price")}
        faults, _ = save((mug, {"price": "1"}), (bowl, {"sku": mug["data"]["sku"]}))
        assert list(faults) == [(bowl["id"], "sku")]
        assert mug["id"] not in faults[bowl["id"], "sku"]


def test_someone_elses_change_is_merged_or_shown_and_never_overwritten(save, editor, mug, bowl):
    editor.update(mug, price=9)
    editor.update(bowl, name="Dish")
    with nothing_written():
        faults, rows = save((mug, {"price": "5"}), (bowl, {"price": "6"}))
    assert list(faults) == [(mug["id"], "price")]
    # Moving the row on now would let the corrected cell pass unseen over a change to it.
    assert save((mug, {"price": "5", "category": "x"}))[1] == {}
    assert "to “9.00” meanwhile" in faults[mug["id"], "price"]
    assert (
        save((mug | {"version": rows[mug["id"]]["version"]}, {"price": "5"}), (bowl, {"price": "6"}))[0] == {}
    )
    assert ok(editor.get(bowl))["data"] == {"name": "Dish", "price": 6, "sku": "B"}
    ok(editor.delete(ok(editor.get(bowl))))
    assert "deleted" in str(save((bowl, {"price": "7"}))[0])


def test_cells_follow_the_role(save, make_person, mug, bowl):
    grant = {"operations": ["read", "update"], "fields": ["price"], "entries": [mug["id"]]}
    client = signed_in(make_person(product=grant).actor.author.name)
    grid = client.get(PRODUCTS).context["grid"]
    assert (list(grid["columns"]), list(grid["rows"])) == (["price"], [mug["id"]])
    with nothing_written():
        assert save((mug, {"name": "Cup"}), client=client)[0]
        assert save((mug, {"price": "1"}), (bowl, {"price": "1"}), client=client)[0].keys() == {
            (bowl["id"], None)
        }
    assert save((mug, {"price": "1"}), client=client)[0] == {}
    assert signed_in(make_person("viewer").actor.author.name).get(PRODUCTS).context["grid"] is None


def test_a_text_that_a_cell_would_cut_is_left_to_the_form(admin, editor):
    editor.define("tip", {"name": "name", "kind": "text"})
    entries = [editor.create("tip", name=name) for name in ("Cup", "Two\nlines", "x" * 201)]
    rows = admin.get("/admin/sites/shop/content/tip/").context["grid"]["rows"]
    assert ["name" in rows[each["id"]]["values"] for each in entries] == [True, False, False]
