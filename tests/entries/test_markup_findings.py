"""Active markup blocks publishing if an agent added it, and is a note otherwise."""

from io import StringIO

import pytest
from django.core.management import call_command

from cms.entries.models import Entry
from tests.api_client import ok, problem
from tests.change_sets import propose, redefine, release, update

EMBED = '<iframe src="https://example.com/film"></iframe>'
ATTACK = "<script>steal()</script><img src=x onerror=steal()>"


@pytest.fixture
def post(editor):
    quote = {"name": "quote", "fields": [{"name": "said", "kind": "markdown"}]}
    fields = [{"name": "body", "kind": "html"}, {"name": "parts", "kind": "blocks", "blocks": [quote]}]
    editor.define("post", *fields)
    return editor.publish(editor.create("post", body=f"<p>Hi</p>{EMBED}<script>count()</script>"))


@pytest.fixture
def writer(make_agent, post):
    return make_agent(post="read,create,update")


def findings(document):
    return [(each["check"], each["severity"], each["field"]) for each in document["findings"]]


@pytest.mark.parametrize(
    "data",
    [
        {"body": ATTACK},
        {"body": f"<p>Hi</p>{EMBED}<script>steal()</script>"},
        {"parts": [{"type": "quote", "data": {"said": "[Hi](javascript:steal())"}}]},
    ],
)
def test_an_agents_blocks_on_a_site_with_no_checks(editor, writer, post, data):
    proposed = propose(writer, update(post, **data))
    assert (proposed["checks"], findings(proposed)) == ("failed", [("active_markup", "block", *data)])
    problem(release(editor, proposed), 409, "checks_failed")
    ok(release(editor, proposed, override="It is our own script."))


def test_an_agents_new_entry_is_blocked_at_the_gate(editor, writer):
    proposed = propose(writer, {"op": "create", "type": "post", "data": {"body": ATTACK}})
    assert "`<script>`, `onerror=`" in problem(release(editor, proposed), 409, "checks_failed")["detail"]


def test_an_agents_draft_stays_blocked_after_a_person_edits_around_it(editor, writer, post):
    writer.update(post, body=ATTACK)
    edited = editor.update(post, body=f"<p>Fixed a typo</p>{ATTACK}")
    problem(editor.post(post, "/publish", version=edited["version"]), 409, "checks_failed")
    assert (
        propose(editor, {"op": "publish", "entry": post["id"], "version": edited["version"]})["checks"]
        == "failed"
    )


def test_an_agent_may_edit_around_a_persons_markup_live_or_not(editor, writer, post):
    proposed = propose(writer, update(post, body=post["data"]["body"].replace("Hi", "Hello")))
    assert (proposed["checks"], proposed["findings"]) == ("passed", [])
    editor.update(post, body=ATTACK)
    writer.update(post, body=f"{ATTACK}<p>More</p>")
    editor.publish(post)


def test_a_persons_is_a_note(editor, post):
    proposed = propose(editor, update(post, body=ATTACK))
    assert (proposed["checks"], findings(proposed)) == ("passed", [("active_markup", "warn", "body")])
    ok(release(editor, proposed))


def test_an_imports_is_a_note(shop, tmp_path):
    (file := tmp_path / "posts.csv").write_text(f"Title,Body\nHello,<p>Hi</p>{ATTACK}\nPlain,<p>Hi</p>\n")
    call_command("import", file, "--site", "shop", "--type", "post", "--publish", stdout=(said := StringIO()))
    assert "`body` holds active markup: `<script>`, `onerror=`" in said.getvalue()
    assert Entry.objects.filter(live__isnull=False).count() == 2


def test_an_agents_retype_does_not_bring_plain_text_to_life(editor, make_agent):
    editor.publish(editor.create("page", title=ATTACK))
    agent = make_agent(page="read,update")
    retype = redefine(agent, "page", lambda fields: fields["title"].update(kind="markdown"))
    with_findings = problem(release(editor, propose(agent, retype)), 409, "checks_failed")
    assert findings(with_findings) == [("active_markup", "block", "title")]
    ok(release(editor, propose(editor, retype)))
