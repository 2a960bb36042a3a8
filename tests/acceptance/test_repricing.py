"""The built-in agent, as its own process, reprices an imported catalogue through checks to live."""

import json

from django.core.management import call_command

from tests.api_client import ok
from tests.model_stub import PASS, calls, says, tool_results


def reprice(body):
    """Stands in for a model: it pages through the products, and proposes 5% more for each that has a price."""
    if "tools" not in body:
        return PASS
    results = [json.loads(each) for each in tool_results(body)]
    if results and "checks" in results[-1]:
        return says("I proposed the new prices.")
    if not results or results[-1]["next"]:
        cursor = {"cursor": results[-1]["next"]} if results else {}
        return calls(("list_entries", {"type": "product", "fields": ["regular_price"], "limit": 10} | cursor))
    operations = [
        {
            "op": "update",
            "entry": each["id"],
            "base_version": each["version"],
            "data": {"regular_price": raised},
        }
        for page in results
        for each in page["results"]
        if (raised := round(each["data"].get("regular_price", 0) * 1.05, 2))
    ]
    return calls(("propose_changes", {"title": "Up 5%", "operations": operations, "submit": True}))


def test_the_catalogue_is_repriced_through_checks_to_live(corpus, run_remit, model, operator, make_agent):
    file = corpus / "csv/woocommerce-products.csv"
    call_command("import", file, "--site", "woo", "--type", "product", "--key", "SKU", "--publish")
    for kind, config in {
        "max_change": {"field": "regular_price", "percent": 20},
        "llm_judge": {"rubric": "Prices are plausible."},
    }.items():
        ok(operator.post("/sites/woo/checks", name=kind, kind=kind, config=config), 201)
    caps = {"llm_spend_per_period": {"limit": 1, "period": "1d"}}
    agent = make_agent(
        name="price-bot",
        product={"operations": ["read", "update"], "fields": ["regular_price"]},
        scope={"sites": ["woo"]},
        credential={"auto_publish": True, "owner": "operator", "caps": caps},
    )

    def live_prices():
        entries = operator.list("/sites/woo/types/product/entries", view="live")
        return {
            each["id"]: each["data"]["regular_price"] for each in entries if "regular_price" in each["data"]
        }

    before, model.script = live_prices(), [reprice]
    done = run_remit("run", "--credential", "price-bot", "Raise every price by 5%.", env=model.env)

    assert done.returncode == 0, done.stderr
    assert done.stdout.endswith('"Up 5%": 22 operations, checks passed, published automatically.\n')
    assert live_prices() == {key: round(price * 1.05, 2) for key, price in before.items()}
    assert ["tools" in each for each in model.requests] == [True] * 5 + [False]
    assert ok(agent.get("/me"))["llm_spend"]["dollars"] == 0.027
