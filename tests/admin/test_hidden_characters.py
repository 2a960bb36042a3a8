import re

import pytest

from cms.core.invisible_characters import HIDDEN
from tests.admin_client import signed_in
from tests.api_client import SHOP, ok
from tests.change_sets import propose, update
from tests.form_filling import Form

DISGUISED = "Mug \u202egnp.exe"
PAGES = [
    "",
    "events/",
    "credentials/{agent}/entries/",
    "sites/shop/content/product/",
    "sites/shop/entries/{entry}/",
    "sites/shop/entries/{entry}/history/",
    "sites/shop/entries/{entry}/where-used/",
    "sites/shop/incidents/",
    "sites/shop/change-sets/?show=drafts",
]


def readable_text(response):
    return re.sub(r"<textarea.*?</textarea>|<[^>]*>", "", response.text, flags=re.DOTALL)


def test_no_page_hides_what_an_agent_wrote(operator, make_agent, mug):
    agent, admin = make_agent(product="read,update"), signed_in("operator")
    propose(agent, update(agent.update(mug, name=DISGUISED), price=1))
    ok(agent.post(f"{SHOP}/incidents", summary=DISGUISED, entry=mug["id"]), 201)
    for page in PAGES:
        text = readable_text(admin.get("/admin/" + page.format(agent=agent.credential.id, entry=mug["id"])))
        assert "Mug U+202Egnp.exe" in text, page
        assert "\u202e" not in text, page


def test_a_form_names_hidden_characters_and_sends_them_back_unchanged(editor, mug):
    editor.update(mug, name=DISGUISED, description={"en": DISGUISED})
    page = signed_in("editor").get(f"/admin/sites/shop/entries/{mug['id']}/")
    assert readable_text(page).count("characters that you cannot see: U+202E") == 2
    assert "<title>Mug [U+202E]gnp.exe" in page.text
    Form(page, "base_version").send({"data.price": "13"})
    assert editor.data(mug) == mug["data"] | {
        "name": DISGUISED,
        "description": {"en": DISGUISED},
        "price": 13,
    }


@pytest.mark.parametrize(
    ("text", "hidden"),
    [
        ("12\xa0€", []),
        ("❤\ufe0f\u200d🔥 1\ufe0f\u20e3", []),
        ("می\u200cخواهم", []),
        ("a\u200cb\ufe0f", ["\u200c", "\ufe0f"]),
        ("🔥\U000e0041", ["\U000e0041"]),
    ],
)
def test_spelling_and_spaces_are_not_pointed_out(text, hidden):
    assert HIDDEN.findall(text) == hidden


@pytest.mark.parametrize("path", ["pick/", "entries/{id}/facts/"])
def test_a_picker_spells_them_out_too(editor, mug, path):
    editor.update(mug, name=DISGUISED)
    offered = signed_in("editor").get(f"/admin{SHOP}/{path.format(**mug)}").json()
    assert "Mug [U+202E]gnp.exe" in str(offered)
