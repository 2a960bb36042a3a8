"""What a team's own DRF view gets by default. No view here checks or narrows anything by hand."""

import pytest
from django.urls import path
from rest_framework.filters import OrderingFilter
from rest_framework.generics import GenericAPIView, ListAPIView, RetrieveAPIView
from rest_framework.response import Response
from rest_framework.serializers import CharField, Serializer
from rest_framework.views import APIView

from agents.calls.models import Call
from agents.credentials.models import Credential
from cms.api.routes import route
from cms.core.models import Event, Site
from cms.entries.actions import write_entries
from cms.entries.models import Entry, Version
from cms.entries.writes import Create
from cms.permissions.resources import Action
from cms.project import urls
from cms.sites.actions import create_site
from tests.api_client import SHOP, Caller, ok, problem, refusal
from tests.conftest import SETUP

EVERYTHING = {"*": "read,create,update,delete"}


class Id(Serializer):
    id = CharField()


class Entries(ListAPIView):
    queryset = Entry.objects.all()
    serializer_class = Id

    @route("Every row of a table", tool="list_entries")
    def get(self, request, **kwargs):
        return self.list(request)


class Reviewed(Entries):
    @route("Every row, for those who review", action=Action.REVIEW)
    def get(self, request, **kwargs):
        return self.list(request)


class OneEntry(RetrieveAPIView):
    queryset = Entry.objects.all()
    serializer_class = Id

    @route("One row", tool="get_entry")
    def get(self, request, **kwargs):
        return self.retrieve(request)

    @route("It would change the row", tool="update_entry")
    def patch(self, request, **kwargs):
        return self.retrieve(request)


class Stock(GenericAPIView):
    @route("It reads no table of Remit's", tool="list_entries")
    def get(self, request, **kwargs):
        return Response({"stock": 1})

    @route("It would add something", tool="create_entry")
    def post(self, request, **kwargs):
        return Response({"stock": 2})

    @route("For operators", action=Action.MANAGE)
    def delete(self, request, **kwargs):
        return Response({"stock": 0})


class Undeclared(APIView):
    def get(self, request, **kwargs):
        return Response({"secret": 1})


urlpatterns = [
    path("api/v1/own/entries", Entries.as_view()),
    path("api/v1/own/entries/<pk>", OneEntry.as_view()),
    path("api/v1/own/versions", Entries.as_view(queryset=Version.objects.all())),
    path("api/v1/own/credentials", Entries.as_view(queryset=Credential.objects.all())),
    path("api/v1/own/ordered", Entries.as_view(filter_backends=[OrderingFilter])),
    path("api/v1/own/undeclared", Undeclared.as_view()),
    path("api/v1/sites/<site>/own/entries", Entries.as_view()),
    path("api/v1/sites/<site>/own/events", Entries.as_view(queryset=Event.objects.all())),
    path("api/v1/sites/<site>/own/sites", Reviewed.as_view(queryset=Site.objects.all())),
    path("api/v1/sites/<site>/own/stock/<type>", Stock.as_view()),
    *urls.urlpatterns,
]
pytestmark = pytest.mark.urls(__name__)


@pytest.fixture
def stocked(shop):
    """The ids of two products and a category."""
    writes = [Create("product", {"price": 1}), Create("product", {"price": 9}), Create("category", {})]
    return [each.entry for each in write_entries(SETUP, shop, writes)]


@pytest.fixture
def category_editor(make_person):
    """A person whose role reads the shop's categories and nothing else."""
    return make_person(category="read")


def ids(response):
    return sorted(each["id"] for each in ok(response))


@pytest.mark.parametrize("where", ["/own/entries", f"{SHOP}/own/entries"])
def test_a_list_of_all_entries_shows_only_readable_ones(stocked, make_agent, operator, where):
    assert ids(make_agent(category="read").get(where)) == [stocked[2]]
    assert ids(operator.get(where)) == sorted(stocked)


