from django.core.management import call_command

from tests.api_client import ok, problem


def test_the_switch_pauses_every_agent_and_leaves_other_pauses_alone(make_agent, operator):
    working, stopped = make_agent(product="read"), make_agent(product="read")
    ok(operator.post(f"/credentials/{stopped.credential.id}/pause"))
    assert ok(operator.post("/agents/pause"))["paused_by"] == "operator"
    newcomer = make_agent(product="read")
    assert ok(operator.post(f"/credentials/{working.credential.id}/resume"))["paused_by_switch"]
    for agent in (working, stopped, newcomer):
        assert problem(agent.get("/me"), 401, "credential_refused")["reason"] == "paused"

    assert not ok(operator.post("/agents/resume"))["paused"]
    assert [agent.get("/me").status_code for agent in (working, stopped, newcomer)] == [200, 401, 200]


def test_only_operators_turn_the_switch(price_bot, editor):
    for route in ("/agents/pause", "/agents/resume"):
        problem(editor.post(route), 403, "forbidden")
        problem(price_bot.post(route), 403, "agent_scope_denied")


def test_the_command_line_turns_the_switch(price_bot, operator, capsys):
    call_command("credential", "pause-all")
    assert ok(operator.get("/agents"))["paused"]
    call_command("credential", "resume", "price-bot")
    assert "until `remit credential resume-all`" in capsys.readouterr().out
    call_command("credential", "resume-all")
    ok(price_bot.get("/me"))
