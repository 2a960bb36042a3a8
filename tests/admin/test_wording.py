"""No message in the admin is worded for programs: not on any page, and not for any form sent with bad values."""

import re
from html.parser import HTMLParser
from pathlib import Path

import pytest
from django.db import transaction

from cms.admin.decorators import declared_pages
from cms.admin.message_wording import for_people
from cms.core.ids import ID_PATTERN
from cms.transfer.admin.options_form import ImportOptionsForm
from tests.admin_client import signed_in
from tests.api_client import ok
from tests.change_sets import propose, redefine, update
from tests.form_filling import Form
from tests.proofs.conftest import fill_in, full_agent, sealed  # noqa: F401

FOR_PROGRAMS = {
    "an id": ID_PATTERN,
    "a path": r"\b(operations|data|edits|config|fields|scope)\.[\w*]+(\.\w+)*:|(^|\. )[a-z][a-z_.\d]*: [A-Z]",
    "pydantic's words": r"\b(Input|List|String|Value|Dictionary|Tuple) should\b|after validation|Value error",
    "a flag": r"(?<![\w-])--[a-z]",
    "a request's key": r"\b(base_version|base_revision|revert_at|skip_unfit|read_fields|[mM](in|ax)_length)\b|digest",
    "a command": r"\bremit [a-z]+",
}
MESSAGE_CLASSES = {"notice", "field-error", "field-help", "empty-state", "look-here", "finding-list", "items"}
# No page starts a run, so this is the way to do it.
HOW_TO_RUN = "remit run --credential"
PAST = "2001-01-01T00:00"
BAD_VALUES = ["", "x" * 1100, "-1", PAST]


class Page(HTMLParser):
    """A page's messages, and the ways in which its forms can be sent."""

    def __init__(self, html):
        super().__init__()
        self.messages, self.forms, self.presses = [], [], []
        self._tag, self._depth = None, 0
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        has = dict(attributes)
        if not self._depth and MESSAGE_CLASSES & set((has.get("class") or "").split()):
            self._tag = tag
            self.messages.append("")
        self._depth += tag == self._tag
        if tag == "form":
            self.forms.append({"is_post": has.get("method") == "post", "typed": set(), "presses": []})
        elif not self.forms or not has.get("name"):
            return
        elif tag == "button" and "form" not in has:
            self.forms[-1]["presses"].append({has["name"]: has.get("value", "")})
        elif tag in ("input", "textarea") and has.get("type") not in ("hidden", "checkbox", "radio", "file"):
            self.forms[-1]["typed"].add(has["name"])

    def handle_endtag(self, tag):
        self._depth -= tag == self._tag
        if not self._depth:
            self._tag = None

    def handle_data(self, text):
        if self._depth:
            self.messages[-1] += text


def faults_in(*messages):
    return {
        f"{what}: {' '.join(message.split())[:300]}"
        for message in messages
        for what, pattern in FOR_PROGRAMS.items()
        if re.search(pattern, message.replace(HOW_TO_RUN, "").strip())
    }


def messages_of(response):
    while response.status_code == 302 and response.url.startswith(("/admin/", "http://testserver/admin/")):
        response = response.client.get(response.url)
    assert response.status_code < 500
    return Page(response.text).messages if "text/html" in response.get("Content-Type", "") else []


def sent_badly(response):
    """Each form that has something to type in, with each bad value in all its boxes, and in all its empty ones."""
    page, form = Page(response.text), Form(response, "csrfmiddlewaretoken")
    for about, (action, inputs, _) in zip(page.forms, form._forms, strict=False):
        if not (about["is_post"] and (typed := about["typed"] & inputs.keys())):
            continue
        form.action, form.inputs = action or response.request["PATH_INFO"], inputs
        empty = {name for name in typed if not any(inputs[name])}
        tries = [
            dict.fromkeys(typed, bad)
            for bad in BAD_VALUES
            if bad != PAST or "datetime-local" in response.text
        ]
        tries += [dict.fromkeys(empty, bad) for bad in BAD_VALUES[:3] if empty != typed]
        for values in tries:
            with transaction.atomic():
                yield from messages_of(form.send(values | (about["presses"] or [{}])[-1]))
                transaction.set_rollback(True)


