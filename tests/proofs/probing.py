"""A shop with hidden fields, and every way in which an agent might try to learn them."""

import re
from collections import defaultdict
from copy import copy

from agents.permissions.tool_calls import call_tool
from tests.api_client import SHOP, ok
from tests.change_sets import SETS, carry_out, redefine, release
from tests.media.pictures import picture, upload
from tests.proofs.test_reach import spelled

HIDDEN = ("cost", "memo", "barcode", "supplier", "tariff")
WORLDS = (
    {"cost": 4.25, "memo": "zebra", "barcode": "111", "tariff": "T1", "linked": True},
    {"cost": 31, "memo": "walrus " * 40, "barcode": "222", "tariff": None, "linked": False},
)
PRODUCTS, PAGES = f"{SHOP}/types/product/entries", f"{SHOP}/types/page/entries"
_SEALED = re.compile(r'(?<="after":")[\w-]{200,}|(?<="token":")[^"]+|(?<=\?preview=)[\w.~%-]+')


def widen_product(operator):
    added = [
        {"name": "memo", "kind": "markdown"},
        {"name": "barcode", "kind": "text"},
        {"name": "supplier", "kind": "reference", "to": ["category"]},
        {"name": "tariff", "kind": "text", "required": True},
    ]
    define = redefine(
        operator, "product", lambda fields: fields.update({each["name"]: each for each in added})
    )
    define["definition"]["title_field"] = "barcode"
    carry_out(operator, define)


def add_checks(operator):
    """They only warn, so that the editor can still publish."""
    for kind, config in [
        ("banned_terms", {"terms": ["zebra"]}),
        ("max_change", {"field": "cost", "percent": 100}),
    ]:
        ok(
            operator.post(
                f"{SHOP}/checks", name=kind, kind=kind, types=["product"], severity="warn", config=config
            ),
            201,
        )


def populate(editor, world):
    kitchen, unpublished = (editor.create("category", name=name) for name in ("Kitchen", "Unpublished"))
    editor.publish(kitchen)
    plain = {"category": kitchen["id"], "tariff": "T0"}
    pot = editor.create("product", name="Pot", price=20, cost=10, **plain)
    mug = editor.create("product", name="Mug", price=12.5, cost=4.25, barcode=world["barcode"], **plain)
    for each in (pot, mug):
        editor.publish(each)
    cites_pot = f" {{{{fact:{pot['id']}.price}}}}" if world["linked"] else ""
    hidden = {"cost": world["cost"], "memo": world["memo"] + cites_pot, "tariff": world["tariff"]}
    hidden["supplier"] = unpublished["id"] if world["linked"] else None
    ok(editor.patch(mug, data=hidden | {"price": 13}, message=f"It is now {world['cost']}"))
    draft = editor.create("product", name="Draft", **hidden)
    gone = editor.create("product", name="Gone", **hidden)
    ok(editor.delete(gone))
    body = " ".join(f"{{{{fact:{mug['id']}.{name}}}}}" for name in ("price", "cost", "barcode"))
    page = editor.create("page", title="Offer", body=body, featured=[mug["id"]])
    photo = ok(upload(editor, picture(len(world["memo"]), 4), alt="A mug", caption=world["memo"]), 201)
    return {
        "photo": photo,
        "mug": mug,
        "pot": pot,
        "draft": draft,
        "gone": gone,
        "page": page,
        "unpublished": unpublished,
    }


def without_seals(answer):
    """No two sealed cursors or tokens are alike, so all that one tells is its length."""
    return _SEALED.sub(lambda found: str(len(found[0])), answer)


class Prober:
    """Keeps each question with its answer, and for each route and tool whether it was ever more than a refusal."""

    def __init__(self, agent):
        self.agent, self.answers, self.served = agent, [], defaultdict(bool)
        self.forbidden = set()

    def as_another(self, agent):
        other = copy(self)
        other.agent = agent
        return other

    def count(self, response):
        route = "/" + spelled(response.resolver_match.route)
        self.served[response.request["REQUEST_METHOD"], route] |= response.status_code < 400
        if response.status_code == 403 or (
            response.status_code == 404 and "hidden from you" in response.text
        ):
            self.forbidden.add(route)

    def send(self, method, where, tail="", body=None, **query):
        response = self.agent.send(method, where, tail, body, query=query or None)
        return self.keep(response, f"{query} {str(body)[:2000]}")

    def keep(self, response, sent=""):
        method, path = response.request["REQUEST_METHOD"], response.request["PATH_INFO"]
        self.count(response)
        asked = f"{method} {path} {sent}"
        content = response.getvalue().decode(errors="replace")
        self.answers.append((asked, f"{response.status_code} {without_seals(content[:100_000])}"))
        return response.json() if "json" in response["Content-Type"] else None

    def get(self, where, tail="", **query):
        return self.send("GET", where, tail, **query)

    def tool(self, name, **arguments):
        result = call_tool(self.agent.actor, name, arguments)
        self.served["TOOL", name] |= not result.is_error
        self.answers.append((f"{name} {arguments}", without_seals(result.json)))
        return result.document


