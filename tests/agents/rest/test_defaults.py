"""What a view gets if its author says nothing."""

import pytest
from django.urls import path
from rest_framework.generics import ListAPIView
from rest_framework.response import Response
from rest_framework.views import APIView

from cms.api.routes import route
from cms.api.views import SiteView
from cms.core.models import Event
from cms.entries.actions import write_entries
from cms.entries.models import Entry
from cms.entries.writes import Create
from tests.api import Caller, ok, problem, refusal
from tests.conftest import SETUP


class Stock(APIView):
    def get(self, request):
        return Response({"secret": 1})


class Uncounted(ListAPIView):
    @route("It names a tool, but would skip the caps and the call log", tool="get_entry")
    def get(self, request):
        return Response({"secret": 1})


class Undeclared(SiteView):
    @route("It names no tool")
    def get(self, request, **kwargs):
        return self.answer({"secret": 1})


class Counts(SiteView):
    @route("It forgets to narrow its lists", tool="list_entries")
    def get(self, request, **kwargs):
        return self.answer([self.filter_queryset(model.objects.all()).count() for model in (Entry, Event)])


urlpatterns = [
    path(f"api/v1/sites/<site>/{view.__name__}", view.as_view()) for view in (Stock, Undeclared, Counts)
]
urlpatterns.append(path("api/v1/Uncounted", Uncounted.as_view()))
pytestmark = pytest.mark.urls("tests.agents.rest.test_defaults")


@pytest.mark.parametrize("where", ["/sites/shop/Stock", "/sites/shop/Undeclared"])
def test_a_new_view_is_closed_to_agents_and_to_nobody(make_agent, where):
    assert refusal(make_agent(**{"*": "read,create,update,delete"}).get(where))["part"] == "tool"
    problem(Caller().get(where), 401, "credential_refused")


def test_the_default_filter_narrows_a_list_to_what_the_agent_may_read(shop, make_agent):
    write_entries(SETUP, shop, [Create("product", {}), Create("category", {})])
    assert ok(make_agent(category="read").get("/sites/shop/Counts")) == [1, 0]
