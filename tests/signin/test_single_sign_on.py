import socket
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.core.exceptions import ImproperlyConfigured
from django.test import Client
from django.utils import timezone

from cms.core.commands import CLI
from cms.people.actions import add_person, set_active, set_password
from cms.people.members import set_role
from cms.people.queries import person_document
from cms.people.tokens import create_token
from cms.project.sign_in_settings import oidc_provider
from cms.signin.jobs import pause_people_who_may_have_left
from cms.signin.links import offer_link
from cms.signin.models import RoleFromGroup
from cms.signin.second_factor import has_second_factor, lift_blocks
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

KIM = {"email": "kim@example.com", "email_verified": True}


def roles_of(name):
    document = person_document(User.objects.get(username=name))
    return document["role"], document["roles"]


def test_roles_follow_groups_at_each_sign_in(provider, operator):
    client = Client()
    back = provider.approve(
        client, "1", "/admin/login/sso/?next=/admin/account/", groups=["writers", "old"], **KIM
    )
    assert (client.get(back).url, who_is_in(client)) == ("/admin/account/", "kim")
    assert roles_of("kim") == (None, {"shop": "author"})
    for groups, roles in [
        (["writers", "leads"], (None, {"shop": "editor"})),
        (["admins", "leads"], ("operator", {})),
        ("writers", (None, {"shop": "author"})),
        ([], (None, {})),
    ]:
        _, response = provider.sign_in("1", groups=groups, **KIM)
        assert roles_of("kim") == roles
    assert ("has no role" in response.text, who_is_in(client)) == (True, None)


def test_a_role_given_by_hand_stays(provider):
    provider.sign_in("1", groups=["writers"], **KIM)
    set_role(CLI, "kim", "viewer", "shop")
    for groups in (["leads"], []):
        provider.sign_in("1", groups=groups, **KIM)
        assert roles_of("kim") == (None, {"shop": "viewer"})


def test_the_last_operator_who_left_the_group_is_not_let_in(provider):
    provider.sign_in("1", groups=["admins"], **KIM)
    client, response = provider.sign_in("1", groups=["writers"], **KIM)
    assert ("is the last operator" in response.text, who_is_in(client)) == (True, None)


def test_nobody_signs_themselves_up(provider):
    _, response = provider.sign_in("1", groups=["everyone"], **KIM)
    assert (response.status_code, "no role here" in response.text, User.objects.count()) == (403, True, 0)


def test_a_name_at_the_provider_takes_over_nobody(provider, operator):
    client, _ = provider.sign_in("1", preferred_username="Operator", groups=["writers"])
    assert who_is_in(client) == "Operator-2"


def test_only_a_verified_address_connects_a_person_and_only_once(provider):
    add_person(CLI, "kim", "editor", None, email="Kim@example.com")
    assert "has not verified it" in provider.sign_in("1", email="kim@example.com", groups=["writers"])[1].text
    assert who_is_in(provider.sign_in("1", **KIM)[0]) == "kim"
    assert who_is_in(provider.sign_in("2", **KIM)[0]) is None
    set_active(CLI, "kim", active=False)
    assert "is disabled" in provider.sign_in("1", **KIM)[1].text


def test_the_same_subject_at_another_issuer_is_somebody_else(provider, settings):
    provider.sign_in("1", groups=["writers"])
    issuer = settings.REMIT_OIDC["issuer"].replace("localhost", "127.0.0.1")
    settings.REMIT_OIDC = settings.REMIT_OIDC | {"issuer": issuer}
    assert "no role here" in provider.sign_in("1")[1].text


def test_with_passwords_off_an_invitation_connects_a_person(provider, editor, settings, client):
    settings.REMIT_PASSWORDS = False
    assert 'type="password"' not in client.get("/admin/login/").text
    assert sign_in("editor")[1].status_code == 403
    link = offer_link(CLI, "editor").path
    assert client.post(link, NEW_PASSWORD).status_code == 403
    client.post(link, {"sso": "yes"})
    provider.sign_in("7", client)
    assert (who_is_in(client), Client().get(link).status_code) == ("editor", 404)
    assert who_is_in(provider.sign_in("7")[0]) == "editor"


def test_an_abandoned_invitation_is_not_used_by_the_next_person_at_that_browser(provider, client):
    add_person(CLI, "kim", "editor", None)
    client.post(offer_link(CLI, "kim").path, {"sso": "yes"})
    client.get("/admin/login/sso/")
    assert "no role here" in provider.sign_in("8", client)[1].text


def test_starts_are_limited(provider, settings, client):
    settings.ACCOUNT_RATE_LIMITS = {"login": "1/m/ip"}
    assert [client.get("/admin/login/sso/").status_code for _ in range(2)] == [302, 429]


