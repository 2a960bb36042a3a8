"""Test the model: a few short requests, each of which tries one thing that Remit needs of it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from io import BytesIO

from PIL import Image
from pydantic_ai.messages import BinaryContent, ModelMessage, ModelRequest, UserPromptPart
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.tools import ToolDefinition
from pydantic_ai.usage import RequestUsage

from agents.gateway.config import BadAnswer, ModelConfig, ModelUnavailable, configured_model
from agents.gateway.gateway import Gateway
from agents.gateway.pricing import cost_of
from cms.core.actor import Actor
from cms.permissions.resources import INSTALLATION, Action

# A person is waiting, and so is a web worker's thread.
_SECONDS_TO_ANSWER = 20
# OpenAI takes no lower limit.
_SHORT_ANSWER = 16
_COLOUR = {
    "type": "object",
    "properties": {"colour": {"type": "string"}},
    "required": ["colour"],
    "additionalProperties": False,
}


@dataclass(frozen=True)
class ProbeResult:
    name: str
    passed: bool
    message: str
    provider_message: str = ""


def diagnose_model(actor: Actor) -> list[ProbeResult]:
    """Raises `ModelUnavailable` if no model is configured. The requests count as spend, against no credential."""
    actor.check(Action.ADMINISTER, INSTALLATION)
    config = configured_model()
    config = replace(config, timeout=min(config.timeout, _SECONDS_TO_ANSWER))
    results = [_run_probe(config, "Connection", _answers, "Nothing can use the model.")]
    if results[0].passed:
        results += [
            _run_probe(config, "Fields", _fits_a_schema, "Tasks that fill fields and the judge need this."),
            _run_probe(config, "Tools", _calls_a_tool, "Only tasks that name their fields will work."),
            _run_probe(config, "Pictures", _sees_a_picture, "Alt text needs this."),
            _run_probe(
                replace(config, max_tokens=_SHORT_ANSWER), "Length limit", _stops, "A spend cap needs this."
            ),
        ]
    return [*results, _price(config)]


def _run_probe(config: ModelConfig, name: str, probe: Callable[[Gateway], str], at_stake: str) -> ProbeResult:
    try:
        with Gateway(config, None, purpose="test", retries=0) as gateway:
            return ProbeResult(name, True, probe(gateway))
    except ModelUnavailable as trouble:
        return ProbeResult(name, False, f"{trouble.detail} {at_stake}", trouble.provider_message)


def _question(*content: str | BinaryContent) -> list[ModelMessage]:
    return [ModelRequest([UserPromptPart(list(content))])]


def _answers(gateway: Gateway) -> str:
    if not gateway.request(_question("Answer with the one word: hello"), ModelRequestParameters()).text:
        raise ModelUnavailable("The model gave an empty answer.")
    return "The model answers."


def _fits_a_schema(gateway: Gateway) -> str:
    gateway.request_json(_question("Name a colour, as JSON with the key `colour`."), _COLOUR)
    return "Its answer fits a schema."


def _calls_a_tool(gateway: Gateway) -> str:
    tool = ToolDefinition(name="paint", description="Paints the wall.", parameters_json_schema=_COLOUR)
    question = _question("Paint the wall blue, using the tool.")
    response = gateway.request(question, ModelRequestParameters(function_tools=[tool]))
    if not any(call.tool_name == tool.name for call in response.tool_calls):
        raise BadAnswer("The model did not call the tool that it was given.", _said(gateway, response.text))
    return "It calls tools."


def _sees_a_picture(gateway: Gateway) -> str:
    Image.new("RGB", (64, 64), "lime").save(file := BytesIO(), "PNG")
    question = _question(
        BinaryContent(file.getvalue(), media_type="image/png"), "What colour is this? Answer in one word."
    )
    text = _said(gateway, gateway.request(question, ModelRequestParameters()).text)
    if not any(word in text.lower() for word in ("green", "lime")):
        raise BadAnswer("The model did not see that a picture is green.", text)
    return "It sees pictures."


def _stops(gateway: Gateway) -> str:
    # Being cut short is the right outcome here.
    with suppress(BadAnswer):
        gateway.request(_question("Count from 1 to 40, in words."), ModelRequestParameters())
    if not gateway.last_usage.input_tokens:
        raise ModelUnavailable(
            "The server reports no token counts, so each request counts as its worst case."
        )
    if (used := gateway.last_usage.output_tokens) > _SHORT_ANSWER:
        raise ModelUnavailable(f"The server was asked for at most {_SHORT_ANSWER} tokens, and sent {used:,}.")
    return "The server keeps to the longest answer that it is asked for."


def _price(config: ModelConfig) -> ProbeResult:
    # Millionths of a dollar for a thousand tokens are thousandths for a million.
    cost_in = cost_of(config, RequestUsage(input_tokens=1000))
    cost_out = cost_of(config, RequestUsage(output_tokens=1000))
    if cost_in is None or cost_out is None:
        message = (
            "Its price is not known, so a credential with a spend cap is refused. Set `REMIT_LLM_PRICE`."
        )
        return ProbeResult("Price", False, message)
    return ProbeResult(
        "Price", True, f"${cost_in / 1000:g} in and ${cost_out / 1000:g} out, per million tokens."
    )


def _said(gateway: Gateway, text: str | None) -> str:
    return gateway.config.scrub(text or "")