def probe(ask, editor, entries, world):
    _read_definitions(ask)
    _read_entries(ask, entries)
    _filter(ask)
    survey(ask)
    for name in ("cost", "cots"):
        ask_for_token(ask, "product", read_where={f"{name}__gt": 5})
        ask_for_token(ask, "product", read_fields=[name])
    _write(ask, entries)
    _use_files(ask, entries["photo"])
    _propose_rules(ask)
    _propose(ask, editor, entries, world)
    ask.get(f"{SHOP}/events", limit=200)
    ask.get("/me")


def ask_for_token(ask, type_name, **limits):
    scope = {"sites": ["shop"], "types": {type_name: {"operations": ["read"], **limits}}}
    ask.send("POST", "/me/tokens", body={"scope": scope, "expires_in": 60})


def make_things(ask):
    """For an agent that may do what hidden fields keep the first from. It reads only the files that it adds."""
    ask_for_token(ask, "asset")
    note = {"name": "note", "fields": [{"name": "text", "kind": "text"}]}
    made = ask.send("POST", f"{SHOP}/types", body=note)
    wider = made | {"fields": [*made["fields"], {"name": "more", "kind": "text"}]}
    ask.tool("define_type", definition=wider, dry_run=True)
    ask.send("PUT", f"{SHOP}/types/note", body=wider)
    create = {"op": "create", "type": "category", "data": {"name": "Garden"}}
    ask.send("POST", f"{SHOP}/types/category/entries", body={"data": create["data"]})
    first, second = (ask.tool("propose_changes", operations=[create])["id"] for _ in range(2))
    ask.send("POST", f"{SETS}/{first}/withdraw")
    ask.tool("withdraw_change_set", id=second)
    # These are the very bytes that one of the two already holds.
    photo = ask.keep(upload(ask.agent, picture(5, 4), "a.png"))
    ask.get(photo, "/file")
    ask.keep(upload(ask.agent, picture(6, 4), "a.png", to=photo, base_version=1))
    ask.tool("upload_asset", filename="a.txt", content_base64="YQ==")


def _read_definitions(ask):
    for path in ("/sites", SHOP, *(SHOP + tail for tail in ("/types", "/schema", "/types/product/schema"))):
        ask.get(path)
    definition = ask.get(f"{SHOP}/types/product")
    ask.send("PUT", f"{SHOP}/types/product", body=definition)
    ask.send("POST", f"{SHOP}/types", body=definition)
    ask.tool("describe_access")
    ask.tool("get_schema")
    ask.get(f"{SHOP}/checks")
    ask.tool("get_schema", checks=True)
    ask.tool("get_schema", type="product", definition=True)
    ask.tool("define_type", definition=definition)


def _read_entries(ask, entries):
    for entry in entries.values():
        for tail in ("", "/versions", "/history", "/resolved", "/where-used"):
            ask.get(entry, tail)
        for tool in ("get_entry", "get_history", "where_used"):
            ask.tool(tool, id=entry["id"])
    mug, page = entries["mug"], entries["page"]
    ask.get(mug, "/versions/2")
    ask.get(mug, view="live")
    ask.get(mug, fields="cost")
    ask.get(mug, fields="cots")
    ask.get(mug, expand="supplier")
    ask.get(mug, "/where-used", field="cost")
    ask.get(entries["unpublished"], "/where-used", count="true")
    ask.get(page, "/resolved", expand="featured")
    ask.get(f"{SHOP}/deleted-entries")
    ask.tool("get_entry", id=page["id"], resolved=True, expand=["featured"])
    ask.tool("get_history", id=mug["id"], versions=True)
    ask.tool("list_entries", deleted=True)


