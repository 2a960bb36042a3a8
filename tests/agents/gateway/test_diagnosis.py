import json

import pytest
from django.contrib.auth.models import User
from django.template.loader import render_to_string

from agents.gateway.diagnosis import diagnose_model
from agents.gateway.models import ModelRequest
from cms.admin.navigation import PageFrame
from cms.core.errors import Forbidden
from tests.conftest import SETUP
from tests.model_stub import KEY, Reply, both_formats, calls, fails, says
from tests.servers import free_port

PAGE = "/admin/spend/model/"
pytestmark = pytest.mark.django_db


def able(body):
    asked = json.dumps(body["messages"])
    if "Count" in asked:
        return says("One, two", cut_short=True)
    return calls(("paint", {"colour": "blue"})) if body.get("tools") else says({"colour": "Green"})


def failures():
    return {each.name: each.message for each in diagnose_model(SETUP) if not each.passed}


@both_formats
def test_an_able_model_passes_and_the_test_counts_as_spend(model):
    model.script = [able]
    assert failures() == {}
    assert list(ModelRequest.objects.values_list("purpose", flat=True)) == ["test"] * 5


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (fails(401), "REMIT_LLM_API_KEY"),
        (fails(404), "REMIT_LLM_MODEL"),
        (fails(503), "503"),
        (Reply(raw=b"<html>"), "not an answer"),
        (Reply(hangs=True), "in time"),
    ],
)
def test_a_failed_connection_is_named_after_one_request(model, settings, reply, cause):
    model.script, settings.REMIT_LLM_TIMEOUT = [reply], 1 if reply.hangs else 60
    ((name, message),) = failures().items()
    assert (name, cause in message, len(model.requests) <= 1) == ("Connection", True, True)


def test_a_wrong_address_and_an_unknown_price_are_named(model, settings):
    settings.REMIT_LLM_BASE_URL, settings.REMIT_LLM_PRICE = f"http://127.0.0.1:{free_port()}", ""
    found = failures()
    assert "REMIT_LLM_BASE_URL" in found["Connection"]
    assert "REMIT_LLM_PRICE" in found["Price"]


def test_a_model_that_only_chats_is_told_apart_by_what_it_lacks(model):
    model.script = [says("Hello.")]
    found = failures()
    assert list(found) == ["Fields", "Tools", "Pictures", "Length limit"]
    assert "at most 16 tokens, and sent 100" in found["Length limit"]


def test_only_an_operator_tests_the_model(model, editor):
    with pytest.raises(Forbidden):
        diagnose_model(editor.actor)
    assert model.requests == []


def test_the_page_asks_only_when_its_button_is_pressed_and_never_shows_the_key(model, operator, client):
    client.force_login(User.objects.get(username="operator"))
    assert ("Test the model" in client.get(PAGE).text, model.requests) == (True, [])
    model.script = [fails(401, f"<b>Wrong</b> key {KEY}")]
    shown = client.post(PAGE).text
    assert "It said: &lt;b&gt;Wrong&lt;/b&gt; key [key]" in shown
    assert KEY not in shown


def test_with_no_model_the_notice_says_how_to_set_one(model, settings, operator, editor, rf):
    def notice(person):
        request = rf.get("/")
        request.frame = PageFrame(request, person.actor, None)
        return render_to_string("gateway/no_model.html", {"request": request}).strip()

    assert notice(operator) == ""
    settings.REMIT_LLM_MODEL = ""
    assert ("REMIT_LLM_MODEL" in notice(operator), PAGE in notice(operator)) == (True, True)
    assert ("An operator sets one" in notice(editor), PAGE in notice(editor)) == (True, False)
