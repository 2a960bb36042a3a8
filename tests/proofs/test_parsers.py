"""Whatever they are given, the parsers that Remit has of its own answer with a value or a `Problem`."""

import json
import re
from contextlib import suppress
from io import BytesIO
from zipfile import ZipFile

import pytest
from django.db import transaction
from hypothesis import example, given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from cms.core.errors import Invalid, Problem
from cms.core.models import Site
from cms.core.paging import decode_cursor, encode_cursor
from cms.core.strict_json import parse_json
from cms.core.times import parse_aware_datetime, parse_period, parse_since
from cms.entries.reading.conditions import LOOKUPS
from cms.project.integrity_check import find_faults
from cms.transfer.actions import export_content
from cms.transfer.importers import importer_names
from tests.api_client import SHOP
from tests.change_sets import carry_out, redefine, update
from tests.conftest import SETUP
from tests.every_kind import FIELDS
from tests.mcp_client import call
from tests.proofs import EFFORT
from tests.transfer import import_shortcuts
from tests.transfer.importer_runner import SAMPLES, read

thoroughly = settings(max_examples=40 * EFFORT)
AWKWARD = [
    *(
        "",
        " ",
        "\0",
        "-0",
        "1e999",
        "NaN",
        "9" * 30,
        "9" * 5000,
        "٣",
        "²",
        "%",
        "\\",
        "null",
        "true",
        "[]",
        "{}",
    ),
    *(
        "0000-00-00",
        "0001-01-01T00:00:00+23:59",
        "9999-12-31T23:59:59-23:59",
        "2026-02-30",
        "1,2",
        "http://[",
    ),
]
words = st.sampled_from(AWKWARD) | st.text(max_size=12)
values = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63) | st.floats(allow_nan=False) | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=4,
)


@st.composite
def damaged(draw, original):
    """A good input with a few of its words or marks replaced, which gets much further than noise does."""
    pieces = re.findall(rb'"[^"\n]*"|[\w.:-]+|.', original, re.DOTALL)
    others = words.map(str.encode) | words.map(lambda word: json.dumps(word).encode()) | st.binary(max_size=3)
    for _ in range(draw(st.integers(1, 3))):
        pieces[draw(st.sampled_from(range(len(pieces))))] = draw(others | st.sampled_from(pieces))
    return b"".join(pieces)


def damaged_text(original):
    return damaged(original.encode()).map(lambda raw: raw.decode(errors="replace"))


@st.composite
def reshaped(draw, document):
    """A good JSON document with another value in one place."""
    if not document or not isinstance(document, dict | list) or draw(st.integers(0, 5)) == 5:
        return draw(values)
    copy = document.copy()
    key = draw(st.sampled_from(list(copy) if isinstance(copy, dict) else range(len(copy))))
    copy[key] = draw(reshaped(copy[key]))
    return copy


def workbook(rows):
    book, saved = Workbook(), BytesIO()
    for row in [["Code", "Price", "Day"], *rows]:
        book.active.append([re.sub(r"[\x00-\x1f]", "", cell) for cell in row])
    book.save(saved)
    return saved.getvalue()


def sample(name):
    return (SAMPLES / name).read_bytes()


tables = st.lists(st.lists(words, max_size=4), max_size=3)
FILES = {
    "table.csv": damaged(b'Code;Price;Day;Tags\na;"1.234,50";01/02/2024;x|y\nb;$3;2024-02-13 10:00;\n'),
    "shopify.csv": damaged(sample("shopify.csv")),
    "woocommerce.csv": damaged(
        b"ID,Type,SKU,Name,Published,Description,Stock,Regular price,Categories,Images,Parent\n"
        b'1,variable,M,Mug,1,a\\nb,,,"A\\, B, C",https://a.example/m.png,\n'
        b"2,variation,M-1,Red,'-1,,parent,3.50,,,M\n3,simple,B,Bowl,0,,'-3,4,,,\n"
    ),
    "wordpress.xml": damaged(sample("wordpress.xml")),
    "contentful.json": damaged(sample("contentful.json"))
    | reshaped(json.loads(sample("contentful.json"))).map(lambda each: json.dumps(each).encode()),
    "rows.jsonl": damaged(
        b'{"code": "a", "size": {"cm": 1.5}, "tags": ["x"]}\n{"code": "b", "size": null}\n'
    ),
    "rows.json": st.lists(st.dictionaries(words, values, max_size=3), max_size=3).map(
        lambda each: json.dumps(each).encode()
    ),
    "post.md": damaged(sample("blog/posts/wedging.md")),
    "book.xlsx": tables.map(workbook) | st.binary().map(b"PK\x03\x04".__add__),
}


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_is_read_or_refused(name, tmp_path, sealed):
    @thoroughly
    @given(FILES[name])
    def attempt(content):
        (tmp_path / name).write_bytes(content)
        with suppress(Problem):
            read(tmp_path / name)

    attempt()


