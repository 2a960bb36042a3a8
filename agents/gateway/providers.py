"""Builds the pydantic-ai model and client for each provider's API: Anthropic's and OpenAI's."""

from typing import Any

from pydantic_ai.models import Model

from agents.gateway.config import ModelConfig


def open_model(config: ModelConfig) -> tuple[Model, Any]:
    """Returns the model, and its client for the caller to close.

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
    if config.format == "anthropic":
        from anthropic import AsyncAnthropic
        from anthropic import DefaultAsyncHttpxClient as AnthropicHttp
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        anthropic = AsyncAnthropic(http_client=AnthropicHttp(follow_redirects=False), **options)
        return AnthropicModel(config.name, provider=AnthropicProvider(anthropic_client=anthropic)), anthropic

    from openai import AsyncOpenAI
    from openai import DefaultAsyncHttpxClient as OpenAIHttp
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    openai = AsyncOpenAI(http_client=OpenAIHttp(follow_redirects=False), **options)
    return OpenAIChatModel(config.name, provider=OpenAIProvider(openai_client=openai)), openai
