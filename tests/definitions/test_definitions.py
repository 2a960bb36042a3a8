import pytest

from tests.api_client import SHOP, faults, nothing_written, ok, problem, refusal
from tests.change_sets import redefine

TYPES = f"{SHOP}/types"


def text(name="a", **more):
    return {"name": name, "kind": "text"} | more


def revise(caller, name, change):
    return caller.put(f"{TYPES}/{name}", **redefine(caller, name, change)["definition"])


@pytest.mark.parametrize(
    ("definition", "path", "cause"),
    [
        ({"name": "Bad Name", "fields": []}, "name", "not a name"),
        ({"fields": [text("a__b")]}, "fields.0.name", "not a name"),
        ({"fields": [text(), text()]}, "fields.1.name", "two fields"),
        ({"fields": [text(kind="txt")]}, "fields.0.kind", "Unknown kind"),
        ({"fields": [text(max_lenght=3)]}, "fields.0.max_lenght", "Did you mean `max_length`"),
        ({"fields": [text(kind="choice")]}, "fields.0.choices", "required"),
        ({"fields": [text(default=1)]}, "fields.0.default", "Expected text"),
        ({"fields": [text(unique=True, default="x")]}, "fields.0.default", "unique"),
        ({"fields": [text(kind="json", unique=True)]}, "fields.0.unique", "cannot be unique"),
        ({"fields": [text(kind="integer", min=2, max=1)]}, "fields.0", "more than"),
        ({"fields": [text(kind="group", fields=[text(localized=True)])]}, "fields.0.fields.0", "top-level"),
        ({"fields": [text(kind="reference", to=["prodct"])]}, "fields", "Did you mean `product`"),
        ({"fields": [text(renamed_from="b")]}, "fields.0.renamed_from", "no field `b`"),
        ({"fields": [text()], "title_field": "b"}, "title_field", "no field `b`"),
        ({"fields": [text(many=True)], "key_field": "a"}, "key_field", "one simple value"),
        ({"fields": ["a"]}, "fields.0", "object"),
        ({"fields": [], "colour": "red"}, "colour", "Unknown key"),
    ],
)
def test_a_wrong_definition_names_the_place_and_the_cause(editor, definition, path, cause):
    with nothing_written():
        assert cause in faults(editor.post(TYPES, **{"name": "note"} | definition))[path]


def test_a_type_has_at_most_500_fields(editor):
    editor.define("wide", *(text(f"f{n}") for n in range(500)))
    too_many = [text(kind="group", fields=[text(f"f{n}") for n in range(500)])]
    assert problem(editor.post(TYPES, name="wider", fields=too_many), 413, "too_large")["limit"] == 500


def test_a_name_is_taken_for_good(editor):
    problem(editor.post(TYPES, name="product", fields=[]), 409, "duplicate_value")
    assert "name" in faults(editor.put(f"{TYPES}/page", name="post", revision=1, fields=[]))


def test_a_revision_names_its_base_and_an_unchanged_one_writes_nothing(editor):
    definition = ok(editor.get(f"{TYPES}/category"))
    with nothing_written():
        assert ok(editor.put(f"{TYPES}/category", **definition)) == definition
        assert "base_revision" in faults(editor.put(f"{TYPES}/category", fields=definition["fields"]))
    ok(editor.put(f"{TYPES}/category", **definition, label="Shelf"))
    assert (
        problem(editor.put(f"{TYPES}/category", **definition), 409, "version_conflict")["current_revision"]
        == 2
    )


def test_an_added_field_is_found_as_absent_on_old_entries(editor, live_mug):
    ok(revise(editor, "product", lambda fields: fields.update(a=text(localized=True))))
    for view in ("draft", "live"):
        assert (
            len(
                editor.list(
                    f"{TYPES}/product/entries", view=view, sort="data.a", **{"data.a.de__isnull": "true"}
                )
            )
            == 1
        )


@pytest.mark.parametrize(
    "change",
    [
        lambda fields: fields.update(a=text(default="x")),
        lambda fields: fields["name"].update(max_length=999),
        lambda fields: fields["name"].update(required=False),
        lambda fields: fields["cost"].update(default=1),
        lambda fields: fields.update(name=fields.pop("name")),
    ],
)
def test_an_agent_proposes_what_a_person_may_revise_directly(editor, make_agent, change):
    agent = make_agent(product="read,update")
    with nothing_written():
        assert refusal(revise(agent, "product", change))["part"] == "definition"
    ok(revise(editor, "product", change))


def test_a_new_reference_needs_read_on_its_type_whether_or_not_that_exists(make_agent):
    agent = make_agent(category="read,update")
    for name in ("product", "nothing"):
        added = text(kind="reference", to=[name])
        assert refusal(revise(agent, "category", lambda fields, added=added: fields.update(a=added)))[
            "refused"
        ] == [name]


def test_definitions_false_takes_defining_away(make_agent):
    agent = make_agent(scope={"definitions": False}, **{"*": "read,create"})
    assert refusal(agent.post(TYPES, name="note", fields=[])) == {
        "part": "definition",
        "refused": ["note"],
        "allowed": [],
    }