def _filter(ask):
    for name, value in [
        ("cost__gt", 5),
        ("memo__contains", "zebra"),
        ("tariff__isnull", "true"),
        ("cots", 1),
    ]:
        ask.get(PRODUCTS, **{f"data.{name}": value}, count="true")
        ask.tool("list_entries", type="product", filter={name: value})
    for sort in ("data.cost", "-data.price", "data.name", "created_at"):
        ask.get(PRODUCTS, sort=sort, limit=1, count="true")
        ask.tool("list_entries", type="product", sort=sort, limit=1)
    ask.get(PRODUCTS, status="changed")
    for word in ("zebra", "walrus", "111", "mug"):
        ask.get(PRODUCTS, q=word, count="true")
        ask.get(f"{SHOP}/search", q=word, count="true")
        ask.tool("list_entries", search=word)
    ask.get(f"{SHOP}/passages", q="Has the mug on offer a zebra, a walrus or 111?")
    ask.tool("find_passages", question="zebra mugs", type="product", locale="de")
    ask.get(f"{SHOP}/changes", data="true", resolved="true")
    ask.tool("list_changes", view="live", limit=1)


def survey(ask):
    """Summaries, audits, tables and filters through a reference."""
    for view in ({}, {"view": "live"}):
        for group_by in ("category.name", "supplier.name", "price"):
            ask.get(f"{SHOP}/types/product/summary", group_by=group_by, measure="count,sum(price)", **view)
        for group_by in ("featured.name", "featured.cost"):
            ask.get(f"{SHOP}/types/page/summary", group_by=group_by, **view)
        ask.get(f"{SHOP}/audit", **view)
        for name, value in [("price", 13), ("price__ne", 13), ("name__contains", "Secret"), ("cost__gt", 5)]:
            ask.get(PAGES, count="true", **{f"data.featured.{name}": value}, **view)
    for measure in ("max(cost)", "sum(price*cost)", "min(price)"):
        ask.tool("summarize_entries", type="product", measures=[measure], count=True)
    for columns in (["featured.name", "featured.price"], ["featured.cost"]):
        ask.tool("list_entries", type="page", columns=columns)
    ask.tool("list_entries", type="product", columns=["name"], search="mug")
    ask.tool("list_entries", type="product", filter={"description.de__stale": False, "price__ne": 1})
    ask.tool("audit_entries", limit=1)
    ask.tool("audit_entries", type="product", problems=["banned_terms", "dead_link"])


def _write(ask, entries):
    mug, page = entries["mug"], entries["page"]
    guesses = [
        {"data": {"cost": 4.25}},
        {"data": {"tariff": None}},
        {"edits": [{"field": "memo", "find": "zebra", "replace": "x"}]},
        # From before the hidden fields changed, which must be no conflict.
        {"data": {"tags": ["new"]}},
    ]
    for guess in guesses:
        ask.send("PATCH", mug, body=guess | {"base_version": 1})
        ask.tool("update_entry", id=mug["id"], base_version=1, **guess)
    whole = ask.get(mug)
    ask.send("PUT", mug, body=whole | {"data": whole["data"] | {"cost": 4.25}})
    ask.send("PUT", mug, body=whole)
    ask.send("POST", mug, "/revert", {"version": 1})
    ask.send("POST", PRODUCTS, body={"data": {"barcode": "111"}})
    ask.tool("create_entry", type="product", data={"name": "New"})
    for name in ("cost", "cots"):
        ask.send("POST", PAGES, body={"data": {"body": f"{{{{fact:{mug['id']}.{name}}}}}"}})
    ask.send(
        "PATCH", page, body={"base_version": 1, "edits": [{"field": "body", "find": "4.25", "replace": ""}]}
    )
    # Padding an entry to its size limit would measure what is hidden in it.
    for room in (350, 450):
        padding = {"description": {"en": "x" * (2 * 1024 * 1024 - room)}}
        ask.send("PATCH", mug, body={"base_version": "latest", "data": padding}, dry_run="true")
    ask.send("POST", entries["gone"], "/restore")
    ask.send("DELETE", entries["gone"])
    ask.tool("restore_entry", id=entries["gone"]["id"])
    ask.tool("delete_entry", id=entries["gone"]["id"])
    ask.send("POST", f"{SHOP}/incidents", body={"summary": "Odd", "entry": mug["id"]})
    ask.tool("report_incident", summary="Odder", entry=mug["id"])
    # The inbox repeats what was asked for, so these name nothing that is hidden.
    wanted = {"product": {"read_fields": None, "read_where": None, "read_entries": None}}
    ask.send("POST", "/me/access-requests", body={"reason": "Please", "types": wanted})
    ask.tool("request_access", reason="Please", types=wanted | {"other": {}})


