import re

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.urls import get_resolver

from cms.admin.decorators import declared_pages
from cms.core.actor import Role
from tests.admin_client import signed_in
from tests.api_client import nothing_written

OPERATORS_AREAS = r"(credentials|people|all-sites|events)/|sites/[^/]+/(settings|delivery|webhooks)/"
PASSWORD = "a long enough password"


def addresses(keep=lambda pattern: True):
    assert get_resolver().url_patterns
    routes = [str(pattern.pattern) for pattern in declared_pages if keep(pattern)]
    return ["/admin/" + re.sub("<[^>]+>", "shop", re.sub("<int:[^>]+>", "1", route)) for route in routes]


def test_every_page_sends_a_stranger_and_an_agent_to_sign_in(price_bot):
    for client in (Client(), Client(headers={"Authorization": f"Bearer {price_bot.token}"})):
        for address in addresses():
            assert client.get(address).url.startswith("/admin/login/?next="), address


def test_an_agents_token_is_no_password(price_bot, client):
    response = client.post("/admin/login/", {"username": "price-bot", "password": price_bot.token})
    assert "The name or password is wrong." in response.text


def test_an_editor_reaches_no_page_of_an_operator(editor):
    def is_for_operators(pattern):
        return pattern.callback.role is not Role.VIEWER or re.match(OPERATORS_AREAS, str(pattern.pattern))

    client, closed = signed_in("editor"), addresses(is_for_operators)
    assert "/admin/credentials/shop/rotate/" in closed
    with nothing_written():
        answers = {
            (address, send(address).status_code) for address in closed for send in (client.get, client.post)
        }
    assert answers == {(address, 403) for address in closed}


def test_an_editors_sidebar_has_no_link_of_an_operator(editor, operator):
    assert "/admin/credentials/" in signed_in("operator").get("/admin/account/").text
    assert not re.search(OPERATORS_AREAS, signed_in("editor").get("/admin/account/").text)


def test_losing_the_role_closes_the_admin_at_once(editor):
    client = signed_in("editor")
    User.objects.get(username="editor").memberships.all().delete()
    assert client.get("/admin/").status_code == 302
    assert "has no role" in client.post("/admin/login/", {"username": "editor", "password": PASSWORD}).text


def test_five_wrong_passwords_block_even_the_right_one(editor, operator, client):
    for _ in range(5):
        client.post("/admin/login/", {"username": "editor", "password": "wrong"})
    blocked = client.post("/admin/login/", {"username": "editor", "password": PASSWORD})
    assert (blocked.status_code, "Too many attempts" in blocked.text) == (429, True)
    assert client.post("/admin/login/", {"username": "operator", "password": PASSWORD}).url == "/admin/"


def test_a_button_needs_a_post_with_its_csrf_token(operator, price_bot):
    pause = f"/admin/credentials/{price_bot.credential.id}/pause/"
    client = signed_in("operator")
    assert client.get(pause).status_code == 405
    forged = Client(enforce_csrf_checks=True)
    forged.cookies = client.cookies
    assert "This form has expired" in forged.post(pause).text
    assert price_bot.get("/me").status_code == 200


def test_no_model_admin_is_served(operator):
    assert signed_in("operator").get("/admin/auth/user/").status_code == 404


@pytest.mark.parametrize("address", ["/admin/", "/admin/login/", "/admin/nowhere/"])
def test_pages_allow_no_inline_script_and_no_other_host(editor, address):
    policy = signed_in("editor").get(address)["Content-Security-Policy"]
    assert policy.startswith("default-src 'self';")
    assert not re.search(r"unsafe|script-src|\*|http", policy)


@pytest.mark.parametrize(
    "address", ["/admin/events/?name=%00", "/admin/people/%00/", "/admin/events/?cursor=x"]
)
def test_a_bad_address_gets_a_page_that_says_so(operator, address):
    response = signed_in("operator").get(address)
    assert (response.status_code, "The request is not valid" in response.text) == (400, True)


def test_a_buttons_problem_is_shown_on_the_page_that_it_was_pressed_on(operator):
    client, here = signed_in("operator"), "/admin/people/operator/"
    response = client.post(f"{here}disable/", headers={"Referer": f"http://testserver{here}"}, follow=True)
    assert (response.request["PATH_INFO"], "lock yourself out" in response.text) == (here, True)
    assert client.post(f"{here}disable/", headers={"Referer": "http://elsewhere.invalid/"}).status_code == 400