def admin_routes():
    routes = {str(each.pattern) for each in declared_pages}
    return sorted("/admin/" + re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", route) for route in routes)


def test_no_page_or_form_speaks_to_programs(on_one_database, fill_in):  # noqa: F811
    admin, faults, seen = signed_in("operator"), set(), set()
    for route in admin_routes():
        address = re.sub(r"\{(\w+)\}", lambda found, route=route: str(fill_in(route, found[1])), route)
        response = admin.get(address)
        said = messages_of(response)
        if response.status_code == 200 and 'name="csrfmiddlewaretoken"' in getattr(response, "text", ""):
            said += sent_badly(response)
        faults |= {f"{route} {fault}" for fault in faults_in(*said)}
        seen.update(each.strip() for each in said)
    assert sorted(faults) == []
    # The bad values got past Django's own validation, to the actions and their shapes.
    assert {"Give at least one.", "Use at most 200 characters."} <= seen


def test_a_refused_move_names_entries_by_title(editor, price_bot, live_mug):
    admin = signed_in("editor")
    twin = editor.create("product", name="Twin", sku="TWIN")
    sets = [
        propose(price_bot, update(live_mug, price=14)),
        propose(editor, update(twin, sku="CUP")),
        propose(editor, redefine(editor, "product", lambda fields: fields["name"].update(max_length=3))),
    ]
    editor.publish(editor.update(live_mug, price=13, sku="CUP"))
    said = []
    for each in sets:
        form = Form(admin.get(f"/admin/sites/shop/change-sets/{each['id']}/"), "move")
        for move in (
            {"do": "publish"},
            {"do": "schedule", "at": "2099-01-02T00:00", "revert_at": "2099-01-01T00:00"},
        ):
            said += messages_of(form.send(move))
    assert faults_in(*said) == set()
    assert any("The end must come after the start." in each for each in said)
    assert any("of entry “Twin”" in each for each in said)


def test_a_message_after_a_redirect_names_entries_by_title(editor, mug):
    ok(editor.delete(mug))
    editor.create("product", name="New mug", sku="MUG")
    admin = signed_in("editor")
    refused = admin.post(
        f"/admin/sites/shop/entries/{mug['id']}/restore/",
        headers={"Referer": "http://testserver/admin/sites/shop/deleted-entries/"},
    )
    [said] = messages_of(refused)[:1]
    assert "“New mug”" in said
    assert faults_in(said) == set()


@pytest.mark.parametrize(
    ("message", "words"),
    [
        ("operations.0: `sku` is taken.", "`sku` is taken."),
        (
            "operations.12.data.sale_price: Too low. operations.13.data.tags.1: No.",
            "Sale price: Too low. Tags, item 2: No.",
        ),
        ("operations.0: data.price: Too low.", "Price: Too low."),
        ("revert_at: That end has passed.", "That end has passed."),
        (
            "This change set is `published`, which does not allow `publish`. It allows: `revert`, `unschedule`.",
            "This change set is published now, so that cannot be done.",
        ),
        ("products.csv: It is empty.", "products.csv: It is empty."),
        ("Choose from: `a`. It links to https: sites.", "Choose from: `a`. It links to https: sites."),
    ],
)
def test_a_path_becomes_a_label(message, words):
    assert for_people(message) == words


def test_every_flag_that_an_importer_names_is_a_control_of_the_import_page():
    form = ImportOptionsForm(None, [], {})
    folder = Path(__file__).parents[2] / "cms/transfer"
    sources = [path for part in ("reading", "loading", "formats") for path in (folder / part).glob("*.py")]
    lines = [
        line.strip()
        for path in sources
        for line in path.read_text().splitlines()
        # The page has no folder of media to refuse.
        if re.search(FOR_PROGRAMS["a flag"], line) and not line.startswith('"""') and '"--media"' not in line
    ]
    assert len(lines) > 30
    assert faults_in(*map(form.with_labels, lines)) == set()
    assert form.with_labels(
        "Pass --decimal point or --decimal comma, or --kind zip=text. --key names it."
    ) == (
        "Set “Decimal mark” to point or comma, or “Kinds of new fields” set to zip=text. “Key column” names it."
    )


def test_the_review_page_names_fields_and_checks_by_label(editor):
    editor.define("lamp", {"name": "rrp", "label": "List price", "kind": "integer", "required": True})
    lamp = editor.publish(editor.create("lamp", rrp=5))
    change_set = propose(editor, update(lamp, rrp=None))
    said = " ".join(
        messages_of(signed_in("editor").get(f"/admin/sites/shop/change-sets/{change_set['id']}/"))
    )
    assert "“List price”" in said
    assert "rrp" not in said