def test_a_list_is_narrowed_to_single_entries(stocked, make_agent):
    grant = {"operations": ["read"], "read_entries": [stocked[0]]}
    agent = make_agent(scope={"types": {"product": grant}})
    assert ids(agent.get("/own/entries")) == [stocked[0]]
    assert ids(agent.get("/own/versions")) == [f"{stocked[0]}/1"]
    ok(agent.get(f"/own/entries/{stocked[0]}"))
    problem(agent.get(f"/own/entries/{stocked[1]}"), 404, "not_found")


def test_a_list_of_events_shows_only_those_of_readable_entries(stocked, make_agent):
    shown = ids(make_agent(category="read").get(f"{SHOP}/own/events"))
    assert set(Event.objects.filter(id__in=shown, entry_id__isnull=False).values_list("entry_id")) == {
        (stocked[2],)
    }


def test_a_table_that_no_grant_speaks_of_is_for_operators(make_agent, editor, operator):
    agent = make_agent(**EVERYTHING)
    assert ids(agent.get("/own/credentials")) == ids(editor.get("/own/credentials")) == []
    assert ids(operator.get("/own/credentials")) == [agent.credential.id]


def test_a_route_opens_such_a_table_by_naming_a_right(shop, editor):
    assert ids(editor.get(f"{SHOP}/own/sites")) == [str(shop.id)]


def test_a_persons_scope_applies_as_an_agents_does(stocked, category_editor):
    create_site(SETUP, {"slug": "blog"})
    assert ids(category_editor.get("/own/entries")) == [stocked[2]]
    for where, part in ((f"{SHOP}/own/stock/product", "type"), ("/sites/blog/own/stock/category", "site")):
        assert problem(category_editor.get(where), 403, "forbidden")["part"] == part


def test_a_view_needs_a_token():
    problem(Caller().get("/own/undeclared"), 401, "credential_refused")


def test_a_view_needs_the_action_that_it_declares(shop, editor, operator):
    problem(editor.delete(f"{SHOP}/own/stock/product"), 403, "forbidden")
    ok(operator.delete(f"{SHOP}/own/stock/product"))


def test_a_view_that_names_no_tool_is_closed_to_agents(make_agent, editor):
    assert refusal(make_agent(**EVERYTHING).get("/own/undeclared"))["part"] == "tool"
    ok(editor.get("/own/undeclared"))


def test_a_view_that_replaces_the_filter_backends_is_closed_to_agents(stocked, make_agent):
    assert refusal(make_agent(category="read").get("/own/ordered"))["part"] == "tool"


def test_the_site_and_type_in_the_address_and_the_method_are_checked(shop, make_agent):
    agent = make_agent(product="read")
    ok(agent.get(f"{SHOP}/own/stock/product"))
    assert refusal(agent.get("/sites/blog/own/stock/product"))["part"] == "site"
    assert refusal(agent.get(f"{SHOP}/own/stock/category"))["part"] == "type"
    assert refusal(agent.post(f"{SHOP}/own/stock/product"))["refused"] == ["create"]


def test_a_single_object_is_checked_for_the_operation_and_the_entry(stocked, make_agent):
    cheap = {"operations": ["read", "update"], "where": {"price__lt": 5}}
    agent = make_agent(scope={"types": {"product": cheap, "category": {"operations": ["read"]}}})
    ok(agent.patch(f"/own/entries/{stocked[0]}"))
    assert refusal(agent.patch(f"/own/entries/{stocked[1]}"))["part"] == "entries"
    assert refusal(agent.patch(f"/own/entries/{stocked[2]}"))["part"] == "operation"


def test_an_agents_requests_are_counted_and_recorded(shop, make_agent):
    agent = make_agent(
        product="read", credential={"caps": {"calls_per_period": {"limit": 2, "period": "1h"}}}
    )
    statuses = [agent.get(f"/own/{tail}").status_code for tail in ("entries", "undeclared", "entries")]
    assert statuses == [200, 403, 429]
    assert list(Call.objects.order_by("id").values_list("tool", "outcome")) == [
        ("list_entries", "succeeded"),
        ("closed_route", "denied"),
        ("list_entries", "refused"),
    ]
