"""Whether a model's answer is whole, and fits the schema that it was given."""

import re
from typing import Any

import jsonschema_rs
from pydantic_ai.messages import ModelResponse

from agents.gateway.config import BadAnswer, ModelConfig
from cms.core.errors import Invalid
from cms.core.strict_json import parse_json

CONTEXT_IS_FULL = (
    "The model's context window is full. Give it less to read, or use a model with a larger one."
)
# Other servers' words for a normal end. Any other word that the library does not know counts as a failure.
_NORMAL_ENDS = (
    None,
    "eos",
    "eos_token",
    "end",
    "end_turn",
    "stop_sequence",
    "tool_call",
    "tool_use",
    "complete",
)
_BOUNDS = ("minLength", "maxLength", "minItems", "maxItems")
_LONGEST_BOUND = 1000
_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL)


def check_ending(config: ModelConfig, response: ModelResponse) -> None:
    """Raises `BadAnswer` unless the model came to its own end. A call that was cut short may still parse."""
    details = response.provider_details or {}
    said = details.get("finish_reason")
    if response.finish_reason in ("stop", "tool_call"):
        return
    if response.finish_reason is None and (said and str(said).lower()) in (*_NORMAL_ENDS, "stop"):
        return
    text = config.scrub(str(details.get("refusal") or response.text or ""))
    if response.finish_reason == "content_filter":
        raise BadAnswer("The model refused, or its provider's content filter stopped the answer.", text)
    if response.finish_reason != "length":
        word = re.sub(r"\W", "", config.scrub(str(said or "error")))[:40]
        raise BadAnswer(f"The model's provider broke off the answer, and gave the reason `{word}`.", text)
    # Chat completions have one word for both limits, so the count of tokens tells them apart.
    stopped_early = said == "length" and 0 < response.usage.output_tokens < config.max_tokens
    if stopped_early or said == "model_context_window_exceeded":
        raise BadAnswer(CONTEXT_IS_FULL, text)
    raise BadAnswer(f"The answer was cut at `REMIT_LLM_MAX_TOKENS`, which is {config.max_tokens:,}.", text)


def schema_to_send(schema: Any) -> Any:
    """Without long bounds. llama.cpp cannot make a grammar of one, and then holds the answer to nothing at all."""
    if isinstance(schema, list):
        return [schema_to_send(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    return {
        key: schema_to_send(value)
        for key, value in schema.items()
        if not (key in _BOUNDS and isinstance(value, int) and value > _LONGEST_BOUND)
    }


def parse_answer(config: ModelConfig, response: ModelResponse, schema: dict[str, Any]) -> Any:
    text = (response.text or "").strip()
    if not text:
        raise BadAnswer("The model gave an empty answer.", "")
    try:
        answer = parse_json(
            (found[1] if (found := _FENCED.fullmatch(text)) else text).encode(errors="replace")
        )
    except Invalid:
        raise BadAnswer("The model's answer is not JSON.", config.scrub(text)) from None
    # The mask keeps the answer's values out of `detail`, which anyone may be shown.
    for error in jsonschema_rs.validator_for(schema, mask="the value").iter_errors(answer):
        place = f" at `{'.'.join(map(str, error.instance_path))}`" if error.instance_path else ""
        fault = config.scrub(f"{place}: {error.message}")[:300]
        raise BadAnswer(f"The model's answer does not fit what was asked for{fault}.", config.scrub(text))
    return answer