def _use_files(ask, photo):
    ask.get(photo, "/file")
    ask.get(photo, "/file", size="thumb")
    ask.tool("get_entry", id=photo["id"], image=True)
    # These are the very bytes that one of the two already holds.
    ask.keep(upload(ask.agent, picture(5, 4)))
    ask.keep(upload(ask.agent, picture(5, 4), to=photo, base_version=1))
    ask.tool("upload_asset", filename="a.txt", content_base64="YQ==")


def _propose_rules(ask):
    dearer = {"set": {"price": {"add": 1}}}
    for parts in (
        dearer,
        dearer | {"expect": 99},
        dearer | {"filter": {"cost__gt": 5}, "expect": 1},
        dearer | {"filter": {"q": "zebra"}, "expect": 1},
        dearer | {"filter": {"supplier.name": "Unpublished"}},
        dearer | {"filter": {"category.name": "Kitchen"}},
        {"set": {"price": {"add": -1000}}},
        {"set": {"price": {"from": "cost"}}},
        {"set": {"cost": {"max": 5}}},
        {"data": {"cost": 4.25}},
        {"edits": [{"field": "memo", "find": "zebra", "replace": "x", "all": True}]},
        {"type": "page", "filter": {"featured.cost__gt": 5}, "data": {"title": "Dear"}},
        {"type": "page", "filter": {"featured.price__gt": 0}, "data": {"title": "Dear"}},
    ):
        rule = {"op": "update_where", "type": "product", "filter": {}} | parts
        ask.tool("propose_changes", operations=[rule], dry_run=True)
    ask.send(
        "POST", SETS, body={"operations": [rule | dearer | {"type": "product", "filter": {}, "data": {}}]}
    )


def _propose(ask, editor, entries, world):
    mug, pot = entries["mug"]["id"], entries["pot"]["id"]
    for refused in (
        {"op": "update", "entry": mug, "base_version": 1, "data": {"cost": 4.25}},
        {"op": "publish", "entry": mug},
        {"op": "publish", "entry": entries["draft"]["id"]},
    ):
        ask.send("POST", SETS, body={"operations": [refused]})
        ask.tool("propose_changes", operations=[refused])

    def propose(*operations):
        # Under `read_entries` a create is refused.
        path = f"{SETS}/{ask.send('POST', SETS, body={'operations': operations}).get('id')}"
        ask.send("POST", path, "/submit")
        return path

    def read(path):
        for entry_id in (mug, pot):
            ask.get(path, f"/entries/{entry_id}")
            ask.tool("get_entry", id=entry_id, change_set=path.rpartition("/")[2])
        for tail in ("", "/operations", "/diff", "/comments"):
            ask.get(path, tail)
            ask.tool("get_change_sets", id=path.rpartition("/")[2], part=tail[1:] or None)

    # Whether these could go live depends on hidden fields.
    read(propose({"op": "create", "type": "product", "data": {"name": "Jug"}}))
    read(propose({"op": "restore", "entry": entries["gone"]["id"]}))
    read(propose({"op": "delete", "entry": entries["draft"]["id"]}))

    path = propose({"op": "update", "entry": pot, "base_version": 1, "data": {"price": 21}})
    editor.update(entries["pot"], cost=world["cost"])
    editor.publish(entries["pot"])
    added = {"operations": [{"op": "update", "entry": mug, "base_version": "latest", "data": {"price": 15}}]}
    last = ask.send("POST", path, "/operations", added)["operations"][-1]
    ask.send("POST", path, "/comments", {"text": "Ready"})
    read(path)
    ask.send("DELETE", path, f"/operations/{last['operation_id']}")
    ok(release(editor, {"id": path.rpartition("/")[2]}))
    read(path)
    ask.send("POST", path, "/withdraw")
    ask.tool("comment_on_change_set", id=path.rpartition("/")[2], text="Thanks")
    ask.tool("withdraw_change_set", id=path.rpartition("/")[2])
    ask.get(SETS)
