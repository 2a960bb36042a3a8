"""A team's own kind of text is searched, checked, previewed and delivered through what it says of itself."""

import re

import pytest
from django.core.management import CommandError
from django.utils.html import escape

from cms.core.errors import Invalid
from cms.project.integrity_check import find_faults
from cms.schema.kinds import FIELD_KINDS, Kind
from cms.schema.site_schema import invalidate_site_cache
from cms.transfer.actions import export_content
from tests.admin_client import signed_in
from tests.api_client import SHOP, Caller, ok, problem
from tests.commands import remit
from tests.mcp_client import answer
from tests.transfer.import_shortcuts import OPERATOR, counts, data, run


class Wiki(Kind):
    """`[[host|words]]` is a link."""

    name = "wiki"
    index = "text"
    is_prose = is_formatted = is_searchable = True
    LINK = re.compile(r"\[\[([\w.]+)\|(\w+)\]\]")

    def plain_text(self, text):
        return self.LINK.sub(r"\2", text)

    def link_targets(self, text):
        return [f"https://{host}" for host, _ in self.LINK.findall(text)]

    def to_html(self, text, asset_url=None):
        return self.LINK.sub(r'<a href="https://\1">\2</a>', escape(text))


class Colour(Kind):
    name = "colour"
    index = "text"


BODY = "See [[elsewhere.example|glazes]] & more"
AS_HTML = 'See <a href="https://elsewhere.example">glazes</a> &amp; more'


@pytest.fixture
def note(editor, shop, monkeypatch):
    for kind in (Wiki, Colour):
        monkeypatch.setitem(FIELD_KINDS, kind.name, kind())
    editor.define("note", {"name": "body", "kind": "wiki"}, {"name": "tint", "kind": "colour"})
    return editor.create("note", body=BODY, tint="<teal>")


def test_search_finds_its_words_and_not_its_markup(editor, note):
    found = {word: len(editor.list(f"{SHOP}/search", q=word)) for word in ("glazes", "elsewhere", "teal")}
    assert found == {"glazes": 1, "elsewhere": 0, "teal": 0}
    assert list(find_faults()) == []


def test_a_check_sees_its_links(operator, editor, note):
    ok(
        operator.post(f"{SHOP}/checks", name="ours", kind="link_domains", config={"domains": ["a.example"]}),
        201,
    )
    refused = editor.post(note, "/publish", version=1)
    assert refused.status_code >= 400
    assert "links to `elsewhere.example`" in refused.content.decode()


def test_delivery_renders_it_and_leaves_a_plain_kind_alone(operator, editor, note):
    editor.publish(note)
    ok(operator.patch(SHOP, delivery={"note": {"public": True}}))
    [delivered] = Caller().list("/delivery/shop/note", render="html")
    assert delivered["data"] == {"body": AS_HTML, "tint": "<teal>"}


def test_the_formatted_editor_opens_it_once_it_names_a_script(note, monkeypatch):
    def opened(kind):
        return signed_in("editor").post("/admin/sites/shop/text-blocks/", {"text": BODY, "kind": kind})

    assert {opened(kind).status_code for kind in ("wiki", "colour", "nothing")} == {400}
    monkeypatch.setattr(type(FIELD_KINDS["wiki"]), "editor_script", "wiki.js")
    assert "".join(block["source"] for block in opened("wiki").json()["blocks"]) == BODY
    form = signed_in("editor").get(f"/admin/sites/shop/entries/{note['id']}/")
    assert 'data-script="/static/wiki.js"' in form.content.decode()


def test_agents_are_told_how_a_teams_kind_is_written(note, make_agent, monkeypatch):
    monkeypatch.setattr(Colour, "format", "A colour such as #3d6b8c.")
    fields = answer(make_agent(note="read"), "get_schema", type="note")["properties"]
    assert fields["tint"]["description"] == "A colour such as #3d6b8c."
    assert fields["body"]["description"] == "A value of the kind `wiki`."


def test_a_kind_that_is_not_installed_is_named_in_one_line(note, editor, shop, monkeypatch):
    browser = signed_in("editor")
    browser.raise_request_exception = False
    monkeypatch.delitem(FIELD_KINDS, "colour")
    invalidate_site_cache(shop.id)
    said = "The field kind `colour` is not installed"
    assert said in problem(editor.get(f"{SHOP}/types/note/entries"), 500, "kind_not_installed")["detail"]
    with pytest.raises(CommandError, match=said):
        remit("reindex")
    assert "is not installed" in browser.get("/admin/", follow=True).text


class Size(Kind):
    """Typed as `3x4`, and stored as an object."""

    name = "size"

    def from_text(self, text):
        if not re.fullmatch(r"-?\d+x\d+", text):
            raise Invalid.at("", "Expected a size such as 3x4.")
        return dict(zip("wh", map(int, text.split("x")), strict=True))

    def to_text(self, value, options):
        return "{w}x{h}".format(**value)


def test_a_value_that_is_no_text_goes_through_import_and_export(editor, shop, monkeypatch, tmp_path):
    monkeypatch.setitem(FIELD_KINDS, "size", Size())
    editor.define("tile", {"name": "sku", "kind": "text"}, {"name": "size", "kind": "size"})

    def imported(name, text):
        (tmp_path / name).write_text(text)
        return run(tmp_path / name, type="tile")

    imported("tiles.csv", "sku,size\na,3x4\n")
    imported("tiles.json", '[{"sku": "b", "size": {"w": -5, "h": 6}}]')
    sizes = {sku: each["size"] for sku, each in data("tile", "sku").items()}
    assert sizes == {"a": {"w": 3, "h": 4}, "b": {"w": -5, "h": 6}}
    for name in ("out.csv", "out.xlsx"):
        export_content(OPERATOR, "shop", tmp_path / name, "tile")
        assert counts(run(tmp_path / name, type="tile")) == (0, 0, 2)
    exported = (tmp_path / "out.csv").read_text()
    assert "'-5x6" in exported
    imported("edited.csv", exported.replace("3x4", "7x8"))
    assert data("tile", "sku")["a"]["size"] == {"w": 7, "h": 8}
    with pytest.raises(Invalid, match="row 2, column `size`: `big` is not a value of the kind `size`"):
        imported("tiles.csv", "sku,size\na,big\n")
