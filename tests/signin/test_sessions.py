import pytest
from django.contrib.auth.models import User
from django.test import Client

from tests.admin_client import signed_in
from tests.signing_in import PASSWORD, sign_in, who_is_in


def test_an_operator_lifts_the_block_after_wrong_passwords(editor, operator):
    admin = signed_in("operator")
    for _ in range(5):
        assert "Lift the block" not in admin.get("/admin/people/editor/").text
        sign_in("editor", "wrong")
    assert "Lift the block" in admin.get("/admin/people/editor/").text
    admin.post("/admin/people/editor/unblock/")
    assert sign_in("editor")[1].url == "/admin/"


def test_enabling_a_person_revives_no_session(editor, operator):
    admin, theirs = signed_in("operator"), signed_in("editor")
    admin.post("/admin/people/editor/disable/")
    admin.post("/admin/people/editor/enable/")
    assert (who_is_in(theirs), who_is_in(admin)) == (None, "operator")

    theirs = signed_in("editor")
    User.objects.filter(username="editor").update(is_active=False)
    admin.post("/admin/people/editor/enable/")
    assert who_is_in(theirs) is None


def test_a_button_pressed_after_the_session_ended_leads_back_to_its_page_and_says_so(
    operator, price_bot, client
):
    here = f"/admin/credentials/{price_bot.credential.id}/overview/"
    pressed = client.post(
        here.replace("overview", "pause"), headers={"Referer": f"http://testserver{here}"}, follow=True
    )
    assert "what you pressed was not done" in pressed.text
    back = client.post(
        pressed.redirect_chain[-1][0], {"username": "operator", "password": PASSWORD}, follow=True
    )
    assert (back.request["PATH_INFO"], "what you pressed was not done" in back.text) == (here, True)


@pytest.mark.parametrize("elsewhere", ["https://elsewhere.invalid/", "//elsewhere.invalid/"])
def test_signing_in_never_leads_to_another_host(editor, settings, elsewhere):
    settings.ALLOWED_HOSTS = ["*"]
    assert sign_in("editor", next=elsewhere)[1].url == "/admin/"


def test_a_sign_in_form_needs_its_csrf_token(editor):
    sent = {"username": "editor", "password": PASSWORD}
    assert Client(enforce_csrf_checks=True).post("/admin/login/", sent).status_code == 403
