"""No settings form overwrites what it did not change."""

import pytest

from cms.admin.settings_form import merge_edit
from tests.admin_client import signed_in
from tests.api_client import SHOP, ok
from tests.form_filling import Form


def save(form, typed):
    answer = form.send(typed)
    if answer.status_code == 200 and answer.context.get("seal"):
        answer = Form(answer, "credential").send(confirm=answer.context["seal"])
    assert answer.status_code == 302, answer.context["form"].errors


def test_a_credential_keeps_what_another_tab_saved(operator, make_agent):
    bot = make_agent(product="read,update,delete", page="read", credential={"auto_publish": False})
    path, browser = f"/credentials/{bot.credential.id}", signed_in("operator")
    first, second, third = (Form(browser.get(f"/admin{path}/edit/"), "credential") for _ in range(3))
    narrower = {"types.product.operations": ["read", "update"], "types.page.operations": []}
    save(first, {"tripwire": 3, "calls_per_period": 50, "expires": "7d"} | narrower)
    saved = ok(operator.get(path))
    assert (saved["tripwire"]["denials"], saved["caps"]["calls_per_period"]["limit"]) == (3, 50)
    assert saved["expires_at"]

    save(second, {"description": "Prices"})
    assert ok(operator.get(path)) == saved | {"description": "Prices"}
    assert operator.list("/events", name="credential.updated")[0]["after"] == {"description": "Prices"}

    save(third, {"entries_per_period": 9, "types.product.operations": ["read", "create", "update", "delete"]})
    last = ok(operator.get(path))
    assert set(last["caps"]) == {"calls_per_period", "entries_per_period"}
    assert last["scope"]["types"] == {"product": {"operations": ["read", "create", "update"]}}


def test_a_check_keeps_what_another_tab_saved(operator):
    check = ok(
        operator.post(f"{SHOP}/checks", name="words", kind="banned_terms", config={"terms": ["a b", "c"]}),
        201,
    )
    browser = signed_in("operator")
    first, second = (Form(browser.get(f"/admin{SHOP}/checks/{check['id']}/"), "check") for _ in range(2))
    save(first, {"config_terms": "a b\nc\nd", "types": ["page"]})
    save(second, {"severity": "warn"})
    saved = ok(operator.get(f"{SHOP}/checks/{check['id']}"))
    assert (saved["config"]["terms"], saved["types"], saved["severity"]) == (
        ["a b", "c", "d"],
        ["page"],
        "warn",
    )


def test_a_site_keeps_what_another_tab_saved(operator):
    browser = signed_in("operator")
    first, second = (Form(browser.get(f"/admin{SHOP}/settings/"), "locales") for _ in range(2))
    save(first, {"locales": "en, de, fr"})
    save(second, {"name": "Store"})
    saved = ok(operator.get(SHOP))
    assert (saved["name"], saved["locales"]) == ("Store", ["en", "de", "fr"])


@pytest.mark.parametrize(
    ("opened", "typed", "present", "merged"),
    [
        ({"a": [1]}, {"a": [1, 2]}, {"a": [1], "limit": [3]}, {"a": [1, 2], "limit": [3]}),
        ({"page": {"a": [1]}}, {"page": {"a": [1, 2]}}, {}, {}),
        ({"a": 1, "b": 1}, {"b": 1}, {"a": 1, "b": 2}, {"b": 2}),
    ],
)
def test_merging_an_edit(opened, typed, present, merged):
    assert merge_edit(opened, typed, present) == merged
