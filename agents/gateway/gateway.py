"""Sends a request to the language model. It reserves the highest possible cost first, and records the real one
after.
"""

import asyncio
import random
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from time import sleep
from typing import Any, Self

from pydantic_ai.direct import model_request
from pydantic_ai.messages import ModelMessage, ModelResponse
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.usage import RequestUsage

from agents.calls.cap_enforcement import SpendReservation, settle
from agents.gateway.answers import check_ending, parse_answer, schema_to_send
from agents.gateway.config import ModelConfig, ModelUnavailable
from agents.gateway.failures import classify_failure, provider_words
from agents.gateway.models import ModelRequest
from agents.gateway.pricing import check_spend_can_be_capped, cost_of, worst_case_usage
from agents.gateway.providers import open_model, request_settings
from agents.permissions.agent import Agent
from agents.permissions.token_lookup import load_credential
from cms.core.db.durability import bookkeeping_transaction
from cms.core.db.plain_writes import insert_instance, update_where

RETRIES = 2
# A provider that asks for a longer wait gets it from whoever tries again later.
LONGEST_WAIT = 60


class Gateway:
    """Use it in a `with`, outside any transaction. It is synchronous, as the database work around it is."""

    def __init__(
        self,
        config: ModelConfig,
        credential_id: str | None,
        *,
        purpose: str,
        run_id: str | None = None,
        change_set_id: str | None = None,
        retries: int = RETRIES,
        while_waiting: Callable[[], AbstractContextManager[object]] = nullcontext,
    ) -> None:
        """`while_waiting` is entered for as long as it waits for the provider."""
        self.retries, self._while_waiting = retries, while_waiting
        self.config, self.credential_id = config, credential_id
        self.purpose, self.run_id, self.change_set_id = purpose, run_id, change_set_id
        self.model, self._client = open_model(config, on_send=self._note_sent)
        self.last_usage, self._was_sent = RequestUsage(), False
        self._loop = asyncio.Runner()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        with self._loop:
            self._loop.run(self._client.close())

    def request_json(self, messages: Sequence[ModelMessage], schema: dict[str, Any]) -> Any:
        """One request without tools. Returns the answer, parsed, and raises `BadAnswer` unless it fits the schema.

        A picture goes into a `UserPromptPart`'s list as `BinaryContent`.
        """
        # A server that cannot hold its model to a schema is sent the schema as an instruction.
        is_held = self.model.profile.get("supports_json_schema_output")
        parameters = ModelRequestParameters(
            output_mode="native" if is_held else "prompted",
            output_object=OutputObjectDefinition(schema_to_send(schema), "answer"),
        )
        return parse_answer(self.config, self.request(messages, parameters), schema)

    def request(self, messages: Sequence[ModelMessage], parameters: ModelRequestParameters) -> ModelResponse:
        """Returns a whole answer, or raises `CapExceeded` or `ModelUnavailable`."""
        worst = cost_of(self.config, worst_case_usage(messages, parameters, self.config.max_tokens))
        attempt = 0
        while True:
            reservation = self._reserve(worst)
            row = ModelRequest(
                credential_id=self.credential_id,
                purpose=self.purpose,
                run_id=self.run_id,
                change_set_id=self.change_set_id,
                model=str(self.config)[:200],
                cost=worst,
            )
            with bookkeeping_transaction():
                insert_instance(row)
            self._was_sent = False
            try:
                with self._while_waiting():
                    response = self._loop.run(self._send(messages, parameters))
            except Exception as error:
                failure = classify_failure(error, was_sent=self._was_sent)
                provider_message = self.config.scrub(provider_words(error))[:1000]
            else:
                self._settle(row, reservation, "answered", response.usage)
                self.last_usage = response.usage
                check_ending(self.config, response)
                return response
            if not failure.may_be_billed:
                self._settle(row, reservation, "failed", RequestUsage())
            wait = failure.retry_after or 2**attempt * random.uniform(0.4, 0.5)
            # Raised out here, so that no traceback carries the provider's error, which may quote the key.
            if not failure.retryable or attempt == self.retries or wait > LONGEST_WAIT:
                raise ModelUnavailable(
                    failure.reason, retryable=failure.retryable, provider_message=provider_message
                )
            with self._while_waiting():
                sleep(wait)
            attempt += 1

    async def _send(
        self, messages: Sequence[ModelMessage], parameters: ModelRequestParameters
    ) -> ModelResponse:
        # The client's own timeout is for each read, which a trickle of bytes would never reach.
        async with asyncio.timeout(self.config.timeout):
            return await model_request(
                self.model,
                messages,
                model_settings=request_settings(self.config, has_tools=bool(parameters.function_tools)),
                model_request_parameters=parameters,
            )

    async def _note_sent(self, request: object) -> None:
        self._was_sent = True

    def _reserve(self, worst: int | None) -> SpendReservation | None:
        if self.credential_id is None:
            return None
        # Read each time, so that a lowered cap binds from the next request.
        credential = load_credential(self.credential_id)
        check_spend_can_be_capped(self.config, credential, worst)
        return None if worst is None else Agent(credential).reserve(worst)

    def _settle(
        self, row: ModelRequest, reservation: SpendReservation | None, outcome: str, usage: RequestUsage
    ) -> None:
        row.outcome = outcome
        # An answer that does not say what it used keeps its reservation.
        if outcome == "failed" or (usage.input_tokens > 0 and usage.output_tokens >= 0):
            row.input_tokens, row.output_tokens = usage.input_tokens, usage.output_tokens
            row.cost = cost_of(self.config, usage)
        used = {name: getattr(row, name) for name in ("outcome", "input_tokens", "output_tokens", "cost")}
        # If a power cut loses this, the reservation stands.
        with bookkeeping_transaction():
            if reservation and row.cost is not None:
                settle(reservation, row.cost)
            update_where(ModelRequest, {"id": row.id}, **used)
