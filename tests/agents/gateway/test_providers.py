import json
from dataclasses import replace
from decimal import Decimal

import pytest
from pydantic_ai.messages import BinaryContent, ModelRequest, UserPromptPart
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.usage import RequestUsage

from agents.gateway import models
from agents.gateway.config import DEFAULT_URLS, ModelConfig, ModelUnavailable, configured_model
from agents.gateway.gateway import Gateway
from agents.gateway.pricing import cost_of, worst_case_usage
from agents.gateway.providers import open_model
from tests.agents.gateway.test_answers import ask
from tests.agents.gateway.test_gateway import ONE_ANSWER, capped, run, spent
from tests.model_stub import calls, says, tool_names

CLAUDE = ModelConfig("anthropic", "claude-sonnet-5-5", DEFAULT_URLS["anthropic"])


@pytest.fixture
def bot(make_agent):
    return capped(make_agent, 5)


def test_openai_itself_gets_tools_over_the_responses_api_and_is_told_to_keep_nothing(openai_itself, bot):
    openai_itself.script = [calls(("list_entries", {"type": "product"})), says("Done.")]
    assert (run().ending, spent(bot)) == ("Done.", 2 * ONE_ANSWER)
    first, second = openai_itself.requests
    assert "list_entries" in tool_names(first)
    assert (first["store"], first["max_output_tokens"]) == (False, 4096)
    assert "prompt_cache_options" in first
    assert second["input"][-1]["type"] == "function_call_output"


def test_openai_itself_holds_an_answer_to_the_schema(db, openai_itself):
    openai_itself.script = [says({"alt": "A mug"})]
    assert ask() == {"alt": "A mug"}
    assert openai_itself.requests[0]["text"]["format"]["strict"] is True


@pytest.mark.parametrize(
    ("name", "limit"),
    [
        ("llama3.1:8b", "max_tokens"),
        ("gpt-oss:20b", "max_tokens"),
        ("deepseek-chat", "max_tokens"),
        ("gpt-5.6", "max_completion_tokens"),
        ("gpt-6-sol", "max_completion_tokens"),
    ],
)
def test_another_server_is_sent_the_limit_that_its_model_reads(model, settings, bot, name, limit):
    settings.REMIT_LLM_MODEL = f"openai:{name}"
    assert run().status == "finished"
    assert {key: value for key, value in model.requests[0].items() if key.startswith("max_")} == {limit: 4096}


def test_deepseek_is_sent_no_schema_which_it_would_refuse():
    # Only builds the client. Nothing is sent.
    model, _ = open_model(ModelConfig("openai", "deepseek-chat", "https://api.deepseek.com/v1"), on_send=None)
    assert not model.profile.get("supports_json_schema_output")
    assert model.profile["openai_chat_supports_max_completion_tokens"] is False


def test_what_the_library_refuses_to_send_costs_nothing(model, bot):
    sound = ModelRequest([UserPromptPart([BinaryContent(b"sound", media_type="audio/mpeg")])])
    with (
        Gateway(configured_model(), bot.credential.id, purpose="run") as gateway,
        pytest.raises(ModelUnavailable, match="nothing was sent"),
    ):
        gateway.request([sound], ModelRequestParameters())
    assert (model.requests, spent(bot), models.ModelRequest.objects.get().outcome) == ([], 0, "failed")


def test_a_tool_loop_caches_its_tools_prompt_and_messages_and_a_single_request_only_its_prompt(model, bot):
    model.script = [says({"alt": "A mug"})]
    run()
    ask()
    marked = [
        [part for part in ("tools", "system", "messages") if "cache_control" in json.dumps(body.get(part))]
        for body in model.requests
    ]
    assert marked == [["tools", "system", "messages"], ["system"]]


@pytest.mark.parametrize("price", [None, (Decimal(2), Decimal(10))])
def test_writing_to_the_cache_costs_more_and_is_reserved_and_reading_costs_less(price):
    config = replace(CLAUDE, price=price)
    assert cost_of(config, RequestUsage(input_tokens=1000, cache_write_tokens=1000)) == 2500
    assert cost_of(config, RequestUsage(input_tokens=1000, cache_read_tokens=1000)) <= 200
    worst = worst_case_usage([], ModelRequestParameters(), 0)
    assert cost_of(config, worst) == worst.input_tokens * 2.5


def test_a_model_with_no_price_for_the_cache_reserves_its_plain_price():
    worst = worst_case_usage([], ModelRequestParameters(), 0)
    assert cost_of(ModelConfig("openai", "gpt-4o", DEFAULT_URLS["openai"]), worst) == worst.input_tokens * 2.5


@pytest.mark.parametrize(
    ("name", "dollars"), [("claude-opus-5-5", 4), ("claude-fable-5-2", 8), ("claude-mythos-5-1", 10)]
)
def test_current_claude_models_have_a_price(name, dollars):
    assert cost_of(replace(CLAUDE, name=name), RequestUsage(input_tokens=1000)) == dollars * 1000
