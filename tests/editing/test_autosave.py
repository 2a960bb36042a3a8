import re
from datetime import timedelta

import pytest
from django.utils import timezone

from cms.editing.jobs import forget_abandoned_forms
from cms.editing.models import Presence, WorkingCopy
from tests.admin_client import signed_in
from tests.api_client import SHOP, nothing_written, ok
from tests.form_filling import Form

KEY, OTHER = "a" * 32, "b" * 32
NEW = "/admin/sites/shop/content/product/new/"


@pytest.fixture
def url(mug):
    return f"/admin/sites/shop/entries/{mug['id']}/"


def tell(client, url, do, **more):
    return client.post(f"{url}autosave/", {"do": do, **more}, headers={"Accept": "application/json"})


def keep(client, url, typed, key=KEY, sequence=1, **more):
    inputs = {"revision": 1, "base_version": 1, **typed, **more}
    return tell(client, url, "keep", working_copy=key, sequence=sequence, **inputs)


def offered(client, url):
    return re.findall(r"\?resume=(\w+)", tell(client, url, "open").json()["offers"])


def resume(client, url, key=KEY):
    return Form(client.get(url, {"resume": key}), "entry-form")


def test_a_copy_is_no_version_and_is_merged_from_its_base(admin, editor, mug, url):
    with nothing_written():
        keep(admin, url, {"data.name": "Half a sen"}, message="A note")
    editor.update(mug, price=14)
    assert "</strong> to Name, typed" in tell(admin, url, "open").json()["offers"]
    form = resume(admin, url)
    assert (form["data.name"], form["base_version"], form["message"]) == ("Half a sen", "1", "A note")
    assert form.send().status_code == 302
    assert editor.data(mug) == mug["data"] | {"name": "Half a sen", "price": 14}
    assert offered(admin, url) == []


def test_a_copy_does_not_overwrite_what_was_saved_since(admin, editor, mug, url):
    keep(admin, url, {"data.name": "Mine"})
    editor.update(mug, name="Theirs")
    with nothing_written():
        response = resume(admin, url).send()
    assert response.status_code == 409
    assert offered(admin, url) == [KEY]
    # The page that comes back goes on keeping it.
    assert 'id="in-data.name" data-slot data-typed' in response.text


def test_a_new_entry_is_kept_with_what_cannot_be_read_yet(admin, mug, url):
    keep(admin, NEW, {"data.name": "Jug", "data.price": "1,2,"})
    assert (offered(admin, NEW), offered(admin, url)) == ([KEY], [])
    form = resume(admin, NEW)
    assert (form["data.name"], form["data.price"]) == ("Jug", "1,2,")
    assert form.send({"data.price": "12"}).status_code == 302
    assert offered(admin, NEW) == []


def test_a_copy_is_private_even_from_an_operator(admin, operator, mug, url):
    keep(admin, url, {"data.name": "Mine"})
    other = signed_in("operator")
    assert offered(other, url) == []
    assert resume(other, url)["data.name"] == mug["data"]["name"]
    keep(other, url, {"data.name": "Theirs"}, sequence=2)
    tell(other, url, "discard", working_copy=KEY)
    assert resume(admin, url)["data.name"] == "Mine"


def test_each_tab_has_its_own_copy_and_a_late_request_undoes_nothing(admin, url):
    keep(admin, url, {"data.name": "Later"}, sequence=2)
    keep(admin, url, {"data.name": "Earlier"}, sequence=1)
    keep(admin, url, {"data.name": "Other tab"}, OTHER)
    assert offered(admin, url) == [OTHER, KEY]
    assert resume(admin, url)["data.name"] == "Later"
    keep(admin, url, {"data.name": "Other tab, going on"}, "c" * 32, resumed=OTHER)
    keep(admin, url, {}, sequence=3)
    assert offered(admin, url) == ["c" * 32]


def test_only_the_newest_copies_stay(admin, url, monkeypatch):
    monkeypatch.setattr("cms.editing.working_copies.COPIES_PER_FORM", 2)
    for letter in "abc":
        keep(admin, url, {"data.name": letter}, letter * 32)
    WorkingCopy.objects.filter(key=OTHER).update(updated_at=timezone.now() - timedelta(days=31))
    assert offered(admin, url) == ["c" * 32, OTHER]
    forget_abandoned_forms.call()
    assert offered(admin, url) == ["c" * 32]


@pytest.mark.parametrize(
    "wrong", [{"key": "x\0"}, {"sequence": "-1"}, {"base_version": "9"}, {"revision": ""}]
)
def test_a_copy_that_could_not_be_opened_again_is_refused(admin, url, wrong):
    assert keep(admin, url, {"data.name": "Mine"}, **wrong).status_code in (400, 404)
    assert not WorkingCopy.objects.exists()


def test_what_was_typed_into_a_field_that_is_gone_is_shown(admin, url):
    keep(admin, url, {"data.motto": "A lost\0 thought"})
    assert " thought" in admin.get(url, {"resume": KEY}).text


def test_erasure_reaches_a_copy(admin, operator, mug, url):
    keep(admin, url, {"data.name": "For jane@example.com"})
    ok(operator.post(f"{SHOP}/erase", text="jane@example.com"))
    assert resume(admin, url)["data.name"] == "For [erased]"
    tell(admin, url, "stay")
    ok(operator.post(f"{SHOP}/erase", entry=mug["id"]))
    assert not WorkingCopy.objects.exists()
    assert not Presence.objects.exists()


def test_the_form_learns_who_else_has_it_open(admin, operator, url):
    other = signed_in("operator")
    assert tell(admin, url, "open").json()["others"] == []
    assert tell(other, url, "open").json()["others"] == ["editor"]
    tell(other, url, "leave")
    assert tell(admin, url, "stay").json()["others"] == []
    Presence.objects.update(seen_at=timezone.now() - timedelta(minutes=2))
    assert tell(other, url, "stay").json()["others"] == []
