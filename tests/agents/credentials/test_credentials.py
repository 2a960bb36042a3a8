import json
import re

import pytest
from django.core.management import CommandError

from agents.credentials.models import Credential
from cms.api.docs import openapi_document
from cms.permissions import policy
from tests.api_client import SHOP, Caller, faults, nothing_written, ok, problem, refusal
from tests.commands import remit

READER = {"sites": ["shop"], "types": {"product": {"operations": ["read"]}}}


def at(agent):
    return f"/credentials/{agent.credential.id}"


def test_a_token_is_shown_once_and_stored_only_as_a_hash(operator):
    made = ok(operator.post("/credentials", name="reader", scope=READER), 201)
    assert (made["owner"], ok(Caller(made["token"]).get("/me"))["name"]) == ("operator", "reader")
    assert "token" not in ok(operator.get(f"/credentials/{made['id']}"))
    assert made["token"][-20:] not in str(list(Credential.objects.values_list()))


STOPS = {
    "paused": lambda operator, agent: operator.post(at(agent), "/pause"),
    "revoked": lambda operator, agent: operator.post(at(agent), "/revoke"),
    "unknown": lambda operator, agent: operator.post(at(agent), "/rotate"),
    "expired": lambda operator, agent: operator.patch(at(agent), expires_at="2020-01-01T00:00:00Z"),
}


@pytest.mark.parametrize("reason", STOPS)
def test_a_refused_credential_gets_401_on_every_route(operator, price_bot, reason):
    ok(price_bot.get("/me"))
    ok(STOPS[reason](operator, price_bot))
    routes = [(method, path) for path, methods in openapi_document()["paths"].items() for method in methods]
    assert len(routes) > 40
    for method, path in [*routes, ("get", "/api/v1/nowhere"), ("options", "/api/v1/me")]:
        response = price_bot.send(method.upper(), re.sub(r"\{\w+\}", "shop", path.removeprefix("/api/v1")))
        assert problem(response, 401, "credential_refused")["reason"] == reason, path
        assert response["WWW-Authenticate"].startswith("Bearer")


@pytest.mark.parametrize("header", [None, "Bearer", "Basic abc", "Bearer nonsense", "Bearer remit_agent_é"])
def test_a_missing_or_malformed_token_is_refused(db, header):
    problem(
        Caller().send("GET", "/me", headers=header and {"Authorization": header}), 401, "credential_refused"
    )


def test_a_pause_ends_but_a_revocation_does_not(operator, price_bot):
    ok(operator.post(at(price_bot), "/pause"))
    ok(operator.post(at(price_bot), "/resume"))
    ok(Caller(ok(operator.post(at(price_bot), "/rotate"))["token"]).get("/me"))
    ok(operator.post(at(price_bot), "/revoke"))
    for tail in ("/resume", "/rotate"):
        problem(operator.post(at(price_bot), tail), 409, "wrong_status")


def test_a_scope_change_binds_from_the_next_call(operator, price_bot, mug):
    price_bot.update(mug, price=1)
    ok(operator.patch(at(price_bot), scope=READER))
    assert refusal(price_bot.patch(mug, base_version=2, data={"price": 2}))["part"] == "operation"


def test_only_operators_manage_credentials(editor, price_bot):
    problem(editor.get("/credentials"), 403, "forbidden")
    assert refusal(price_bot.patch(at(price_bot), scope=READER))["part"] == "tool"


def test_me_tells_an_agent_its_scope_by_name(price_bot):
    me = ok(price_bot.get("/me"))
    assert me["scope"]["types"]["product"] == {
        "operations": ["read", "create", "update"],
        "fields": ["price"],
    }
    assert "On `product` it may change only `price`." in me["in_words"]


@pytest.mark.parametrize(
    ("scope", "cause"),
    [
        ({"site": ["shop"]}, "Unknown key `site`. Did you mean `sites`"),
        ({"sites": ["shp"]}, "Did you mean `shop`"),
        ({"types": {"prodct": {"operations": ["read"]}}}, "Did you mean `product`"),
        ({"types": {"product": {"operations": ["reed"]}}}, "Did you mean `read`"),
        ({"types": {"product": {"feilds": []}}}, "Unknown key `feilds`. Did you mean `fields`"),
        ({"types": {"product": {"fields": ["prize"]}}}, "Did you mean `price`"),
        ({"types": {"*": {"fields": ["price"]}}}, "one type that exists"),
        ({"sites": ["*"], "types": {"product": {"fields": ["price"]}}}, "one site"),
        ({"tools": ["get_entyr"]}, "Did you mean `get_entry`"),
    ],
)
def test_a_scope_that_names_what_does_not_exist_is_refused_on_saving(operator, scope, cause):
    assert cause in "".join(faults(operator.post("/credentials", name="a", scope=READER | scope)).values())
    assert not Credential.objects.exists()


@pytest.mark.parametrize(
    "scope", [{"sites": []}, {"types": {}}, {"types": {"*": {"operations": ["read"]}, "product": {}}}]
)
def test_what_is_not_granted_is_refused(make_agent, mug, scope):
    problem(make_agent(product="read", scope=scope).get(mug), 403, "agent_scope_denied")


def test_an_error_inside_the_policy_denies(price_bot, mug, monkeypatch):
    monkeypatch.setattr(policy, "_check_fields", lambda *arguments: 1 / 0)
    with nothing_written():
        assert (
            "could not be applied"
            in problem(price_bot.patch(mug, data={"price": 1}), 403, "agent_scope_denied")["detail"]
        )


def test_the_command_makes_explains_and_stops_an_agent(mug, tmp_path):
    (token,) = remit(
        "credential",
        "create",
        "bot",
        "--site",
        "shop",
        "--allow",
        "product:read,update:price",
        "--allow",
        "category:read",
    ).splitlines()
    Caller(token).update(mug, price=1)
    assert "may change only `price`" in remit("credential", "explain", "bot")
    remit("credential", "pause", "bot")
    problem(Caller(token).get(SHOP), 401, "credential_refused")
    (tmp_path / "scope.json").write_text(json.dumps({"scope": READER}))
    remit(
        "credential",
        "create",
        "other",
        "--file",
        tmp_path / "scope.json",
        "--cap",
        "calls_per_period=5/1h",
        "--expires",
        "30d",
    )
    assert [(each["name"], each["status"]) for each in json.loads(remit("credential", "list", "--json"))] == [
        ("bot", "paused"),
        ("other", "active"),
    ]
    with pytest.raises(CommandError, match="TYPE:OPERATIONS"):
        remit("credential", "create", "third", "--site", "shop", "--allow", "product")


def test_a_flag_drops_nothing_that_the_file_sets(shop, tmp_path):
    (file := tmp_path / "bot.json").write_text(
        json.dumps({"scope": READER, "caps": {"open_change_sets": {"limit": 1}}})
    )
    create = ("credential", "create", "bot", "--json", "--file", file)
    with pytest.raises(CommandError, match="grants of its own"):
        remit(*create, "--allow", "page:read")
    made = json.loads(remit(*create, "--cap", "calls_per_period=5/1h"))
    assert list(made["caps"]) == ["open_change_sets", "calls_per_period"]