def test_every_importer_is_given_damaged_files():
    covered = {"csv", "woocommerce", "wxr", "contentful", "json", "markdown", "xlsx"}
    assert set(importer_names()) == covered, "Add to FILES."


def import_whole_or_not_at_all(path):
    with transaction.atomic():
        try:
            import_shortcuts.run(path, site="fresh", publish=path.suffix != ".zip")
        except Problem:
            assert not Site.objects.filter(slug="fresh").exists()
        assert list(find_faults()) == []
        transaction.set_rollback(True)


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_is_imported_whole_or_not_at_all(name, tmp_path, sealed):
    @settings(max_examples=3 * EFFORT)
    @given(FILES[name])
    def attempt(content):
        (tmp_path / name).write_bytes(content)
        import_whole_or_not_at_all(tmp_path / name)

    attempt()


def test_a_damaged_export_of_a_site_is_restored_whole_or_not_at_all(request, tmp_path, sealed):
    # Rolled back, since an export is restored only where its entries are not.
    with transaction.atomic():
        editor = request.getfixturevalue("editor")
        mug = editor.publish(editor.create("product", name="Mug", sku="MUG", cost=4))
        editor.create("page", body=f"{{{{fact:{mug['id']}.price}}}}", featured=[mug["id"]])
        carry_out(
            editor, redefine(editor, "product", lambda fields: fields.pop("cost")), update(mug, price=9)
        )
        export_content(SETUP, "shop", path := tmp_path / "shop.zip")
        transaction.set_rollback(True)
    with ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with transaction.atomic():
        assert import_shortcuts.counts(import_shortcuts.run(path, site="fresh"))[0] == 2
        transaction.set_rollback(True)

    @settings(max_examples=20 * EFFORT)
    @given(st.sampled_from([name for name in members if members[name]]), st.data())
    def attempt(name, data):
        with ZipFile(path, "w") as archive:
            for each, content in (members | {name: data.draw(damaged(members[name]))}).items():
                archive.writestr(each, content)
        import_whole_or_not_at_all(path)

    attempt()


@thoroughly
@example("2026-02-30T09:30:00Z")
@example("9999-12-31T23:59:59-23:59")
@given(values | damaged_text("2026-03-01T09:30:00+01:00") | st.from_regex(r"\d{1,12}[smhd]", fullmatch=True))
def test_a_period_or_an_instant_is_read_or_refused(sent):
    for parse in (parse_period, parse_aware_datetime, parse_since):
        with suppress(Invalid):
            parse(sent)


@thoroughly
@given(damaged(b'{"data": {"price": 1.5e2, "tags": ["a\\u00e9", null, true]}}'))
def test_json_is_read_as_the_standard_library_reads_it_or_refused(raw):
    with suppress(Problem):
        assert parse_json(raw) == json.loads(raw)


@thoroughly
@given(st.integers(0, 30), words)
def test_a_changed_cursor_never_names_another_place(index, put):
    cursor = encode_cursor([0, ["mug"]], "products")
    with suppress(Invalid):
        assert decode_cursor(cursor[:index] + put + cursor[index + 1 :], "products") == [0, ["mug"]]


def test_any_filter_or_sort_selects_or_is_refused(editor, full_agent):
    editor.define("course", *FIELDS)
    editor.create("course", title="Wedging")
    fields = st.sampled_from([each["name"] for each in FIELDS] + ["body.de", "venue.city"]) | words

    @settings(max_examples=100 * EFFORT)
    @given(fields, st.sampled_from(LOOKUPS), words, values)
    def attempt(field, lookup, word, value):
        for query in ({f"data.{field}__{lookup}": word}, {"sort": f"data.{field}", "q": word}):
            assert editor.get(f"{SHOP}/types/course/entries", **query).status_code in (200, 400)
        result = call(full_agent, "list_entries", type="course", filter={f"{field}__{lookup}": value})
        assert result["structuredContent"].get("status", 200) in (200, 400)

    attempt()


def test_text_with_a_damaged_fact_is_refused_or_comes_back_as_sent(editor, mug):
    @thoroughly
    @given(damaged_text(f"Now {{{{fact:{mug['id']}.price}}}}, or {{{{fact:{mug['id']}.name}}}}"))
    def attempt(body):
        with transaction.atomic():
            response = editor.post(f"{SHOP}/types/page/entries", data={"body": body})
            assert response.status_code in (201, 400)
            if response.status_code == 201:
                assert response.json()["data"]["body"] == body
                assert editor.get(response.json(), "/resolved").status_code == 200
            transaction.set_rollback(True)

    attempt()
