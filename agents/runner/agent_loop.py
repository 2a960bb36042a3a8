"""The built-in agent's loop: ask the model, call the tools that it names, and repeat.

It does not use the library's loop, so that every tool that the model calls goes through `call_tool`, even one that
was not listed.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from django.utils import timezone
from pydantic_ai.messages import (
    BinaryContent,
    ModelMessage,
    ModelRequest,
    ModelResponse,
    SystemPromptPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

from agents.gateway.config import ModelConfig, ModelUnavailable
from agents.gateway.gateway import Gateway
from agents.permissions.agent import Agent
from agents.permissions.token_lookup import get_agent_by_id
from agents.permissions.tool_calls import call_tool, list_tools
from agents.runner.models import Line, Run
from agents.runner.prompt import SYSTEM_PROMPT
from agents.runner.transcript_text import storable
from agents.tools.results import ToolResult
from cms.changesets.models import ChangeSet
from cms.core.actor import Author
from cms.core.errors import CapExceeded, Invalid, Problem
from cms.core.strict_json import parse_json
from cms.wording import counted

Listing = Callable[[Agent], Sequence[dict[str, Any]]]


class AgentLoop:
    """`show` is called with each new line of the transcript. `listing` gives the tools that the model is sent."""

    def __init__(
        self,
        run: Run,
        config: ModelConfig,
        *,
        show: Callable[[Line], object] = lambda line: None,
        listing: Listing = list_tools,
        started_by: Author | None = None,
    ) -> None:
        self.run, self.config, self.show, self.listing = run, config, show, listing
        self.started_by = started_by

    def run_to_end(self, max_steps: int) -> Run:
        status, ending = "failed", "The run broke. The log has the cause."
        try:
            with Gateway(self.config, self.run.credential_id, purpose="run", run_id=self.run.id) as gateway:
                status, ending = self._converse(gateway, max_steps)
        except CapExceeded as refusal:
            status, ending = "capped", refusal.detail
        except ModelUnavailable as trouble:
            ending = f"{trouble.detail} {trouble.provider_message}".strip()
        except Problem as problem:
            ending = problem.detail
        except KeyboardInterrupt:
            status, ending = "interrupted", "Stopped from the keyboard."
        finally:
            self.run.status, self.run.ending = status, storable(self.config, ending)
            self._save()
        return self.run

    def _converse(self, gateway: Gateway, max_steps: int) -> tuple[str, str]:
        messages: list[ModelMessage] = [self._opening()]
        for step in range(1, max_steps + 1):
            tools = [_definition(each) for each in self.listing(self._agent())]
            response = self._ask(gateway, messages, ModelRequestParameters(function_tools=tools))
            if response.text:
                self._write(step, text=response.text)
            if not response.tool_calls:
                return (
                    ("finished", response.text)
                    if response.text
                    else ("failed", "The model gave an empty answer.")
                )
            messages += [response, ModelRequest([self._call(step, call) for call in response.tool_calls])]
        return "step_limit", f"It had not finished after {counted(max_steps, 'step')}."

    def _opening(self) -> ModelRequest:
        return ModelRequest([SystemPromptPart(SYSTEM_PROMPT), UserPromptPart(self.run.task)])

    def _ask(
        self, gateway: Gateway, messages: Sequence[ModelMessage], parameters: ModelRequestParameters
    ) -> ModelResponse:
        return gateway.request(messages, parameters)

    def _use_tool(self, name: str, arguments: Mapping[str, Any]) -> ToolResult:
        result = call_tool(self._agent(), name, arguments)
        if name == "propose_changes" and not result.is_error:
            self._note_change_set(result.document["id"])
        return result

    def _after_call(self, name: str, result: ToolResult) -> None:
        """Called once the call is in the transcript. It may end the run by raising a `Problem`."""

    def _agent(self) -> Agent:
        """Admitted afresh each time, so that a pause, a revocation or a narrower scope binds at once."""
        agent = get_agent_by_id(self.run.credential_id)
        agent.run_id, agent.started_by = self.run.id, self.started_by
        return agent

    def _call(self, step: int, call: ToolCallPart) -> ToolReturnPart:
        sent = call.args if isinstance(call.args, str) else json.dumps(call.args or {}, ensure_ascii=False)
        try:
            arguments = _arguments(sent)
        except Invalid as invalid:
            result = ToolResult.of_problem(invalid)
        else:
            result = self._use_tool(call.tool_name, arguments)
        code = result.document["code"] if result.is_error else ""
        said = result.document["detail"] if result.is_error else result.text
        self._write(step, tool=call.tool_name[:100], arguments=sent, text=said, problem=code)
        self._after_call(call.tool_name, result)
        # A cap with no period is met by asking for less, which the model can do.
        if code == CapExceeded.code and result.document["period"]:
            raise CapExceeded(said)
        picture = result.picture and BinaryContent(result.picture.content, media_type=result.picture.mime)
        return ToolReturnPart(
            call.tool_name,
            [result.text, picture] if picture else result.text,
            call.tool_call_id,
            outcome="failed" if result.is_error else "success",
        )

    def _note_change_set(self, change_set_id: str) -> None:
        # After a dry run, the change set does not exist.
        found = ChangeSet.objects.filter(id=change_set_id).values_list("site__slug", "id").first()
        if found and list(found) not in self.run.change_sets:
            self.run.change_sets.append(list(found))

    def _write(self, step: int, **texts: str) -> None:
        line = Line.objects.create(
            run=self.run, step=step, **{key: storable(self.config, each) for key, each in texts.items()}
        )
        self._save()
        self.show(line)

    def _save(self) -> None:
        self.run.updated_at = timezone.now()
        self.run.save()


def _definition(tool: dict[str, Any]) -> ToolDefinition:
    # Not strict, under which the library would rewrite the schema to suit a provider.
    return ToolDefinition(
        name=tool["name"],
        description=tool["description"],
        parameters_json_schema=tool["inputSchema"],
        strict=False,
    )


def _arguments(sent: str) -> dict[str, Any]:
    arguments = parse_json(sent.encode(errors="replace")) if sent.strip() else {}
    if not isinstance(arguments, dict):
        raise Invalid.at("", "A tool's arguments must be one JSON object.")
    return arguments
