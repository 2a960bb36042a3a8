"""What holds for every request to the API, whichever view answers it."""

import errno

import pytest
from django.db import OperationalError
from django.http import JsonResponse
from django.test import Client
from django.urls import path

from agents.calls.log import CallInProgress
from agents.calls.models import Call
from cms.api.routes import route
from cms.api.views import ApiView
from cms.project import urls
from tests.api_client import SHOP, ok, problem
from tests.mcp_client import rpc


class Broken(ApiView):
    @route("It fails", tool="get_entry")
    def get(self, request, cause):
        raise OSError(errno.ENOSPC, "full") if cause == "disk" else RuntimeError("a secret")


def stamp(get_response):
    def middleware(request):
        if "explode" in request.GET:
            raise RuntimeError("a secret")
        response = get_response(request)
        response["X-Team"] = "ours"
        return response

    return middleware


urlpatterns = [
    path("api/v1/broken/<cause>", Broken.as_view()),
    path("api/v1/slashed/", lambda request: JsonResponse({"slashed": True})),
    *urls.urlpatterns,
]
handler500 = urls.handler500
pytestmark = pytest.mark.urls(__name__)


def test_a_teams_middleware_sees_the_api_and_mcp(settings, price_bot):
    settings.MIDDLEWARE = [*settings.MIDDLEWARE, f"{__name__}.stamp"]
    for response in (price_bot.get("/me"), price_bot.get("/slashed/"), rpc(price_bot, "tools/list")):
        assert (response.status_code, response["X-Team"]) == (200, "ours")


def test_answers_are_not_stored_and_set_no_cookie(price_bot):
    for response in (price_bot.get("/me"), price_bot.get("/nothing"), rpc(price_bot, "tools/list")):
        assert (response["Cache-Control"], response.cookies, response.get("Vary")) == ("no-store", {}, None)


def test_no_csrf_token_is_needed_with_or_without_a_slash(price_bot, mug):
    price_bot.client = Client(enforce_csrf_checks=True)
    ok(rpc(price_bot, "tools/list"))
    ok(price_bot.patch(mug, "/", data={"price": 3}))
    problem(price_bot.client.post("/mcp/"), 401, "credential_refused")


def test_an_unknown_route_is_a_problem(editor):
    problem(editor.get(f"{SHOP}/nothing/"), 404, "not_found")
    problem(editor.client.get("/mcp/nothing"), 404, "not_found")


def test_any_accept_header_gets_json(editor):
    ok(editor.send("GET", "/me", headers={"Accept": "text/html"}))


def test_a_fault_is_a_problem_that_is_logged_and_recorded(price_bot, caplog):
    price_bot.client.raise_request_exception = False
    assert "a secret" not in str(problem(price_bot.get("/broken/bug"), 500, "server_error"))
    assert [str(each.exc_info[1]) for each in caplog.records if each.exc_info] == ["a secret"]
    assert problem(price_bot.get("/broken/disk"), 503, "unavailable")["retry_after"] == 60
    assert list(Call.objects.values_list("outcome", flat=True)) == ["failed", "failed"]


def test_a_fault_in_middleware_is_a_problem_too(settings, editor):
    settings.MIDDLEWARE = [*settings.MIDDLEWARE, f"{__name__}.stamp"]
    editor.client.raise_request_exception = False
    problem(editor.get("/me", explode=1), 500, "server_error")


def test_a_read_that_cannot_be_recorded_is_not_answered(price_bot, mug, monkeypatch):
    def fail(*args):
        raise OperationalError

    monkeypatch.setattr(CallInProgress, "save", fail)
    price_bot.client.raise_request_exception = False
    problem(price_bot.get(mug), 500, "server_error")


def test_no_agent_gets_in_without_the_middleware_that_records_it(settings, price_bot):
    settings.MIDDLEWARE = [each for each in settings.MIDDLEWARE if not each.endswith("record_calls")]
    price_bot.client.raise_request_exception = False
    problem(price_bot.get("/me"), 500, "server_error")
