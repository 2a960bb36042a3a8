"""Rules that hold on every editors' page."""

import pytest

from tests.admin_client import queries_for
from tests.api_client import SHOP, ok

SCRIPT = '"></textarea><script>alert(1)</script>'


def pages(entry, others):
    site, own = "/admin/sites/shop", f"/admin/sites/shop/entries/{entry['id']}"
    content = f"{site}/content/{entry['type']}"
    return {
        "home": "/admin/",
        "list": f"{content}/",
        "new": f"{content}/new/",
        "form": f"{own}/",
        "history": f"{own}/history/",
        "compare": f"{own}/compare/",
        "where-used": f"{own}/where-used/",
        "publish": f"{site}/publish/?" + "&".join(f"entry={each['id']}" for each in (entry, *others)),
        "deleted": f"{site}/deleted-entries/",
        "types": f"{site}/types/",
        "builder": f"{site}/types/{entry['type']}/",
    }


@pytest.fixture
def writer(make_agent):
    return make_agent(**{"*": "read,create,update,delete"})


def test_what_an_agent_wrote_stays_text(admin, writer):
    words = {"label": SCRIPT, "help": SCRIPT}
    text = {"name": "title", "kind": "text"} | words
    writer.define(
        "trap",
        text,
        *(
            {"name": kind, "kind": kind} | words
            for kind in ("markdown", "html", "json", "reference", "boolean")
        ),
        {"name": "one", "kind": "choice", "choices": [SCRIPT], "default": SCRIPT} | words,
        {"name": "some", "kind": "choice", "choices": [SCRIPT], "many": True} | words,
        {"name": "parts", "kind": "blocks", "blocks": [{"name": "part", "fields": [text]} | words]} | words,
        **words,
    )
    data = dict.fromkeys(["title", "markdown", "html", "json"], SCRIPT)
    data |= {"some": [SCRIPT], "parts": [{"type": "part", "data": {"title": SCRIPT}}]}
    entry = ok(writer.post(f"{SHOP}/types/trap/entries", data=data, message=SCRIPT), 201)
    user = writer.create("trap", title=SCRIPT, reference=entry["id"])
    ok(writer.delete(writer.create("trap", title=SCRIPT)))
    for name, url in (pages(entry, [user]) | {"user": pages(user, [])["form"]}).items():
        response = admin.get(url)
        assert response.status_code == 200, name
        assert "&lt;script&gt;" in response.text, name
        assert "<script>" not in response.text, name


def test_pages_take_no_more_queries_with_more_content(admin, editor, writer):
    links = {"name": "links", "kind": "reference", "many": True}
    editor.define("node", {"name": "title", "kind": "text"}, links)
    hub, others = editor.publish(editor.create("node", title="Hub")), []

    def grow(count):
        for _ in range(count):
            others.append(writer.create("node", title="Spoke", links=[hub["id"]]))
            writer.update(hub, links=[each["id"] for each in others])
            ok(writer.delete(writer.create("node", title="Gone")))
        return {name: queries_for(admin, url) for name, url in pages(hub, others).items()}

    few = grow(1)
    assert grow(6) == few
    assert max(few.values()) <= 25, few
