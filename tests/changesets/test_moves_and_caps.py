import pytest

from agents.credentials.actions import pause_credential
from cms.changesets.proposals.actions import withdraw_change_set
from cms.core.errors import CredentialRefused
from tests.api_client import ok
from tests.change_sets import at, propose, update
from tests.conftest import SETUP


def test_an_agent_that_was_stopped_since_it_was_admitted_makes_no_move(shop, price_bot, editor, mug):
    proposed, admitted = propose(price_bot, update(mug, price=14)), price_bot.actor
    pause_credential(SETUP, "price-bot")
    with pytest.raises(CredentialRefused):
        withdraw_change_set(admitted, shop, proposed["id"])
    assert ok(editor.get(at(proposed)))["status"] == "submitted"


def test_a_move_spends_no_bytes(price_bot, mug):
    def spent():
        return ok(price_bot.get("/me"))["caps"]["bytes_per_period"]["used"]

    proposed = propose(price_bot, update(mug, price=14))
    before = spent()
    ok(price_bot.post(at(proposed), "/withdraw"))
    assert spent() == before > 0
