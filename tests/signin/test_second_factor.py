import sys

import pytest
from allauth.mfa.models import Authenticator
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.core.management import call_command
from django.test import Client

from cms.project.serving import server
from cms.signin.models import CacheEntry
from tests.admin_client import queries_for, signed_in
from tests.signing_in import (
    CODE_PAGE,
    NEW_PASSWORD,
    PASSWORD,
    TWO_STEP,
    app_code,
    set_up_second_factor,
    sign_in,
    who_is_in,
)


@pytest.fixture
def factor(operator):
    return set_up_second_factor(signed_in("operator"))


def enters_with(code, name="operator"):
    client, _ = sign_in(name)
    client.post(CODE_PAGE, {"code": code})
    return who_is_in(client) == name


def test_the_password_alone_opens_nothing(factor):
    client, response = sign_in("operator", next="/admin/people/")
    assert response.url == CODE_PAGE
    for address in ("/admin/", "/oauth/authorize", TWO_STEP):
        assert client.get(address).url.startswith("/admin/login/")
    assert client.post(CODE_PAGE, {"code": app_code(factor[0], 1)}).url == "/admin/people/"
    assert who_is_in(client) == "operator"


def test_a_login_page_that_a_team_adds_does_not_skip_the_code(factor):
    client = Client()
    client.force_login(User.objects.get(username="operator"))
    for address in ("/admin/", "/oauth/authorize"):
        assert client.get(address).url.startswith("/admin/login/")
    assert client.get("/admin/login/").status_code == 200


def test_a_reset_link_does_not_skip_the_code(editor, operator):
    set_up_second_factor(signed_in("editor"))
    link, client = signed_in("operator").post("/admin/people/editor/password/").context["address"], Client()
    assert (client.post(link, NEW_PASSWORD).url, who_is_in(client)) == (CODE_PAGE, None)


def test_each_code_works_once(factor):
    key, recovery = factor
    for code in (app_code(key, 1), recovery[3]):
        assert [enters_with(f"{code[:3]} {code[3:]}"), enters_with(code)] == [True, False]
    assert not enters_with(app_code(key, 5))


def test_five_wrong_codes_block_the_right_one_until_an_operator_lifts_that(editor, operator):
    key, _ = set_up_second_factor(signed_in("editor"))
    assert not any(enters_with("1", "editor") for _ in range(5))
    assert not enters_with(app_code(key, 1), "editor")
    # In the database, and so for every process.
    assert CacheEntry.objects.filter(cache_key__contains="login_failed").exists()
    admin = signed_in("operator")
    assert "too many wrong codes" in admin.get("/admin/people/editor/").text
    admin.post("/admin/people/editor/unblock/")
    assert enters_with(app_code(key, 1), "editor")


def test_setting_up_takes_a_right_code_and_ends_other_sessions(editor):
    client, other = signed_in("editor"), signed_in("editor")
    key = client.get(TWO_STEP).context["key"]
    assert "This code is wrong" in client.post(TWO_STEP, {"code": "12345", "current": PASSWORD}).text
    assert not Authenticator.objects.exists()
    assert key.replace(" ", "") not in str([each.get_decoded() for each in Session.objects.all()])
    assert set_up_second_factor(client)[0] == key
    assert (who_is_in(client), who_is_in(other)) == ("editor", None)


def test_turning_off_and_new_recovery_codes_take_a_code(editor):
    client = signed_in("editor")
    _, old = set_up_second_factor(client)
    client.post(TWO_STEP, {"code": "1", "do": "off"})
    new = client.post(TWO_STEP, {"code": old[0], "do": "renew"}).context["codes"].split()
    assert [enters_with(old[1], "editor"), enters_with(new[1], "editor")] == [False, True]
    client.post(TWO_STEP, {"code": new[0], "do": "off"})
    assert sign_in("editor")[1].url == "/admin/"


def test_an_operator_resets_anothers_factor_but_not_their_own(editor, operator):
    theirs, admin = signed_in("editor"), signed_in("operator")
    set_up_second_factor(theirs), set_up_second_factor(admin)
    assert admin.post("/admin/people/operator/two-step/reset/").status_code == 400
    admin.post("/admin/people/editor/two-step/reset/")
    assert (who_is_in(theirs), sign_in("editor")[1].url, sign_in("operator")[1].url) == (
        None,
        "/admin/",
        CODE_PAGE,
    )
    call_command("user", "reset-two-step", "operator")
    assert sign_in("operator")[1].url == "/admin/"


def test_when_it_is_required_nothing_opens_before_it_is_set_up(operator, price_bot, settings):
    client = signed_in("operator")
    before = queries_for(client, "/admin/people/")
    settings.REMIT_REQUIRE_2FA = True
    assert client.get("/oauth/authorize").url == f"{TWO_STEP}?next=/oauth/authorize"
    assert client.post("/admin/account/tokens/").url.startswith(TWO_STEP)
    _, recovery = set_up_second_factor(client)
    assert queries_for(client, "/admin/people/") == before
    client.post(TWO_STEP, {"code": recovery[0], "do": "off"})
    assert client.get("/admin/").url.startswith(TWO_STEP)


def test_a_person_disabled_between_password_and_code_stays_out(editor, operator):
    key, _ = set_up_second_factor(signed_in("editor"))
    client, _ = sign_in("editor")
    call_command("user", "disable", "editor")
    client.post(CODE_PAGE, {"code": app_code(key, 1)})
    call_command("user", "enable", "editor")
    assert who_is_in(client) is None


def test_secrets_are_encrypted_and_outlast_a_change_of_the_installations_secret(
    factor, settings, monkeypatch
):
    key, recovery = factor
    assert key.replace(" ", "") not in str(list(Authenticator.objects.values_list("data")))
    old, settings.SECRET_KEY = settings.SECRET_KEY, "the second secret, which is only for tests"
    client, _ = sign_in("operator")
    assert "Ask an operator to reset it" in client.post(CODE_PAGE, {"code": recovery[0]}).text
    settings.SECRET_KEY_FALLBACKS = [old]
    assert enters_with(recovery[0])
    monkeypatch.setattr(server, "_load_before_forking", sys.exit)
    monkeypatch.setenv("PROMETHEUS_MULTIPROC_DIR", "")
    with pytest.raises(SystemExit):
        server.serve(port=0)
    settings.SECRET_KEY_FALLBACKS = []
    assert [enters_with(app_code(key, 1)), enters_with(recovery[1]), enters_with(recovery[0])] == [
        True,
        True,
        False,
    ]


def test_turning_it_on_takes_the_password_and_guesses_of_that_are_limited(editor, operator):
    client = signed_in("editor")
    code = {"code": app_code(client.get(TWO_STEP).context["key"])}
    client.post(TWO_STEP, code)
    for address in [TWO_STEP] * 3 + ["/admin/account/"] * 2:
        assert "not your password" in client.post(address, code | NEW_PASSWORD | {"current": "a guess"}).text
    for address in (TWO_STEP, "/admin/account/"):
        assert "Too many wrong" in client.post(address, code | NEW_PASSWORD | {"current": PASSWORD}).text
    assert not Authenticator.objects.exists()
    assert "wrong passwords" in signed_in("operator").get("/admin/people/editor/").text
    call_command("user", "unblock", "editor")
    assert len(set_up_second_factor(client)[1]) == 10
