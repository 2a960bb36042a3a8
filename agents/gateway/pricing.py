"""What a request costs, in millionths of a dollar, and the most that it could."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from decimal import Decimal
from typing import Any

from genai_prices import calc_price
from pydantic_ai.messages import BinaryContent, ModelMessage
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.usage import RequestUsage

from agents.calls.cap_enforcement import UNITS_PER_DOLLAR, get_cap
from agents.credentials.models import Credential
from agents.gateway.config import ModelConfig, PriceUnknown
from cms.core.actor import Cap
from cms.wording import quoted

# What a provider adds unseen: its chat template, and its own prompt about tools.
_FRAMING_TOKENS = 1000
_TOKENS_PER_PART = 50
# OpenAI's smallest models count a large picture as about 48,000 tokens.
_TOKENS_PER_PICTURE = 50_000
_CACHE_WRITE_SURCHARGE = Decimal("0.25")
_CACHE_READ_DISCOUNT = Decimal("0.9")
# Published prices of models that `genai-prices` lacks. Its own list comes first.
_UNLISTED_PRICES = dict.fromkeys(("claude-mythos-5", "claude-mythos-5-1"), (Decimal(10), Decimal(50)))
# Reasoning that is sent back travels, encrypted, in its signature.
_CARRIED = ("content", "args", "tool_name", "tool_call_id", "signature")


def cost_of(config: ModelConfig, usage: RequestUsage) -> int | None:
    """None if the model has no known price."""
    if config.price:
        return _at_price(config, config.price, usage)
    with suppress(LookupError):
        return math.ceil(
            calc_price(usage, config.name, provider_api_url=config.base_url).total_price * UNITS_PER_DOLLAR
        )
    with suppress(LookupError):
        return math.ceil(
            calc_price(usage, config.name, provider_id=config.format).total_price * UNITS_PER_DOLLAR
        )
    return _at_price(config, price, usage) if (price := _UNLISTED_PRICES.get(config.name)) else None


def check_spend_can_be_capped(config: ModelConfig, credential: Credential, cost: int | None) -> None:
    if cost is None and get_cap(credential, Cap.LLM_SPEND):
        raise PriceUnknown(
            f"`{config}` has no known price, so a spend cap cannot be kept. Set `REMIT_LLM_PRICE`, which is "
            f"`0,0` for a local model, or remove the spend cap of {quoted(credential.name)}."
        )


def _at_price(config: ModelConfig, price: tuple[Decimal, Decimal], usage: RequestUsage) -> int:
    # `input_tokens` includes those of the cache. Other servers' discounts are unknown, so none is taken.
    tokens_in = usage.input_tokens + usage.cache_write_tokens * _CACHE_WRITE_SURCHARGE
    if config.format == "anthropic" and config.is_providers_own:
        tokens_in -= usage.cache_read_tokens * _CACHE_READ_DISCOUNT
    return math.ceil(tokens_in * price[0] + usage.output_tokens * price[1])


def worst_case_usage(
    messages: Sequence[ModelMessage], parameters: ModelRequestParameters, max_tokens: int
) -> RequestUsage:
    """The most tokens that a request could use. Whatever the tokenizer, a token covers at least one byte."""
    schemas: list[Any] = [*parameters.function_tools, *filter(None, [parameters.output_object])]
    tokens = _FRAMING_TOKENS + sum(_most_tokens(asdict(each)) for each in schemas)
    for message in messages:
        for part in message.parts:
            carried = [getattr(part, name, None) for name in _CARRIED]
            tokens += _TOKENS_PER_PART + sum(_most_tokens(each) for each in carried if each)
    return most_costly_usage(tokens, max_tokens)


def most_costly_usage(tokens_in: int, tokens_out: int) -> RequestUsage:
    """At worst all input is written to the prompt cache, which costs more than plain input."""
    return RequestUsage(input_tokens=tokens_in, cache_write_tokens=tokens_in, output_tokens=tokens_out)


def _most_tokens(value: object) -> int:
    if isinstance(value, BinaryContent):
        return _TOKENS_PER_PICTURE
    if isinstance(value, str):
        return len(value.encode(errors="replace"))
    if isinstance(value, list):
        return sum(1 + _most_tokens(each) for each in value)
    if isinstance(value, dict):
        return sum(
            4 + _most_tokens(key) + _most_tokens(each) for key, each in value.items() if each is not None
        )
    return len(repr(value))
