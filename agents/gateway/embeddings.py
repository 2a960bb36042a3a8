"""Asks an OpenAI-compatible service for the vectors of some texts, and records what that cost."""

import asyncio
from collections.abc import Sequence
from functools import cache

import httpx
from django.conf import settings
from pydantic import BaseModel, ValidationError
from pydantic_ai.usage import RequestUsage

from agents.gateway.config import ModelConfig, ModelUnavailable
from agents.gateway.models import EMBEDDING_REQUEST
from agents.gateway.pricing import cost_of
from cms.core.locks.deferred_writes import write_now_or_later

_ADVICE = {
    401: " Check `REMIT_EMBEDDING_API_KEY`.",
    403: " Check `REMIT_EMBEDDING_API_KEY`.",
    404: " Check `REMIT_EMBEDDING_MODEL` and `REMIT_EMBEDDING_BASE_URL`.",
}
# The service will not take these texts, whenever it is asked.
_TOO_LONG = (400, 413, 422)
_SHORT_ENOUGH = 250


class _Embedding(BaseModel):
    index: int = 0
    embedding: list[float]


class _TokensUsed(BaseModel):
    prompt_tokens: int = 0


class _EmbeddingsAnswer(BaseModel):
    data: list[_Embedding]
    usage: _TokensUsed | None = None


def request_embeddings(texts: Sequence[str], timeout: float) -> list[list[float]]:
    config = ModelConfig(
        "openai",
        settings.REMIT_EMBEDDING_MODEL,
        settings.REMIT_EMBEDDING_BASE_URL.rstrip("/"),
        settings.REMIT_EMBEDDING_API_KEY,
        timeout=timeout,
    )
    try:
        response = asyncio.run(_post(config, texts))
        if response.status_code in _TOO_LONG and max(map(len, texts)) > _SHORT_ENOUGH:
            # One passage that is over a small model's context must not hold up the others, or have them cut too.
            half = len(texts) // 2
            parts = (texts[:half], texts[half:]) if half else ([texts[0][:_SHORT_ENOUGH]],)
            return [vector for part in parts for vector in request_embeddings(part, timeout)]
    except TimeoutError:
        raise ModelUnavailable("The embedding service did not answer in time.") from None
    except httpx.HTTPError:
        raise ModelUnavailable("The embedding service could not be reached.") from None
    if (status := response.status_code) != 200:
        raise ModelUnavailable(f"The embedding service answered {status}.{_ADVICE.get(status, '')}")
    try:
        answer = _EmbeddingsAnswer.model_validate_json(response.content)
    except ValidationError:
        raise ModelUnavailable(
            "The embedding service sent something that is not a list of vectors."
        ) from None
    tokens = max(answer.usage.prompt_tokens, 0) if answer.usage else 0
    cost = cost_of(config, RequestUsage(input_tokens=tokens))
    write_now_or_later(EMBEDDING_REQUEST, "", model=str(config)[:200], input_tokens=tokens, cost=cost)
    return [each.embedding for each in sorted(answer.data, key=lambda each: each.index)]


async def _post(config: ModelConfig, texts: Sequence[str]) -> httpx.Response:
    """It follows no redirect, which would pass the key and the content to another host."""
    headers = {"Authorization": f"Bearer {config.api_key}"} if config.api_key else {}
    # The client's own timeout is for each read, which a trickle of bytes would never reach.
    async with asyncio.timeout(config.timeout), httpx.AsyncClient(timeout=None, verify=_tls()) as client:
        body = {"model": config.name, "input": list(texts), "encoding_format": "float"}
        return await client.post(f"{config.base_url}/embeddings", json=body, headers=headers)


# Loading the certificates takes longer than most answers.
_tls = cache(httpx.create_ssl_context)
