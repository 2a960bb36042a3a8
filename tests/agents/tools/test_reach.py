"""What is not listed cannot be called, and a token stays in its site."""

import pytest
from django.urls import URLResolver, get_resolver, path

from agents.calls.models import Call
from agents.permissions.agent import CREATE_TASK_TOKEN
from agents.policy.surface import A_SITE
from agents.tools.registry import REGISTRY
from agents.tools.tool import Context, Writes, writes
from cms.api.routes import get_route, route
from cms.api.views import ApiView
from cms.changesets.models import ChangeSet
from cms.core.idempotency import Deed
from cms.definitions.actions import define_types
from cms.sites.actions import create_site
from tests.api_client import SHOP, nothing_written, ok, problem, refusal
from tests.conftest import SETUP, TYPES
from tests.mcp_client import answer, listed_tools, refused, rpc

EVERYTHING = {"*": "read,create,update,delete"}


class Untooled(ApiView):
    @route("Names no tool")
    def get(self, request, **kwargs):
        return self.answer({})


class Purge(ApiView):
    @route("Names a write tool that nobody has allowed", tool="purge_site")
    def post(self, request, **kwargs):
        return self.answer({})


urlpatterns = [path("api/v1/untooled", Untooled.as_view()), path("api/v1/purge", Purge.as_view())]


@writes(A_SITE, destructive=True, idempotent=True)
def purge_site(context: Context, given: Writes):
    return Deed(dict, dict)


def routes(patterns):
    for each in patterns:
        if isinstance(each, URLResolver):
            yield from routes(each.url_patterns)
        elif view := getattr(each.callback, "cls", None):
            yield from filter(None, (get_route(view, method) for method in view.http_method_names))


def test_every_route_open_to_agents_is_a_tool_and_every_tool_has_a_route():
    open_routes = [each for each in routes(get_resolver().url_patterns) if each.tool]
    assert {each.tool for each in open_routes} == REGISTRY.keys() | {CREATE_TASK_TOKEN}
    assert not [each for each in open_routes if each.action]


@pytest.mark.urls(__name__)
def test_a_view_without_a_tool_is_closed_to_agents(make_agent, editor):
    assert refusal(make_agent(**EVERYTHING).get("/untooled"))["part"] == "tool"
    ok(editor.get("/untooled"))


def test_a_new_write_tool_can_be_neither_listed_nor_called(make_agent, monkeypatch, settings):
    agent = make_agent(**EVERYTHING)
    monkeypatch.setitem(REGISTRY, "purge_site", purge_site)
    assert "purge_site" not in listed_tools(agent)
    by_mcp = refused(agent, "purge_site")
    settings.ROOT_URLCONF = __name__
    assert by_mcp == agent.post("/purge").json()
    assert (by_mcp["part"], by_mcp["refused"]) == ("tool", ["purge_site"])


def test_the_scope_narrows_what_is_listed_described_and_called(make_agent, mug):
    agent = make_agent(**EVERYTHING, scope={"tools": ["describe_access", "get_entry"]})
    assert (
        list(listed_tools(agent))
        == answer(agent, "describe_access")["tools"]
        == ["describe_access", "get_entry"]
    )
    for name in REGISTRY.keys() - {"describe_access", "get_entry"}:
        denial = refused(agent, name)
        assert (denial["part"], denial["allowed"]) == ("tool", ["describe_access", "get_entry"])


