"""`entry:<id>` in text."""

import pytest

from cms.schema.kinds import FIELD_KINDS
from tests.api_client import Caller, ok, problem

LIVE, DRAFT = "01900000-0000-7000-8000-00000000000a", "01900000-0000-7000-8000-00000000000b"


@pytest.fixture
def posts(editor, deliver):
    editor.define("post", {"name": "text", "kind": "markdown"})
    deliver(post={"public": True})
    kiln = editor.create("post", text="Kiln")
    return kiln, editor.publish(editor.create("post", text=f"See [the kiln](entry:{kiln['id']})."))


def delivered(post, **parameters):
    return Caller().data(f"/delivery/shop/post/{post['id']}", **parameters)["text"]


def test_a_link_can_be_followed_while_its_target_is_live_and_is_words_otherwise(editor, posts):
    kiln, news = posts
    assert delivered(news) == "See the kiln."
    editor.publish(kiln)
    url = delivered(news).removeprefix("See [the kiln](").removesuffix(").")
    assert Caller().data(url)["text"] == "Kiln"
    assert f'<a href="{url}"' in delivered(news, render="html")
    ok(editor.post(kiln, "/unpublish"))
    assert delivered(news, render="html") == "<p>See the kiln.</p>\n"


def test_a_link_to_a_type_that_is_not_delivered_is_words(editor, posts, mug):
    editor.publish(mug)
    assert delivered(editor.publish(editor.create("post", text=f"[A mug](entry:{mug['id']})"))) == "A mug"


def test_a_link_counts_as_a_use(editor, posts):
    kiln, news = posts
    refused = problem(editor.delete(kiln), 409, "entry_in_use")
    assert refused["used_by"] == [{"id": news["id"], "type": "post"}]


def test_a_new_link_needs_read_on_a_target_that_exists(make_agent, posts, mug):
    agent, path = make_agent(post={"operations": ["read", "create"]}), "/sites/shop/types/post/entries"
    ok(agent.post(path, data={"text": f"[Kiln](entry:{posts[0]['id']})"}), 201)
    assert agent.post(path, data={"text": f"[Mug](entry:{mug['id']})"}).status_code == 403
    assert "no entry" in agent.post(path, data={"text": f"[Gone](entry:{DRAFT})"}).json()["detail"]


@pytest.mark.parametrize(
    ("kind", "text", "expected"),
    [
        ("text", "At {live}, not {draft}.", "At /a, not ."),
        (
            "html",
            '<a href="{live}#b">A</a> <A id=b HREF={draft}><b>B</b></a>',
            '<a href="/a#b">A</a> <b>B</b>',
        ),
        ("markdown", '[![A](a.png)]({draft} "It (a)") [B]({live})', "![A](a.png) [B](/a)"),
        ("markdown", "[A][x], [X] and [B][y]\n\n[x]: {draft}\n[y]: {live}", "A, X and [B][y]\n\n[y]: /a"),
        ("markdown", '<a href="{draft}">A</a><{draft}>', "A"),
    ],
)
def test_each_way_to_write_a_link(kind, text, expected):
    text = text.format(live=f"entry:{LIVE}", draft=f"entry:{DRAFT}")
    assert FIELD_KINDS[kind].address_entry_links(text, {LIVE: "/a"}.get) == expected
