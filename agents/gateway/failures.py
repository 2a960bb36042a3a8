"""What a failed request means: whether it may have been billed, and whether to try again."""

from dataclasses import dataclass

from pydantic_ai.exceptions import (
    ModelConnectionError,
    ModelContextWindowExceededError,
    ModelHTTPError,
    ModelQuotaExceededError,
    ModelRequestTimeout,
    ModelTimeoutError,
)

from agents.gateway.answers import CONTEXT_IS_FULL

# A proxy timed out. The model behind it may still have answered, and billed for it.
_GAVE_UP_WAITING = (504, 524)
_NO_CREDIT = " The account's credit or quota is used up."
_ADVICE = {
    401: " Check `REMIT_LLM_API_KEY`.",
    403: " Check that `REMIT_LLM_API_KEY` may use this model.",
    404: " Check `REMIT_LLM_MODEL` and `REMIT_LLM_BASE_URL`.",
}


@dataclass(frozen=True)
class RequestFailure:
    reason: str
    retryable: bool
    may_be_billed: bool
    # Seconds that the provider asked for.
    retry_after: float | None = None


def classify_failure(error: Exception, *, was_sent: bool) -> RequestFailure:
    if not was_sent:
        return RequestFailure("This model cannot take the request, so nothing was sent.", False, False)
    if isinstance(error, ModelContextWindowExceededError):
        return RequestFailure(CONTEXT_IS_FULL, False, error.in_stream)
    # The library has no class for a redirect, so the client's own error is asked.
    if 300 <= getattr(error.__cause__, "status_code", 0) < 400:
        reason = "The model's provider redirects. Set `REMIT_LLM_BASE_URL` to the final address."
        return RequestFailure(reason, False, False)
    if isinstance(error, ModelHTTPError):
        status = error.status_code
        retryable = (status in (408, 409, 429) or status >= 500) and not isinstance(
            error, ModelQuotaExceededError
        )
        retryable = {"true": True, "false": False}.get(
            (error.headers or {}).get("x-should-retry", ""), retryable
        )
        advice = _NO_CREDIT if isinstance(error, ModelQuotaExceededError) else _ADVICE.get(status, "")
        reason = f"The model's provider answered {status}.{advice}"
        return RequestFailure(
            reason, retryable, error.in_stream or status in _GAVE_UP_WAITING, error.retry_after
        )
    if isinstance(error, ModelConnectionError) and error.phase in ("pool", "connect"):
        return RequestFailure(
            "The model's provider could not be reached. Check the network, and `REMIT_LLM_BASE_URL`.",
            True,
            False,
        )
    if isinstance(error, TimeoutError | ModelTimeoutError | ModelRequestTimeout):
        return RequestFailure("The model did not answer in time.", True, True)
    if isinstance(error, ModelConnectionError):
        return RequestFailure("The connection to the model's provider broke.", True, True)
    return RequestFailure("The model's provider sent something that is not an answer.", False, True)


def provider_words(error: Exception) -> str:
    """The message in an error's body, which Anthropic nests and OpenAI's client has unwrapped."""
    said = getattr(error, "body", None)
    for key in ("error", "message"):
        said = said.get(key, said) if isinstance(said, dict) else said
    return said if said and isinstance(said, str) else str(error)
