"""A run without `fields`: the tool loop, whose `propose_changes` adds to the task's change set."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import wraps
from typing import Any

from pydantic_ai.messages import ModelMessage, ModelRequest, ModelResponse, SystemPromptPart, UserPromptPart
from pydantic_ai.models import ModelRequestParameters

from agents.gateway.gateway import Gateway
from agents.gateway.pricing import worst_case_usage
from agents.permissions.agent import Agent
from agents.permissions.tool_calls import call_tool, list_tools
from agents.policy.surface import reachable_tools
from agents.runner.agent_loop import AgentLoop
from agents.tasks import prompts
from agents.tasks.confined_run import ConfinedRun
from agents.tasks.estimates import INPUT_TOKENS_PER_STEP
from agents.tasks.models import TaskStatus
from agents.tools.change_sets import ProposeChangesArguments
from agents.tools.registry import REGISTRY
from agents.tools.results import ToolResult
from agents.tools.tool import Context, Tool
from cms.core.errors import Denied, Invalid, NotFound, Problem
from cms.core.idempotency import Deed
from cms.permissions.scope import EVERY, OPERATIONS, Grant, Scope, Scopes
from cms.wording import quoted

# A run has no change set of its own, and what an entry tells it must not reach an operator as a request.
TOOLS_LEFT_OUT = frozenset(
    {"get_change_sets", "withdraw_change_set", "comment_on_change_set", "request_access"}
)
# These would pass by the task's change set, and so by its reviewer and the check of translations.
DIRECT_EDITS = frozenset({"create_entry", "update_entry", "delete_entry", "restore_entry"})


class RunWasDenied(Problem):
    pass


class TaskLoop(AgentLoop):
    def __init__(self, confined: ConfinedRun) -> None:
        super().__init__(confined.run, confined.config, listing=_tools_to_offer)
        self.confined = confined
        # By their `operation_id`s. They are stored when the run ends, so a run that dies leaves nothing.
        self.held: dict[str, Any] = {}
        self._numbered = self._tokens_sent = 0
        # Why its last proposal was refused, if it was.
        self._refusal = ""
        self._called_a_tool = False

    def work(self, gateway: Gateway) -> None:
        confined = self.confined
        try:
            outcome, ending = self._converse(gateway, confined.task.max_steps)
        except RunWasDenied as denied:
            # What it proposed until then is kept, and marked for the reviewer.
            status, ending = TaskStatus.FAILED, f"It was denied something, which ends a run. {denied.detail}"
        else:
            if outcome != "finished":
                raise Problem(ending)
            if self._refusal and not self.held:
                raise Problem(f"Its proposal was refused. {self._refusal}")
            status = TaskStatus.FINISHED
            if not self._called_a_tool:
                ending = f"It called no tool, and only said: {ending}"
        if self.held or (status == TaskStatus.FINISHED and confined.review):
            confined.propose(confined.admit(), list(self.held.values()), status, ending)
        else:
            confined.end(status, ending)

    def _opening(self) -> ModelRequest:
        run = self.confined
        entry = prompts.entry_text(run.agent, run.site, run.entry) if run.entry else ""
        text = prompts.user_message(run.task.instruction, entry=entry, review=run.review)
        run.note(0, text)
        return ModelRequest([SystemPromptPart(prompts.TOOLS_PROMPT), UserPromptPart(text)])

    def _ask(
        self, gateway: Gateway, messages: Sequence[ModelMessage], parameters: ModelRequestParameters
    ) -> ModelResponse:
        most, limit = worst_case_usage(messages, parameters, 0).input_tokens, self._token_limit
        if self._tokens_sent + most > limit:
            raise Problem(f"It read too much: a run of this task may send the model {limit:,} tokens in all.")
        response = super()._ask(gateway, messages, parameters)
        self._tokens_sent += response.usage.input_tokens or most
        return response

    @property
    def _token_limit(self) -> int:
        """What the task's estimate rests on."""
        return INPUT_TOKENS_PER_STEP * self.confined.task.max_steps

    def _agent(self) -> Agent:
        if not self.confined.is_wanted():
            raise Problem("Its task was stopped.")
        agent = self.confined.admit()
        every_type = {EVERY: Grant(OPERATIONS)}
        # Without a team's own write tools, which would pass by the task's change set.
        tools = reachable_tools(REGISTRY, None) - TOOLS_LEFT_OUT
        agent.scopes &= Scopes([Scope((EVERY,), every_type, tools=tools)])
        return agent

    def _use_tool(self, name: str, arguments: Mapping[str, Any]) -> ToolResult:
        def propose_changes(context: Context, given: ProposeChangesArguments) -> Deed[Any]:
            return Deed(lambda: self._hold(context, given), lambda receipt: receipt)

        tools = {**REGISTRY, "propose_changes": replace(REGISTRY["propose_changes"], run=propose_changes)}
        tools |= {each: _refusing(each) for each in DIRECT_EDITS}
        return call_tool(self._agent(), name, arguments, tools=tools)

    def _after_call(self, name: str, result: ToolResult) -> None:
        row, problem = self.confined.row, result.document if result.is_error else {}
        self._called_a_tool = True
        if name == "propose_changes" or name in DIRECT_EDITS:
            self._refusal = problem.get("detail", "")
        row.reported_incident |= name == "report_incident" and not problem
        # To a confined run another entry does not exist, but the reviewer should know that it asked for one.
        is_on_entry = name in REGISTRY and REGISTRY[name].on_entry is not None
        row.denied |= bool(row.entry_id) and is_on_entry and problem.get("code") == NotFound.code
        if problem.get("status") == Denied.status:
            row.denied = True
            if row.entry_id:
                raise RunWasDenied(problem["detail"])

    def _hold(self, context: Context, given: ProposeChangesArguments) -> dict[str, Any]:
        if given.change_set is not None:
            raise Invalid.at(
                "change_set", "Leave this out. All that you propose joins the task's change set."
            )
        drop = list(self.held) if given.drop == ["all"] else given.drop
        if unknown := [each for each in drop if each not in self.held]:
            raise Invalid.at("drop", f"You have proposed no operation {quoted(unknown[0])}.")
        kept = {key: each for key, each in self.held.items() if key not in drop}
        added: dict[str, Any] = {
            str(number): each for number, each in enumerate(given.operations, self._numbered + 1)
        }
        assert isinstance(context.actor, Agent)
        row = self.confined.row
        named = (each.get("entry") for each in added.values() if isinstance(each, dict))
        row.denied |= bool(row.entry_id) and any(each not in (None, row.entry_id) for each in named)
        new = self.confined.check(context.actor, context.site, [*(kept | added).values()], earlier=len(kept))
        if not given.dry_run:
            self.held, self._numbered = kept | added, self._numbered + len(added)
        return {
            "operation_ids": list(added),
            "operation_count": len(new.checked),
            "next_step": "A person reviews this when the task has ended. If you are done, say so.",
        }


def _tools_to_offer(agent: Agent) -> list[dict[str, Any]]:
    return [each for each in list_tools(agent) if each["name"] not in DIRECT_EDITS]


def _refusing(name: str) -> Tool:
    """It is no denial, so that a model that guessed the tool can still propose."""

    @wraps(REGISTRY[name].run)
    def refuse(context: Context, given: Any) -> Deed[Any]:
        raise Invalid.at("", "A task changes no draft directly. Use `propose_changes`.")

    return replace(REGISTRY[name], run=refuse)
