import logging
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from agents.gateway.models import ModelRequest
from agents.runner.actions import run_agent
from cms.core.errors import Unavailable
from tests.api_client import ok
from tests.conftest import SETUP
from tests.model_stub import KEY, ModelStub, Reply, both_formats, fails, says
from tests.servers import free_port, wait_until

ONE_ANSWER = 0.0045


def capped(make_agent, dollars):
    caps = {"llm_spend_per_period": {"limit": dollars, "period": "1d"}}
    return make_agent(name="bot", product="read", credential={"caps": caps})


def spent(agent):
    return ok(agent.get("/me"))["llm_spend"]["dollars"]


def run():
    return run_agent(SETUP, "bot", "Say hello.")


@pytest.fixture
def bot(make_agent):
    return capped(make_agent, 5)


@both_formats
def test_a_request_is_recorded_and_settled_at_its_real_cost(model, bot, operator, wire_format):
    assert run().status == "finished"
    row = ModelRequest.objects.values_list("model", "input_tokens", "output_tokens", "cost").get()
    assert row == (f"{wire_format}:scripted", 1000, 100, 4500)
    assert spent(bot) == ONE_ANSWER
    usage = ok(operator.get(f"/credentials/{bot.credential.id}/usage"))
    assert usage["caps"]["llm_spend_per_period"]["used"] == ONE_ANSWER
    assert KEY in (model.headers[0]["x-api-key"] or model.headers[0]["Authorization"])


@both_formats
def test_what_is_reserved_covers_every_byte_sent_and_every_token_allowed(model, bot):
    model.script = [says("Hello.", usage=None)]
    run_agent(SETUP, "bot", "語" * 5000)
    (body,), (headers,) = model.requests, model.headers
    most_out = body.get("max_tokens") or body["max_completion_tokens"]
    assert ModelRequest.objects.get().cost >= int(headers["Content-Length"]) * 3 + most_out * 15
    assert spent(bot) == ModelRequest.objects.get().cost / 1e6


def test_past_the_cap_nothing_is_sent_and_an_event_says_so(model, make_agent, operator):
    capped(make_agent, 0.01)
    assert (run().status, model.requests) == ("capped", [])
    assert operator.list("/events")[0]["name"] == "agent.llm_spend_per_period_exceeded"


@both_formats
def test_twenty_parallel_runs_stay_under_one_cap(transactional_db, model, make_agent):
    agent, ended, all_decided = capped(make_agent, 0.5), [], threading.Event()

    def answer_once_all_have_tried(body):
        all_decided.wait(60)
        return says("Hello.", usage=(2000, 4096))

    def one_run():
        try:
            ended.append(run().status)
        finally:
            connection.close()

    model.script = [answer_once_all_have_tried]
    with ThreadPoolExecutor(20) as pool:
        runs = [pool.submit(one_run) for _ in range(20)]
        wait_until(lambda: len(ended) + len(model.requests) == 20)
        all_decided.set()
    assert [each.result() for each in runs]
    assert 0 < ended.count("finished") == len(model.requests) == 20 - ended.count("capped")
    assert spent(agent) == pytest.approx(len(model.requests) * 0.06744)
    assert spent(agent) <= 0.5


def test_a_run_killed_in_mid_request_leaves_its_reservation_counted(start_remit, model, bot):
    model.script = [Reply(hangs=True)]
    process = start_remit("run", "--credential", "bot", "Say hello.", env=model.env)
    wait_until(lambda: model.requests)
    process.kill()
    assert spent(bot) == ModelRequest.objects.get(outcome="unknown").cost / 1e6 > 4096 * 15 / 1e6


def test_a_model_with_no_known_price_is_refused_only_under_a_cap(model, settings, bot, make_agent):
    settings.REMIT_LLM_PRICE = ""
    assert ("REMIT_LLM_PRICE" in run().ending, model.requests) == (True, [])
    make_agent(name="uncapped")
    assert run_agent(SETUP, "uncapped", "Say hello.").status == "finished"
    assert ModelRequest.objects.get().cost is None


def test_a_known_model_is_priced_from_the_published_list(model, settings, bot):
    settings.REMIT_LLM_PRICE, settings.REMIT_LLM_MODEL = "", "openai:gpt-4o-mini"
    run()
    assert spent(bot) == 0.00021


@both_formats
def test_passing_trouble_is_retried_after_the_wait_asked_for_and_costs_nothing(model, bot):
    model.script = [fails(429, retry_after="7"), fails(529), says("Hello.")]
    assert run().status == "finished"
    assert (model.waits[0], len(model.waits), spent(bot)) == (7, 2, ONE_ANSWER)


@both_formats
@pytest.mark.parametrize(
    ("reply", "attempts"),
    [
        (fails(500), 3),
        (fails(400), 1),
        (fails(429, retry_after="3600"), 1),
        (fails(500, x_should_retry="false"), 1),
    ],
)
def test_lasting_trouble_ends_the_run(model, bot, reply, attempts):
    model.script = [reply]
    assert f"answered {reply.status}" in run().ending
    assert (len(model.requests), spent(bot)) == (attempts, 0)


@both_formats
def test_a_request_that_timed_out_stays_counted_and_one_never_sent_does_not(model, settings, bot):
    url, settings.REMIT_LLM_BASE_URL = settings.REMIT_LLM_BASE_URL, f"http://127.0.0.1:{free_port()}"
    assert ("could not be reached" in run().ending, spent(bot)) == (True, 0)
    model.script, settings.REMIT_LLM_TIMEOUT, settings.REMIT_LLM_BASE_URL = [Reply(hangs=True)], 0.2, url
    assert "in time" in run().ending
    assert spent(bot) > 3 * 4096 * 15 / 1e6


@both_formats
def test_the_key_reaches_no_log_or_record_even_when_the_provider_quotes_it(model, bot, operator, caplog):
    caplog.set_level(logging.INFO)
    model.script = [fails(401, f"Incorrect API key provided: {KEY}")]
    ending = run().ending
    assert "Incorrect API key provided: [key]" in ending
    assert KEY not in ending + caplog.text + str(operator.list("/events"))


@both_formats
def test_a_redirect_takes_neither_the_key_nor_content_elsewhere(model, bot):
    with ModelStub(says("Hello.")) as elsewhere:
        model.script = [fails(307, location=f"http://127.0.0.1:{elsewhere.server_port}/v1/messages")]
        ending = run().ending
    assert (elsewhere.requests, spent(bot)) == ([], 0)
    assert "REMIT_LLM_BASE_URL" in ending


@both_formats
def test_a_key_from_another_program_is_never_sent(model, settings, bot, monkeypatch):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(name, "dummy-of-another-program")
    settings.REMIT_LLM_API_KEY = ""
    assert run().status == "finished"
    assert "another-program" not in str(model.headers[0])


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("MODEL", ""),
        ("MODEL", "gpt"),
        ("PRICE", "3"),
        ("PRICE", "-1,2"),
        ("BASE_URL", "here"),
        ("API_KEY", "a\nb"),
    ],
)
def test_a_bad_setting_is_named(model, settings, bot, name, value):
    setattr(settings, f"REMIT_LLM_{name}", value)
    with pytest.raises(Unavailable, match=f"REMIT_LLM_{name}"):
        run()
