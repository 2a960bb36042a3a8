"""An agent's change to what already exists in a type is a proposal."""

import pytest

from tests.api_client import SHOP, nothing_written, ok, refusal
from tests.change_sets import propose, release

PLAN = f"{SHOP}/types/plan"


@pytest.mark.parametrize(
    "change",
    [
        lambda plan: plan.update(label="Other"),
        lambda plan: plan.update(help="Other"),
        lambda plan: plan["fields"][0].update(label="Other"),
        lambda plan: plan["fields"][0].update(help="Other"),
        lambda plan: plan["fields"][1]["blocks"][0].update(label="Other"),
        lambda plan: plan["fields"][1]["blocks"][0]["fields"][0].update(label="Other"),
    ],
)
def test_an_agent_proposes_a_label_or_help(editor, make_agent, change):
    quote = {"name": "quote", "fields": [{"name": "said", "kind": "text"}]}
    editor.define(
        "plan", {"name": "price", "kind": "decimal"}, {"name": "body", "kind": "blocks", "blocks": [quote]}
    )
    agent = make_agent(plan="read,update")
    change(plan := ok(agent.get(PLAN)))
    with nothing_written():
        assert refusal(agent.send("PUT", PLAN, body=plan))["part"] == "definition"
    ok(release(editor, propose(agent, {"op": "define", "definition": plan})))
    assert "Other" in editor.get(PLAN).text