def test_it_does_not_skip_the_second_factor(provider):
    _, recovery = set_up_second_factor(provider.sign_in("1", groups=["writers"], **KIM)[0])
    client, response = provider.sign_in("1", groups=["writers"], **KIM)
    assert (response.url, who_is_in(client)) == (CODE_PAGE, None)
    client.post(CODE_PAGE, {"code": recovery[0]})
    assert who_is_in(client) == "kim"


def test_an_answer_counts_only_in_the_browser_that_asked(provider):
    back = provider.approve(Client(), "1", groups=["writers"])
    assert "another browser" in Client().get(back).text


def test_cancelling_and_a_code_that_the_provider_refuses_are_told_apart(provider, client):
    back = provider.approve(client, "1", groups=["writers"])
    assert "did not confirm who you are" in client.get(back.replace("code=", "code=x")).text
    back = provider.approve(client, "1", groups=["writers"])
    assert "cancelled or refused" in client.get(back.replace("code=", "error=access_denied&x=")).text


def test_a_provider_that_is_down_is_named_and_passwords_still_work(provider, editor, settings, client):
    back = provider.approve(client, "1", groups=["writers"])
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        settings.REMIT_OIDC = settings.REMIT_OIDC | {"issuer": f"http://127.0.0.1:{silent.getsockname()[1]}"}
        for address in ("/admin/login/sso/", back):
            response = client.get(address)
            assert (response.status_code, "is not answering" in response.text) == (503, True)
        assert sign_in("editor")[1].url == "/admin/"


@pytest.mark.parametrize(
    ("name", "value", "reason"),
    [
        ("CLIENT_SECRET", "", "also needs REMIT_OIDC_CLIENT_SECRET"),
        ("ISSUER", "http://id.example.com", "must be an https address"),
        ("ROLES", "admins", "GROUP=ROLE"),
    ],
)
def test_settings_that_could_not_work_are_refused(provider, monkeypatch, name, value, reason):
    monkeypatch.setenv(f"REMIT_OIDC_{name}", value)
    with pytest.raises(ImproperlyConfigured, match=reason):
        oidc_provider(passwords=True)


def test_passwords_cannot_be_off_without_a_provider():
    with pytest.raises(ImproperlyConfigured, match="nobody can sign in"):
        oidc_provider(passwords=False)


def test_groups_may_be_nested_and_hold_commas(provider, monkeypatch, settings):
    monkeypatch.setenv("REMIT_OIDC_ROLES", "cn=web,ou=groups=viewer; x=editor")
    monkeypatch.setenv("REMIT_OIDC_GROUPS_CLAIM", "realm_access.roles")
    settings.REMIT_OIDC = oidc_provider(passwords=True)
    provider.sign_in("1", realm_access={"roles": ["cn=web,ou=groups"]}, **KIM)
    assert roles_of("kim") == ("viewer", {})


def test_a_role_from_a_group_opens_nothing_once_the_provider_has_not_confirmed_it(provider, clock):
    provider.sign_in("1", groups=["admins"], **KIM)
    set_password(CLI, "kim", PASSWORD)
    browser, _ = sign_in("kim")
    bearer = {"Authorization": f"Bearer {create_token(CLI, 'kim')[1]}"}

    def ways_in():
        pause_people_who_may_have_left.call()
        by_token = Client().get("/api/v1/sites", headers=bearer).status_code
        return who_is_in(browser), who_is_in(sign_in("kim")[0]), by_token

    clock.advance(days=6)
    assert ways_in() == ("kim", "kim", 200)
    clock.advance(days=2)
    assert ways_in() == (None, None, 401)
    assert roles_of("kim") == ("operator", {})
    lift_blocks(CLI, "kim")
    assert ways_in() == (None, "kim", 200)


def test_single_sign_on_ends_the_pause_and_a_role_given_by_hand_has_none(provider):
    for subject, name in (("1", "kim"), ("2", "lou")):
        provider.sign_in(subject, groups=["writers"], preferred_username=name)
    set_role(CLI, "lou", "viewer", "shop")
    RoleFromGroup.objects.update(confirmed_at=timezone.now() - timedelta(days=8))
    pause_people_who_may_have_left.call()
    assert [each.user.username for each in RoleFromGroup.objects.filter(has_lapsed=True)] == ["kim"]
    assert who_is_in(provider.sign_in("1", groups=["writers"])[0]) == "kim"


def test_without_a_password_only_a_fresh_sign_in_sets_up_a_second_factor(provider, clock):
    client, _ = provider.sign_in("1", groups=["writers"], **KIM)
    key = client.get(TWO_STEP).context["key"]
    clock.advance(minutes=16)
    assert client.post(TWO_STEP, {"code": app_code(key)}).url.startswith("/admin/login/")
    assert not has_second_factor(User.objects.get(username="kim"))
