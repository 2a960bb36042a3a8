import json

import pytest
from pydantic_ai.messages import BinaryContent, ModelRequest, SystemPromptPart, UserPromptPart

from agents.gateway.config import BadAnswer, configured_model
from agents.gateway.gateway import Gateway
from tests.agents.gateway.test_gateway import ONE_ANSWER, capped, run, spent
from tests.model_stub import KEY, Reply, both_formats, calls, fails, says

SCHEMA = {
    "type": "object",
    "properties": {"alt": {"type": "string", "maxLength": 20}},
    "required": ["alt"],
    "additionalProperties": False,
}


def ask(*content):
    question = ModelRequest([SystemPromptPart("Describe it."), UserPromptPart(list(content or ["A mug."]))])
    with Gateway(configured_model(), None, purpose="run") as gateway:
        return gateway.request_json([question], SCHEMA)


@pytest.fixture
def bot(make_agent):
    return capped(make_agent, 5)


@pytest.mark.parametrize(
    ("wire_format", "name", "holder"),
    [
        ("anthropic", "claude-sonnet-5-5", "output_config"),
        ("anthropic", "too-old-for-schemas", "system"),
        ("openai", "local", "response_format"),
    ],
)
def test_a_request_for_json_carries_its_schema_and_picture_and_no_tools(
    db, model, settings, wire_format, name, holder
):
    settings.REMIT_LLM_MODEL = f"{wire_format}:{name}"
    model.script = [says('```json\n{"alt": "A mug"}\n```')]
    assert ask("This:", BinaryContent(b"picture", media_type="image/png")) == {"alt": "A mug"}
    (body,) = model.requests
    assert "additionalProperties" in json.dumps(body[holder])
    assert "cGljdHVyZQ==" in json.dumps(body["messages"])
    assert not body.get("tools")


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ("A secret mug.", "not JSON"),
        (" ", "empty"),
        ({"alt": "A secret that is far too long."}, "at `alt`: the value is longer than 20"),
        ({}, '"alt" is a required'),
        ({"alt": "secret", "price": 0}, "'price' was unexpected"),
        (KEY, "not JSON"),
    ],
)
def test_an_answer_that_does_not_fit_names_the_cause_and_quotes_no_value(db, model, answer, cause):
    model.script = [says(answer)]
    with pytest.raises(BadAnswer, match=cause) as caught:
        ask()
    assert "secret" not in caught.value.detail
    assert KEY not in caught.value.text


@pytest.mark.parametrize(
    ("wire_format", "stop", "cause"),
    [
        ("anthropic", "refusal", "refused"),
        ("anthropic", "model_context_window_exceeded", "context window"),
        ("anthropic", "schema_enforcement_failed", "`schema_enforcement_failed`"),
        ("anthropic", "max_tokens", "REMIT_LLM_MAX_TOKENS"),
        ("openai", "content_filter", "refused"),
        ("openai", "error", "`error`"),
        ("openai", "insufficient_system_resource", "`insufficient_system_resource`"),
        ("openai", "length", "context window"),
    ],
)
def test_an_answer_that_did_not_come_to_its_end_fails_the_run_and_is_paid(model, bot, stop, cause):
    model.script = [says("So far", stop=stop)]
    ended = run()
    assert (ended.status, cause in ended.ending, spent(bot)) == ("failed", True, ONE_ANSWER)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (says("So far", stop="content_filter"), "refused"),
        (says("So far", cut_short=True), "REMIT_LLM_MAX_TOKENS"),
    ],
)
def test_so_does_one_over_the_responses_api(openai_itself, bot, reply, cause):
    openai_itself.script = [reply]
    ended = run()
    assert (ended.status, cause in ended.ending) == ("failed", True)


@both_formats
def test_an_answer_that_used_every_token_allowed_names_that_setting(model, bot):
    model.script = [calls(("whoami", {}), cut_short=True)]
    assert "REMIT_LLM_MAX_TOKENS" in run().ending


@pytest.mark.parametrize("wire_format", ["openai"])
def test_another_servers_word_for_a_normal_end_is_one(model, bot):
    model.script = [says("Hello.", stop="eos")]
    assert run().status == "finished"


@pytest.mark.parametrize(
    ("wire_format", "reply"),
    [
        ("anthropic", fails(400, "prompt is too long: 250000 tokens > 200000 maximum")),
        (
            "openai",
            Reply(status=400, raw=b'{"error": {"code": "context_length_exceeded", "message": "No."}}'),
        ),
    ],
)
def test_a_request_too_long_for_the_model_says_so_and_costs_nothing(model, bot, reply):
    model.script = [reply]
    assert ("context window is full" in run().ending, spent(bot)) == (True, 0)


@pytest.mark.parametrize("wire_format", ["openai"])
def test_a_bound_too_long_for_a_grammar_is_not_sent_and_still_binds(db, model, monkeypatch):
    monkeypatch.setitem(SCHEMA["properties"]["alt"], "maxLength", 10_000)
    model.script = [says({"alt": "x" * 10_001})]
    with pytest.raises(BadAnswer, match="longer than 10000"):
        ask()
    assert "10000" not in json.dumps(model.requests[0]["response_format"])
