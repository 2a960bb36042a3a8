"""An agent's token and its site's stamp are read in one statement."""

from tests.api_client import SHOP, ok


def test_a_new_type_is_there_from_the_next_request(make_agent, editor):
    agent = make_agent(**{"*": "read"})
    assert agent.get(f"{SHOP}/types/story/entries").status_code == 404
    editor.define("story", {"name": "slug", "kind": "slug"})
    assert ok(agent.get(f"{SHOP}/types/story/entries"))["results"] == []


def test_a_site_named_with_a_nul_is_bad_input(make_agent):
    assert make_agent(**{"*": "read"}).get("/sites/a%00b/types/product/entries").status_code == 400
