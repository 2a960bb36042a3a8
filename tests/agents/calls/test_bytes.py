"""The bytes cap counts UTF-8, wherever the text goes."""

import pytest

from agents.calls.cap_enforcement import caps_usage
from tests.api_client import SHOP
from tests.change_sets import SETS, at, propose, update

WAYS = {
    "patch": lambda bot, entry, text: bot.update(entry, name=text),
    "message": lambda bot, entry, text: propose(bot, update(entry, price=1) | {"message": text}),
    "direct message": lambda bot, entry, text: bot.patch(
        entry, base_version=entry["version"], data={"price": entry["version"]}, message=text
    ),
    "operation": lambda bot, entry, text: propose(bot, update(entry, name=text)),
    "title": lambda bot, entry, text: bot.post(SETS, title=text),
    "description": lambda bot, entry, text: bot.post(SETS, description=text),
    "comment": lambda bot, entry, text: bot.post(at(propose(bot, submit=False)), "/comments", text=text),
    "definition": lambda bot, entry, text: bot.post(
        f"{SHOP}/types", name=f"t{ord(text[0]) % 10}", label=text, fields=[]
    ),
    "incident": lambda bot, entry, text: bot.post(f"{SHOP}/incidents", summary=text),
}


@pytest.mark.parametrize("way", WAYS)
def test_a_character_of_three_bytes_costs_three(make_agent, mug, way):
    grant = {"operations": ["read", "create", "update"]}
    bot = make_agent(scope={"sites": ["shop"], "types": {"*": grant}, "definitions": True})
    used = [0]
    for text in ("a" * 50, "語" * 50):
        WAYS[way](bot, bot.get(mug).json(), text)
        used.append(caps_usage(bot.credential)["bytes_per_period"]["used"])
    assert (used[2] - used[1]) - used[1] == 100
