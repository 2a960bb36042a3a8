"""Builds the pydantic-ai model and client for each provider's API: Anthropic's and OpenAI's."""

import re
from collections.abc import Awaitable, Callable
from typing import Any, cast
from urllib.parse import urlsplit

from pydantic_ai.models import Model
from pydantic_ai.settings import ModelSettings

from agents.gateway.config import ModelConfig

_OPENAI_REASONING_MODEL = re.compile(r"o[1-9]\b|gpt-([5-9]|[12]\d)\b")


def open_model(config: ModelConfig, on_send: Callable[[Any], Awaitable[None]]) -> tuple[Model, Any]:
    """Returns the model, and its client for the caller to close. `on_send` is called as each request leaves.

    The client never retries, since each attempt needs its own reservation. It is always given a key, or it would
    send one from the environment to this address. It follows no redirect, which would pass the key and the content
    to another host.
    """
    options: dict[str, Any] = {
        "api_key": config.api_key or "none",
        "base_url": config.base_url,
        "timeout": config.timeout,
        "max_retries": 0,
    }
    http: dict[str, Any] = {"follow_redirects": False, "event_hooks": {"request": [on_send]}}
    if config.format == "anthropic":
        from anthropic import AsyncAnthropic
        from anthropic import DefaultAsyncHttpxClient as AnthropicHttp
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        anthropic = AsyncAnthropic(http_client=AnthropicHttp(**http), **options)
        return AnthropicModel(config.name, provider=AnthropicProvider(anthropic_client=anthropic)), anthropic

    from openai import AsyncOpenAI
    from openai import DefaultAsyncHttpxClient as OpenAIHttp
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.deepseek import DeepSeekProvider
    from pydantic_ai.providers.openai import OpenAIProvider

    openai = AsyncOpenAI(http_client=OpenAIHttp(**http), **options)
    provider = OpenAIProvider(openai_client=openai)
    if config.is_providers_own:
        # Its reasoning models take tools only over the Responses API.
        return OpenAIResponsesModel(config.name, provider=provider), openai
    if urlsplit(config.base_url).hostname == "api.deepseek.com":
        # It refuses a JSON schema, and wants its reasoning sent back.
        return OpenAIChatModel(config.name, provider=DeepSeekProvider(openai_client=openai)), openai
    profile = OpenAIModelProfile(
        # Ollama and others read only `max_tokens`, which OpenAI's reasoning models refuse, also behind a proxy.
        openai_chat_supports_max_completion_tokens=bool(_OPENAI_REASONING_MODEL.match(config.name)),
        # A proxy may translate to the Responses API, so the server is left to say whether it takes tools.
        openai_chat_function_tools_require_reasoning_off=False,
    )
    return OpenAIChatModel(config.name, provider=provider, profile=profile), openai


def request_settings(config: ModelConfig, *, has_tools: bool) -> ModelSettings:
    """Writing to the prompt cache costs extra, so messages are cached only in a tool loop, which sends them again."""
    settings: dict[str, Any] = {"max_tokens": config.max_tokens}
    if config.format == "anthropic":
        # Marks on blocks, which proxies take too, unlike the newer mark on the whole request.
        settings |= {
            "anthropic_cache_tool_definitions": has_tools,
            "anthropic_cache_instructions": True,
            "anthropic_cache_messages": has_tools,
        }
    elif config.is_providers_own:
        # The Responses API keeps each request's content unless it is told not to.
        settings |= {"openai_store": False, "cache": True if has_tools else {"messages": False}}
    return cast(ModelSettings, settings)
