from django.contrib.auth.models import User

from cms.core.actor import System
from cms.core.models import PersonalToken
from cms.definitions.actions import define_types
from cms.people.actions import add_person
from cms.sites.actions import create_site
from tests.admin_client import signed_in
from tests.api_client import Caller, ok

PASSWORD = "a long enough password"


def test_a_new_person_signs_in_with_the_link_shown_once(operator, client):
    admin = signed_in("operator")
    link = admin.post("/admin/people/", {"name": "writer", "role": "editor"}).context["address"]
    assert link not in admin.get("/admin/people/writer/").text
    assert client.post(link, {"password": PASSWORD, "again": PASSWORD}).url == "/admin/"
    assert client.get("/admin/people/").status_code == 403

    admin.post("/admin/people/writer/", {"role": "operator"})
    assert client.get("/admin/people/").status_code == 200
    admin.post("/admin/people/writer/password/")
    assert client.get("/admin/people/").status_code == 302


def test_a_taken_name_is_refused_beside_its_field(operator):
    form = (
        signed_in("operator").post("/admin/people/", {"name": "Operator", "role": "editor"}).context["form"]
    )
    assert (form.errors, form["name"].value()) == (
        {"name": ["There is already a person `Operator`."]},
        "Operator",
    )


def test_disabling_a_person_stops_their_tokens_until_they_are_enabled(operator, editor):
    admin = signed_in("operator")
    admin.post("/admin/people/editor/disable/")
    assert editor.get("/me").status_code == 401
    admin.post("/admin/people/editor/enable/")
    assert editor.get("/me").status_code == 200


def test_a_person_makes_and_revokes_their_own_token_but_nobody_elses(editor, operator):
    client = signed_in("editor")
    caller = Caller(client.post("/admin/account/tokens/", {"label": "Laptop"}).context["token"])
    assert ok(caller.get("/me"))["name"] == "editor"
    client.post(f"/admin/account/tokens/{PersonalToken.objects.get(label='Laptop').id}/revoke/")
    assert caller.get("/me").status_code == 401
    theirs = PersonalToken.objects.get(user__username="operator")
    assert client.post(f"/admin/account/tokens/{theirs.id}/revoke/").status_code == 404


def test_changing_a_password_takes_the_current_one_and_keeps_the_session(editor):
    client, new = signed_in("editor"), {"password": "another long one", "again": "another long one"}
    refused = client.post("/admin/account/", new | {"current": "wrong"})
    assert list(refused.context["password_form"].errors) == ["current"]
    client.post("/admin/account/", new | {"current": PASSWORD})
    assert User.objects.get(username="editor").check_password("another long one")
    assert client.get("/admin/account/").status_code == 200


def test_a_new_site_becomes_the_one_that_the_sidebar_shows(operator):
    client = signed_in("operator")
    client.post(
        "/admin/all-sites/new/", {"name": "Wiki", "slug": "wiki", "locales": "en, pt-BR"}, follow=True
    )
    assert ok(operator.get("/sites/wiki"))["locales"] == ["en", "pt-BR"]
    assert "/admin/sites/wiki/settings/" in client.get("/admin/people/").text


def test_a_sites_faults_stand_beside_their_fields(operator):
    sent = {"name": "Wiki", "slug": "Not a slug", "locales": "en, English!"}
    assert set(signed_in("operator").post("/admin/all-sites/new/", sent).context["form"].errors) == {
        "slug",
        "locales",
    }


def test_a_locale_with_content_cannot_be_dropped(operator):
    operator.create("product", name="Mug", description={"de": "Becher"})
    response = signed_in("operator").post("/admin/sites/shop/settings/", {"name": "Shop", "locales": "en"})
    assert "Nothing is saved yet" in response.text
    assert ok(operator.get("/sites/shop"))["locales"] == ["en", "de"]


def test_the_home_page_says_what_to_do_first_until_the_site_has_a_type(db):
    setup = System("test")
    add_person(setup, "operator", "operator", None)
    client = signed_in("operator")
    assert 'primary" href="/admin/all-sites/new/"' in client.get("/admin/").text
    blog = create_site(setup, {"slug": "blog", "name": "Blog"})
    assert 'primary" href="/admin/sites/blog/import/"' in client.get("/admin/").text
    define_types(setup, blog, [{"name": "post", "fields": []}])
    assert "First steps" not in client.get("/admin/").text
