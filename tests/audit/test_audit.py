import pytest

from cms.audit import queries
from tests.admin_client import signed_in
from tests.api_client import SHOP, faults, ok
from tests.mcp_client import answer
from tests.media.pictures import picture, upload

AUDIT = f"{SHOP}/audit"


def problems(caller, **query):
    return [
        (row["title"], row["field"], row["problem"], row["excerpt"]) for row in caller.list(AUDIT, **query)
    ]


@pytest.fixture
def ailing(editor, operator, live_mug, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    editor.update(live_mug, description={"en": "Big", "de": "Groß"})
    editor.update(live_mug, description={"en": "**Huge**"})
    pot = editor.create("product", name="Pot", description={"en": "Cheap"})
    editor.publish(pot)
    ok(upload(editor, picture(4, 4), "bare.png"), 201)
    ok(upload(editor, picture(5, 4), "told.png", alt="A mug"), 201)
    body = f'![](a.png) ![B](b.png) <IMG src="c.png"> `![](d.png)` [Pot](entry:{pot["id"]}) [Mug](entry:{live_mug["id"]})'
    editor.publish(editor.create("page", title="Offer", body=body))
    ok(editor.post(pot, "/unpublish"))
    check = {"name": "tone", "kind": "banned_terms", "severity": "warn", "config": {"terms": ["cheap"]}}
    ok(operator.post(f"{SHOP}/checks", **check), 201)
    return [
        ("Mug", "description.de", "stale_translation", "Huge"),
        (
            "Pot",
            "description",
            "tone",
            "`description` (en) holds what is banned: `cheap`. Say it another way.",
        ),
        ("Pot", "description.de", "missing_translation", "Cheap"),
        ("bare.png", "alt", "missing_alt", ""),
        ("Offer", "body", "dead_link", f"entry:{pot['id']} is not live."),
        ("Offer", "body", "missing_alt", "a.png"),
        ("Offer", "body", "missing_alt", "c.png"),
    ]


def test_the_audit_finds_each_problem_once_however_it_is_paged(editor, ailing, make_agent, monkeypatch):
    assert problems(editor) == problems(editor, limit=1) == ailing
    assert problems(editor, type="page", problem=["dead_link", "tone"]) == [ailing[4]]
    assert problems(editor, view="live") == ailing[4:]
    assert answer(make_agent(**{"*": "read"}), "audit_entries") == ok(editor.get(AUDIT))
    assert "`tone`" in faults(editor.get(AUDIT, problem="typos"))["problem"]
    monkeypatch.setattr(queries, "_ENTRIES_A_PAGE", 1)
    assert len(ok(editor.get(AUDIT))["results"]) == 1
    assert problems(editor) == ailing


def test_the_audit_tells_nothing_of_what_is_hidden(ailing, make_agent):
    assert problems(make_agent(page="read")) == ailing[5:]
    assert problems(make_agent(product={"operations": ["read"], "read_fields": ["name"]})) == []
    assert problems(make_agent(**{"*": {"operations": ["read"], "read_view": "live"}})) == ailing[5:]


def test_each_row_of_the_page_leads_to_its_field(editor, ailing, live_mug):
    page = signed_in("editor").get("/admin/sites/shop/health/").content.decode()
    assert f'href="/admin/sites/shop/entries/{live_mug["id"]}/#field-description.de"' in page
    assert "“Pot” is not live." in page


def dead_links(caller):
    return {row[3] for row in problems(caller, problem="dead_link")}


def write_links(editor, *addresses):
    editor.publish(editor.create("page", title="Links", body=" ".join(f"[a]({each})" for each in addresses)))


def test_an_address_that_names_a_type_must_lead_to_a_live_entry(editor, make_agent):
    editor.define("story", {"name": "slug", "kind": "slug"})
    editor.publish(editor.create("story", slug="kiln"))
    editor.create("story", slug="soon")
    sound = ["/stories/kiln/?a=1#b", "/cart", "/stories/2", "/stories/a.pdf", "https://example.com/stories/x"]
    write_links(editor, *sound, "/stories/soon", "../story/gone.html")
    assert dead_links(editor) == {"/stories/soon is not live.", "../story/gone.html matches no entry."}
    assert dead_links(make_agent(page="read", story="read")) == dead_links(editor)
    for limit in ({"read_view": "live"}, {"read_where": {"slug": "kiln"}}, {"read_fields": []}):
        assert dead_links(make_agent(page="read", story={"operations": ["read"]} | limit)) == set()
    assert dead_links(make_agent(page="read")) == set()


def test_an_imported_blogs_own_addresses_must_lead_to_a_live_entry(editor, make_agent):
    texts = ({"name": name, "kind": "text"} for name in ("slug", "link"))
    editor.define("post", *texts, {"name": "wordpress_id", "kind": "integer"})
    editor.publish(editor.create("post", slug="%ce%b1", link="https://blog.example/2020/01/%ce%b1/"))
    dead = ["http://www.blog.example/2020/01/gone/", "/gone"]
    sound = ["https://blog.example/2020/01/α/", "https://blog.example/", "/2020/01/", "/feed/", "#top"]
    write_links(editor, *dead, *sound, "https://example.com/gone", "mailto:gone")
    editor.create("page", body='<img src="a.png" data-link="https://blog.example/unseen/">')
    assert dead_links(editor) == {f"{each} matches no entry." for each in dead}
    assert dead_links(make_agent(page="read", post="read")) == set()


def test_a_check_tells_nothing_of_a_cited_fact_that_the_reader_may_not_read(editor, operator, make_agent):
    operator.define(
        "supplier", {"name": "name", "kind": "text"}, {"name": "secret", "kind": "text"}, entity=True
    )
    supplier = editor.publish(editor.create("supplier", name="Clay Co", secret="cheap"))
    editor.create("page", title="Offer", body=f"From {{{{fact:{supplier['id']}.secret}}}}")
    check = {"name": "tone", "kind": "banned_terms", "types": ["page"], "config": {"terms": ["cheap"]}}
    ok(operator.post(f"{SHOP}/checks", **check), 201)
    narrow = make_agent(page="read", supplier={"operations": ["read"], "read_fields": ["name"]})
    assert [len(problems(each, problem="tone")) for each in (editor, narrow)] == [1, 0]
