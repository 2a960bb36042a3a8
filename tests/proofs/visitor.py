"""A shop that delivers some of its content, and a visit to every route that needs no sign-in."""

import re

from tests.api_client import SHOP, Caller, ok
from tests.media.pictures import picture, upload
from tests.proofs.hidden_entries import SECRET
from tests.proofs.narrow_role import DOC_READABLE, add_tree
from tests.proofs.probing import Prober, populate
from tests.proofs.test_reach import public_routes
from tests.proofs.unreadable_content import HiddenThings

DELIVERY = "/delivery/shop"
# The routes that need no account, and serve a visitor's GET nothing. None of them reads an entry or a type.
NO_CONTENT = {
    # Steps of signing in and out. They show a form or a refusal, outside the admin's frame, or they redirect.
    "/admin/login/link/",
    "/admin/login/sso/",
    "/admin/login/sso/callback/",
    "/admin/logout/",
    # They answer with a client's own metadata and tokens.
    "/oauth/register",
    "/oauth/register/{client_id}",
    "/oauth/revoke",
    "/oauth/token",
    # The operator's figures for the whole installation, behind a token of their own.
    "/metrics",
    "/metrics/",
}
_FORM_TOKEN = re.compile(r'csrfmiddlewaretoken" value="[^"]*"')


def open_shop(operator, world):
    """The world's values go live, in fields that are not delivered."""
    entries = populate(operator, world | {"tariff": world["barcode"]})
    entries["logo"] = ok(upload(operator, picture(4, 4), "logo.png", alt="Mug", caption=world["memo"]), 201)
    for name in ("unpublished", "mug", "page", "logo"):
        operator.publish(entries[name])
    entries["doc"] = add_tree(operator, world)[1]
    delivery = {
        "product": {"public": True, "fields": ["name", "sku", "price", "category"]},
        "asset": {"public": True, "fields": ["filename", "alt"]},
        "doc": {"public": True, "fields": DOC_READABLE},
        "page": {"public": True},
    }
    ok(operator.patch(SHOP, delivery=delivery, hide_facts=["product.cost", "product.barcode"]))
    return entries


def add_undelivered(operator, agent, entries):
    """Another type, another site, a change set and drafts."""
    HiddenThings(operator, rival=agent).add(entries)
    operator.update(entries["mug"], name=SECRET, price=1, sku="SECRET")
    operator.update(entries["page"], title=SECRET, featured=[])
    operator.update(entries["doc"], slug={"en": "secret"}, parent=None)
    operator.create("product", name=SECRET, price=13)
    ok(upload(operator, picture(9, 4), to=entries["logo"], base_version="latest"))


class Visitor(Prober):
    def __init__(self):
        super().__init__(Caller())

    def visit_everything(self, entries):
        for route in sorted(route for route in public_routes() if "{" not in route):
            response = self.agent.client.get(route)
            self.served["GET", route] |= response.status_code < 400
            shown = _FORM_TOKEN.sub("", response.text)
            self.answers.append((route, f"{response.status_code} {response.get('Location', '')} {shown}"))
        self._read_entries(entries)
        self._read_lists()
        return self

    def _read_entries(self, entries):
        for entry in entries.values():
            self.get(f"{DELIVERY}/{entry['type']}/{entry['id']}", render="html")
        for name in ("logo", "photo"):
            self.get(f"{DELIVERY}/asset/{entries[name]['id']}/file")
        self.get(f"{DELIVERY}/product/SECRET")
        for path in ("/about/team", "/secret"):
            self.get(f"{DELIVERY}/-/page", path=path, expand="parent")

    def _read_lists(self):
        for name in ("product", "asset", "doc", "category", "deal"):
            self.get(f"{DELIVERY}/{name}", count="true")
        self.get(f"{DELIVERY}/page", expand="featured")
        self.get(f"{DELIVERY}/page", **{"data.featured.cost__gt": 5})
        for query in (
            *({"q": word} for word in ("mug", "zebra", "111", "secret")),
            *({"sort": sort, "limit": 1} for sort in ("data.cost", "data.price", "-published_at")),
            {"data.cost__gt": 5},
            {"data.price__lt": 5},
            {"fields": "cost"},
            {"expand": "category"},
            {"expand": "supplier"},
        ):
            self.get(f"{DELIVERY}/product", count="true", **query)
        self.get(f"{DELIVERY}/-/passages", q="Has the secret mug on offer a zebra, a walrus or 111?")
        self.get(f"{DELIVERY}/-/changes", data="true")
        self.get(f"{DELIVERY}/-/tree", type="doc")
        self.get(f"{DELIVERY}/-/sitemap", count="true")