def test_a_tool_that_the_grants_make_useless_is_unlisted_and_says_why(make_agent, operator, mug):
    agent = make_agent(product="read,update")
    change_set = answer(agent, "propose_changes", title="Mine")["id"]
    scope = {"sites": ["shop"], "types": {"*": {"operations": ["read"]}}}
    ok(operator.patch(f"/credentials/{agent.credential.id}", scope=scope))
    calls = {
        "create_entry": {"type": "product", "data": {}},
        "update_entry": {"id": mug["id"], "base_version": 1},
        "delete_entry": {"id": mug["id"]},
        "restore_entry": {"id": mug["id"]},
        "define_type": {"definition": {"name": "note", "fields": []}},
        "propose_changes": {"change_set": change_set, "submit": True},
        "withdraw_change_set": {"id": change_set},
        "comment_on_change_set": {"id": change_set, "text": "Hello"},
        "upload_asset": {"filename": "a.txt", "content_base64": "YQ=="},
    }
    assert REGISTRY.keys() - listed_tools(agent).keys() == calls.keys()
    with nothing_written():
        for name, arguments in calls.items():
            denial = refused(agent, name, **arguments)
            assert (denial["part"], denial["allowed"]) == ("operation", ["read"]), name
        for tail, body in (("/submit", {}), ("/withdraw", {}), ("/comments", {"text": "Hello"})):
            assert (
                refusal(agent.post(f"{SHOP}/change-sets/{change_set}", tail, **body))["part"] == "operation"
            )
    assert ChangeSet.objects.get().status == "open"


def test_an_unknown_tool_is_named_and_stays_out_of_the_log(price_bot):
    assert refused(price_bot, "publish_now")["detail"].startswith("There is no tool `publish_now`.")
    assert list(Call.objects.values_list("tool", "outcome")) == [("unknown_tool", "denied")]


@pytest.fixture
def blog(editor):
    define_types(SETUP, create_site(SETUP, {"slug": "blog", "locales": ["en"]}), TYPES)
    for name in "AB":
        ok(editor.post("/sites/blog/types/product/entries", data={"name": name}), 201)
    return editor.list("/sites/blog/types/product/entries")


def test_no_argument_points_a_token_at_another_site(make_agent, blog):
    agent = make_agent(**EVERYTHING)
    with nothing_written():
        for name in REGISTRY.keys() - {"describe_access", "request_access"}:
            denial = refused(agent, name, site="blog")
            assert (denial["part"], denial["allowed"]) == ("site", ["shop"]), name


def test_no_entry_id_points_a_token_at_another_site(make_agent, blog, mug):
    agent, theirs = make_agent(**EVERYTHING), blog[0]["id"]
    with nothing_written():
        for name in (
            "get_entry",
            "get_history",
            "where_used",
            "delete_entry",
            "restore_entry",
            "update_entry",
        ):
            assert refused(agent, name, id=theirs)["code"] == "not_found", name
        refused(agent, "propose_changes", operations=[{"op": "delete", "entry": theirs}])
        refused(agent, "create_entry", type="page", data={"featured": [theirs]})
    assert answer(agent, "list_entries", type="product", filter={"id__in": [theirs]})["results"] == []
    problem(agent.get(blog[0]), 404, "not_found")


def test_no_cursor_points_a_token_at_another_site(make_agent, blog):
    theirs = make_agent(product="read", scope={"sites": ["blog"]})
    cursor = answer(theirs, "list_entries", type="product", limit=1)["next"]
    assert answer(theirs, "list_entries", type="product", cursor=cursor)["results"] == blog[1:]
    fault = refused(make_agent(**EVERYTHING), "list_entries", type="product", cursor=cursor)
    assert fault["errors"][0]["path"] == "cursor"


def test_no_header_or_path_points_a_token_at_another_site(make_agent, blog, mug):
    agent = make_agent(**EVERYTHING)
    listing = {"name": "list_entries", "arguments": {"type": "product"}, "_meta": {"site": "blog"}}
    headers = dict.fromkeys(["Site", "X-Site", "Mcp-Param-Site"], "blog")
    found = rpc(agent, "tools/call", listing, headers).json()["result"]["structuredContent"]["results"]
    assert [each["id"] for each in found] == [mug["id"]]
    assert agent.client.post("/mcp/blog").status_code == 404
    assert refusal(agent.get(f"/sites/blog/entries/{blog[0]['id']}"))["part"] == "site"


def test_the_site_must_be_named_once_there_are_two(make_agent, blog):
    for sites in (["blog", "shop"], ["*"]):
        agent = make_agent(product="read", scope={"sites": sites})
        assert (
            refused(agent, "get_schema")["detail"]
            == "site: Name the site. This credential may use: `blog`, `shop`."
        )
        assert answer(agent, "list_entries", type="product", site="blog")["results"] == blog
