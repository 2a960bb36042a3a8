"""The scope editor's limits on entries and views."""

import pytest

from agents.credentials.models import Credential
from cms.admin.scope_editor.scope_diff import added_rights
from tests.admin_client import form_values, signed_in
from tests.api_client import ok

READ, WRITE = {"operations": ["read"]}, {"operations": ["read", "update"]}


@pytest.fixture
def client(operator):
    return signed_in("operator")


def opened(client, agent):
    page = f"/admin/credentials/{agent.credential.id}/edit/"
    return page, form_values(client.get(page), "credential")


def test_an_untouched_form_keeps_every_limit(client, make_agent, mug):
    ids = [mug["id"]]
    agent = make_agent(
        product=WRITE
        | {"entries": ids, "read_entries": ids, "read_where": {"sku": "MUG"}, "where": {"cost": 1}},
        page=READ | {"read_entries": []},
        **{"*": READ | {"read_view": "live"}},
    )
    before = Credential.objects.values().get()
    assert client.post(*opened(client, agent)).status_code == 302
    assert Credential.objects.values().get() == before


def test_the_page_with_a_new_token_names_entries_by_their_titles(client, make_agent, mug):
    agent = make_agent(product=READ | {"read_entries": [mug["id"]]})
    shown = client.post(f"/admin/credentials/{agent.credential.id}/rotate/").text
    assert ("Mug" in shown, mug["id"] in shown) == (True, False)


def test_an_entry_is_added_by_its_address_and_confirmed_by_its_title(client, editor, make_agent, mug):
    jug = editor.create("product", name="Jug")
    agent = make_agent(product=READ | {"read_entries": [mug["id"]]})
    page, sent = opened(client, agent)
    sent["types.product.read_entries.pasted"] = f" http://testserver/admin/sites/shop/entries/{jug['id']}/ ,"
    asked = client.post(page, sent)
    assert asked.context["changes"] == {"added": ["see the entry `Jug` of `product`"]}
    assert (
        client.post(page, form_values(asked, "credential") | {"confirm": asked.context["seal"]}).status_code
        == 302
    )
    assert ok(agent.get("/me"))["scope"]["types"]["product"]["read_entries"] == [mug["id"], jug["id"]]


def test_a_pasted_word_that_is_no_entry_is_refused_by_name(client, make_agent, mug):
    page, sent = opened(client, make_agent(product=READ | {"read_entries": [mug["id"]]}))
    answer = client.post(page, sent | {"types.product.read_entries.pasted": "teapot"})
    assert "no entry with the id `teapot`" in answer.context["faults"][0].message


@pytest.mark.parametrize(
    ("base", "limit", "gained"),
    [
        (READ, {"read_view": "live"}, "see drafts and history of `product`"),
        (READ, {"read_entries": ["a"]}, "see entries of `product` beyond `a`"),
        (READ, {"read_where": {"sku": "A"}}, 'see entries of `product` outside those where `sku` is "A"'),
        (WRITE, {"read_entries": ["a"]}, "see and write entries of `product` beyond `a`"),
        (WRITE, {"entries": ["a"]}, "write entries of `product` beyond `a`"),
    ],
)
def test_lifting_a_limit_is_a_gain_and_setting_one_is_not(base, limit, gained):
    def scope(grant):
        return {"sites": ["shop"], "definitions": False, "types": {"product": grant}}

    assert added_rights(scope(base | limit), scope(base)) == [gained]
    assert added_rights(scope(base), scope(base | limit)) == []
