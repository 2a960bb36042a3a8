"""How many runs a task would make, and the most that they can cost."""

from collections.abc import Iterator, Sequence
from typing import Any

from agents.calls.cap_enforcement import UNITS_PER_DOLLAR, caps_usage
from agents.gateway.config import configured_model
from agents.tasks.planning import TaskPlan, check_fields, plan_task
from agents.tasks.prompts import CONTEXT_BYTES, FIELDS_PROMPT, answer_schema, as_json, entry_text
from cms.core.actor import Actor, Cap
from cms.core.batches import batched
from cms.entries.links import find_links
from cms.entries.reading.snapshots import load_snapshots
from cms.schema.kinds.links import ASSET_TYPE
from cms.schema.site_schema import SiteSchema

# A tool loop is stopped before it has sent more than this, times its `max_steps`.
INPUT_TOKENS_PER_STEP = 100_000
# As the gateway reserves them: for what a provider adds to a request, and for a picture.
_FRAMING_TOKENS = 2000
_PICTURE_TOKENS = 50_000
_ENTRIES_AT_A_TIME = 100


def estimate_task(actor: Actor, site: SiteSchema, document: Any) -> dict[str, Any]:
    """`most_dollars` is None if the model has no known price. `cap_dollars` is what the credential's cap has left."""
    # Importing this takes a second, which no other request should wait for.
    from agents.gateway.pricing import check_spend_can_be_capped, cost_of, most_costly_usage

    plan, config = plan_task(actor, site, document), configured_model()
    count = 1 if plan.entry_ids is None else len(plan.entry_ids)
    if plan.new.fields:
        requests, tokens = count, sum(_request_sizes(site, plan, plan.entry_ids or []))
    else:
        requests = count * plan.new.max_steps
        tokens = requests * INPUT_TOKENS_PER_STEP
    # Priced as that many average requests, since some providers charge more for each token of a long one.
    usage = most_costly_usage(-(-tokens // (requests or 1)), config.max_tokens)
    each = cost_of(config, usage)
    check_spend_can_be_capped(config, plan.agent.credential, each)
    return {
        "count": count,
        "most_dollars": None if each is None else each * requests / UNITS_PER_DOLLAR,
        "cap_dollars": caps_usage(plan.agent.credential).get(Cap.LLM_SPEND, {}).get("remaining"),
    }


def _request_sizes(site: SiteSchema, plan: TaskPlan, entry_ids: Sequence[str]) -> Iterator[int]:
    """Whatever the tokenizer, a token covers at least one byte."""
    agent, new, schemas = plan.agent, plan.new, {}
    fixed = _FRAMING_TOKENS + len(f"{FIELDS_PROMPT}{new.instruction}{new.fields}".encode())
    for some in batched(entry_ids, _ENTRIES_AT_A_TIME):
        for entry in load_snapshots(agent, site, some).values():
            content_type = entry.content_type
            if content_type not in schemas:
                schema = answer_schema(check_fields(agent, site, content_type, new.fields))
                schemas[content_type] = 2 * len(as_json(schema).encode())
            has_context = new.may_read or any(find_links(content_type.seen_by(agent).fields, entry.data))
            yield (
                fixed
                + schemas[content_type]
                + len(entry_text(agent, site, entry).encode())
                + (CONTEXT_BYTES if has_context else 0)
                + (_PICTURE_TOKENS if content_type.name == ASSET_TYPE else 0)
            )
