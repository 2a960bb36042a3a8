"""Invitations and password resets."""

from datetime import timedelta

import pytest
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from cms.core.commands import CLI
from cms.jobs.runner import run_due_jobs
from cms.people.actions import add_person, set_email
from cms.signin.models import PasswordLink
from tests.admin_client import signed_in
from tests.signing_in import NEW_PASSWORD, link_in, sign_in, who_is_in

KIM = {"name": "kim", "email": "kim@example.com", "role": "editor"}
FORGOTTEN = "/admin/login/forgotten/"


def test_an_invitation_comes_by_mail_and_works_once(operator, mail_server, client):
    page = signed_in("operator").post("/admin/people/", KIM, follow=True).text
    (message,) = mail_server.messages
    assert (message["To"], "on its way" in page, "token=" in page) == ("kim@example.com", True, False)
    link = link_in(message)
    assert "Welcome" in client.get(link).text
    assert "too common" in client.post(link, {"password": "password", "again": "password"}).text
    client.post(link, NEW_PASSWORD)
    assert who_is_in(client) == "kim"
    assert Client().post(link, NEW_PASSWORD).status_code == 404


def test_with_the_mail_server_down_the_person_is_added_and_the_link_shown(operator, mail_server, client):
    mail_server.stop()
    response = signed_in("operator").post("/admin/people/", KIM)
    assert "did not take the mail" in response.text
    client.post(response.context["address"], NEW_PASSWORD)
    assert who_is_in(client) == "kim"


@pytest.mark.parametrize(
    "meanwhile",
    [
        lambda: PasswordLink.objects.update(expires_at=timezone.now() - timedelta(seconds=1)),
        lambda: call_command("user", "link", "kim"),
        lambda: call_command("user", "password", "kim"),
        lambda: [call_command("user", each, "kim") for each in ("disable", "enable")],
        lambda: set_email(CLI, "kim", "kim@example.org"),
    ],
)
def test_what_voids_a_link(shop, client, capsys, meanwhile):
    call_command("user", "add", "kim", "--invite")
    link = capsys.readouterr().out.strip()
    assert client.get(link).status_code == 200
    meanwhile()
    assert "This link has expired" in client.post(link, NEW_PASSWORD).text


def test_a_forgotten_password_is_reset_by_mail_and_may_revoke_tokens(editor, mail_server, client):
    set_email(CLI, "editor", "Editor@example.com")
    add_person(CLI, "no-password", "editor", None, email="sso@example.com")
    elsewhere = signed_in("editor")
    addresses = ("editor@example.com", "nobody@example.com", "sso@example.com")
    assert (
        len({client.post(FORGOTTEN, {"email": each}, HTTP_HOST="localhost").text for each in addresses}) == 1
    )
    run_due_jobs()
    (message,) = mail_server.messages
    assert link_in(message).startswith("http://testserver/")
    assert "Also revoke my API tokens" in client.get(link_in(message)).text
    client.post(link_in(message), NEW_PASSWORD | {"revoke_tokens": "on"})
    assert (who_is_in(client), who_is_in(elsewhere), editor.get("/me").status_code) == ("editor", None, 401)


def test_asking_for_links_is_limited(shop, mail_server):
    statuses = [Client().post(FORGOTTEN, {"email": "kim@example.com"}).status_code for _ in range(4)]
    assert statuses == [200, 200, 200, 429]


def test_a_reset_mail_waits_for_a_server_that_is_down(editor, mail_server, client, settings, clock):
    set_email(CLI, "editor", "editor@example.com")
    settings.EMAIL_USE_TLS = True  # The server does not offer it.
    assert "not answering" in client.post(FORGOTTEN, {"email": "editor@example.com"}).text
    run_due_jobs()
    settings.EMAIL_USE_TLS = False
    clock.advance(minutes=1)
    run_due_jobs()
    assert len(mail_server.messages) == 1


def test_with_no_mail_server_the_page_says_whom_to_ask(shop, client):
    assert "Ask an operator for a link" in client.post(FORGOTTEN, {"email": "kim@example.com"}).text


def test_a_reset_lifts_the_block_and_says_that_tokens_still_work(editor, operator, capsys):
    admin = signed_in("operator")
    for _ in range(5):
        sign_in("editor", "wrong")
    assert "Too many wrong passwords from 127.0.0.1" in admin.get("/admin/people/editor/").text
    reset = admin.post("/admin/people/editor/password/")
    assert "1 API token, which a new password does not stop" in reset.text
    assert "name or password is wrong" in sign_in("editor")[1].text
    Client().post(reset.context["address"], NEW_PASSWORD)
    assert sign_in("editor", NEW_PASSWORD["password"])[1].url == "/admin/"
    call_command("user", "password", "editor")
    assert "remit token revoke editor" in capsys.readouterr().err
    admin.post("/admin/people/editor/tokens/revoke/")
    assert editor.get("/me").status_code == 401
