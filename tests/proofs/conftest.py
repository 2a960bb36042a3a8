"""An installation with one of everything, from which no connection can leave."""

import socket

import pytest

from tests.api_client import SHOP, ok
from tests.change_sets import propose, update
from tests.media.pictures import picture, upload


@pytest.fixture
def sealed(db, monkeypatch):
    """Random input may name any address. Looking one up, or connecting to it, fails the test instead."""
    attempts = []

    def refuse(*arguments, **_):
        attempts.append(arguments)
        raise OSError("This test makes no connections.")

    for name in ("getaddrinfo", "gethostbyname"):
        monkeypatch.setattr(socket, name, refuse)
    for name in ("connect", "connect_ex"):
        monkeypatch.setattr(socket.socket, name, refuse)
    yield
    assert attempts == []


@pytest.fixture
def full_agent(make_agent):
    """It has every grant that there is."""
    return make_agent(name="full", scope={"definitions": True}, **{"*": "read,create,update,delete"})


@pytest.fixture
def fill_in(sealed, operator, live_mug, price_bot, full_agent, settings, tmp_path):
    """`fill_in(route, name)` is a real value for that part of the route, so that a request gets past the 404."""
    settings.MEDIA_ROOT = tmp_path

    def made(path, **body):
        return ok(operator.post(f"{SHOP}/{path}", **body), 201)["id"]

    ok(operator.patch(SHOP, delivery={"product": {"public": True}, "asset": {"public": True}}))
    photo = operator.publish(ok(upload(operator, picture(4, 4)), 201))["id"]
    change_set = propose(full_agent, update(live_mug, price=14))
    operation = operator.list(f"{SHOP}/change-sets/{change_set['id']}/operations")[0]
    # No worker runs, so nothing is ever sent to it.
    webhook = made("webhooks", url="https://receiver.invalid/hook")
    by_name = {
        "site": "shop",
        "type": "product",
        "key": "MUG",
        "number": 1,
        "name": "editor",
        "kind": "banned_terms",
        "rule": ok(operator.post(f"{SHOP}/approval-rules", name="pages", types=["page"]), 201)["name"],
    }
    by_what_precedes = {
        "entries": live_mug["id"],
        "asset": photo,
        "assets": photo,
        "change-sets": change_set["id"],
        "operations": operation["operation_id"],
        "credentials": price_bot.credential.id,
        "checks": made("checks", name="Terms", kind="banned_terms", config={"terms": ["cheap"]}),
        "delivery-tokens": made("delivery-tokens", name="Storefront"),
        "incidents": ok(full_agent.post(f"{SHOP}/incidents", summary="Odd"), 201)["id"],
        "webhooks": webhook,
        "deliveries": ok(operator.post(f"{SHOP}/webhooks/{webhook}/test"))["id"],
    }

    def fill_in(route, name):
        if name in by_name:
            return by_name[name]
        before, _, after = route.partition(f"{{{name}}}")
        return photo if after == "/file" else by_what_precedes.get(before.split("/")[-2], "absent")

    return fill_in
