import pytest

from cms.entries.derived.registry import rebuild_derived_data
from cms.entries.models import Entry, Value
from cms.project.integrity_check import find_faults
from cms.schema.kinds import FIELD_KINDS
from cms.schema.site_schema import get_site
from tests.api_client import SHOP, nothing_written, ok, problem
from tests.conftest import SETUP
from tests.entries.test_shared_rows import migrate_from_release_1


def create(editor, type_name, **data):
    return editor.post(f"{SHOP}/types/{type_name}/entries", data=data)


def publish(editor, entry):
    return editor.post(entry, "/publish", version=ok(editor.get(entry))["version"])


@pytest.fixture
def people(editor):
    kinds = {"slug": "slug", "mail": "email", "code": "text"}
    editor.define("person", *({"name": name, "kind": kind, "unique": True} for name, kind in kinds.items()))


@pytest.mark.parametrize(
    ("field", "held", "sent"),
    [("slug", "about", "About"), ("slug", "Été", "été"), ("mail", "Ann@example.com", "ann@EXAMPLE.com")],
)
def test_a_unique_slug_or_address_is_taken_in_any_case(editor, people, field, held, sent):
    first = editor.create("person", **{field: held})
    with nothing_written():
        assert (
            problem(create(editor, "person", **{field: sent}), 409, "duplicate_value")["entry"] == first["id"]
        )
    ok(editor.patch(first, base_version=1, data={field: sent}))
    assert editor.data(first) == {field: sent}


def test_unique_text_still_tells_cases_apart(editor, people):
    assert editor.create("person", code="a")["id"] != editor.create("person", code="A")["id"]


def test_stored_slugs_that_differ_only_in_case_stay_and_bar_a_third(editor, people, monkeypatch):
    with monkeypatch.context() as release_1:
        release_1.setattr(FIELD_KINDS["slug"], "is_caseless", False)
        twins = [editor.create("person", slug=slug) for slug in ("About", "ABOUT")]
        for twin in twins:
            ok(publish(editor, twin))
    assert not Value.objects.filter(caseless_hash__isnull=False)
    migrate_from_release_1()
    assert list(find_faults()) == []
    problem(create(editor, "person", slug="about"), 409, "duplicate_value")
    problem(editor.patch(twins[0], base_version=1, data={"slug": "ABOUT"}), 409, "duplicate_value")
    ok(editor.patch(twins[0], base_version=1, data={"code": "x"}))
    ok(publish(editor, twins[0]))
    rebuild_derived_data(get_site(SETUP, "shop"), Entry.objects.all())
    assert [editor.data(twin)["slug"] for twin in twins] == ["About", "ABOUT"]


TITLE = {"name": "title", "kind": "text", "required": True}
SEO = {"name": "seo", "kind": "group", "fields": [TITLE]}


@pytest.mark.parametrize(
    ("field", "data", "missing"),
    [
        (SEO, {}, "seo.title"),
        (SEO | {"localized": True}, {"seo": {"de": {"title": "x"}}}, "seo.title"),
        ({"name": "head", "kind": "group", "fields": [SEO]}, {}, "head.seo.title"),
        ({"name": "rows", "kind": "group", "many": True, "fields": [SEO]}, {"rows": [{}]}, "rows.seo.title"),
        (SEO | {"many": True}, {}, None),
        (SEO, {"seo": {"title": "x"}}, None),
    ],
)
def test_a_required_field_binds_in_a_group_that_is_left_out(editor, field, data, missing):
    editor.define("note", field)
    response = publish(editor, editor.create("note", **data))
    found = [each["message"] for each in response.json().get("findings", [])]
    assert (response.status_code, found) == ((409, [f"`{missing}` is required."]) if missing else (200, []))


def test_an_entry_that_is_live_without_its_group_can_be_corrected(editor, monkeypatch):
    editor.define("note", SEO, {"name": "text", "kind": "text"})
    note = editor.create("note")
    with monkeypatch.context() as release_1:
        release_1.setattr("cms.entries.writing.schema_findings.missing_in_empty_groups", lambda *_: ())
        ok(publish(editor, note))
    ok(editor.patch(note, base_version=1, data={"text": "x"}))
    assert ok(publish(editor, note))["status"] == "live"
