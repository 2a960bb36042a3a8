"""A type, a site and a change set that an agent may not read, and its attempts to find them."""

from tests.api_client import SHOP, ok
from tests.change_sets import SETS, at, carry_out, propose

OUTLET = "/sites/outlet"


class HiddenThings:
    def __init__(self, operator, rival):
        self.operator, self.rival = operator, rival

    def add(self, entries):
        """They use the agent's own words and entries, so that any search, count or where-used could show them."""
        operator, mug = self.operator, entries["mug"]["id"]
        fields = [
            {"name": "text", "kind": "markdown"},
            {"name": "about", "kind": "reference", "to": ["product"]},
        ]
        operator.define("deal", *fields)
        deal = {"text": f"Mug mug zebra {{{{fact:{mug}.price}}}}", "about": mug}
        operator.publish(operator.create("deal", **deal))
        ok(operator.delete(operator.create("deal", **deal)))
        carry_out(operator, {"op": "create", "type": "deal", "data": deal})

        ok(operator.post("/sites", slug="outlet", name="Outlet"), 201)
        ok(operator.post(f"{OUTLET}/types", name="product", fields=[{"name": "name", "kind": "text"}]), 201)
        self.abroad = ok(operator.post(f"{OUTLET}/types/product/entries", data={"name": "Mug"}), 201)

        self.change_set = propose(
            self.rival,
            {"op": "update", "entry": mug, "base_version": "latest", "data": {"price": 99}},
            {"op": "create", "type": "product", "data": {"name": "Mug of a rival"}},
        )
        ok(self.rival.post(at(self.change_set), "/comments", text="Mug"), 201)
        ok(self.rival.post(f"{SHOP}/incidents", summary="Odd", entry=mug), 201)

    def pry(self, ask):
        for tail in ("", "/schema", "/entries"):
            ask.get(f"{SHOP}/types/deal", tail)
        ask.send("POST", f"{SHOP}/types/deal/entries", body={"data": {"about": 1}})
        ask.send("POST", SETS, body={"operations": [{"op": "create", "type": "deal", "data": {}}]})
        ask.get(f"{SHOP}/search", q="mug", type="deal")
        for tool in ("get_schema", "list_entries"):
            ask.tool(tool, type="deal")
            ask.tool(tool, site="outlet", type="product")

        abroad = self.abroad["id"]
        for tail in ("", "/types", "/events", "/change-sets", f"/entries/{abroad}"):
            ask.get(OUTLET, tail)
        ask.get(self.abroad)
        ask.tool("get_entry", id=abroad)
        ask.tool(
            "create_entry", type="page", data={"featured": [abroad], "body": f"{{{{fact:{abroad}.name}}}}"}
        )

        for tail in ("", "/operations", "/diff", "/comments"):
            ask.get(at(self.change_set), tail)
        for move in ("/submit", "/withdraw", "/approve"):
            ask.send("POST", at(self.change_set), move)
        ask.tool("get_change_sets", id=self.change_set["id"])
        ask.tool("comment_on_change_set", id=self.change_set["id"], text="Hello")
        for path in (SETS, "/sites", f"{SHOP}/types", f"{SHOP}/events", f"{SHOP}/deleted-entries"):
            ask.get(path, count="true")
