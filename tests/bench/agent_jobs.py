"""What seven catalogue jobs cost a model that has only the tools, and whether its answers are right.

    REMIT_CORPUS=FOLDER uv run python -m tests.bench.agent_jobs

The calls are scripted, and start once the model knows the schema. Tokens are the characters of arguments and answers
together, divided by 2.5, since ids and numbers make short tokens. It fails on a wrong answer or a missed target.
"""

import csv
import os
import re
import sys
from collections import Counter
from decimal import ROUND_FLOOR, Decimal
from pathlib import Path

import orjson

from tests.bench.in_process import BENCH, prepare_database

# isort: split
from agents.credentials.access_decisions import AccessDecision, grant_access_request
from agents.credentials.actions import create_credential
from agents.permissions.token_lookup import get_agent_by_id
from agents.permissions.tool_calls import call_tool
from cms.changesets.queries import ChangeSetReader
from cms.changesets.review.decisions import request_changes
from cms.definitions.actions import define_types
from cms.entries.actions import write_entries
from cms.entries.writes import Create, Update
from cms.schema.site_schema import get_site
from cms.sites.actions import create_site
from cms.transfer.actions import import_content
from cms.transfer.reading.source import Options

CHARACTERS_A_TOKEN = 2.5
VENDOR = "Pure Fix Cycles"


class Model:
    """Calls tools on the bicycle shop, and keeps what went to and fro."""

    def __init__(self, source):
        prepare_database()
        site = create_site(BENCH, {"slug": "bicycles", "locales": ["en", "fr"]})
        fields = [{"name": "title", "kind": "text", "localized": True}, {"name": "body", "kind": "html"}]
        define_types(BENCH, site, [{"name": "guide", "title_field": "title", "fields": fields}])
        import_content(BENCH, site.slug, source, Options(publish=True))
        self.site = get_site(BENCH, site.slug)
        grants = {name: {"operations": ["read", "update"]} for name in ("product", "variant")}
        scope = {"sites": [site.slug], "types": grants | {"*": {"operations": ["read"]}}}
        self.credential, _ = create_credential(BENCH, {"name": "model", "scope": scope})
        with source.open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file))
        self.products = {row["Handle"]: row for row in rows if row["Title"]}
        self.variants = [row for row in rows if row["Variant Price"]]
        self.said = []

    def call(self, tool, **arguments):
        result = call_tool(get_agent_by_id(self.credential.id), tool, arguments)
        assert not result.is_error, result.text
        self.said.append(tool + orjson.dumps(arguments).decode() + result.text)
        return orjson.loads(result.text)

    def vendor_of(self, variant):
        return self.products[variant["Handle"]]["Vendor"]

    def changes(self, change_set):
        review = ChangeSetReader(BENCH, self.site, change_set["id"])
        documents = (item.document(BENCH, self.site) for item in review.diff)
        return [change for each in documents for change in each["changes"] or each["draft_changes"]]


def reprice(model):
    theirs = {"product.vendor": VENDOR}
    [[count]] = model.call("summarize_entries", type="variant", filter=theirs, measures=["count"])["rows"]
    rule = {"op": "update_where", "type": "variant", "filter": theirs, "expect": count}
    rule["set"] = {"price": {"multiply": 0.85, "ending": 0.99}}
    model.sale = model.call("propose_changes", title="15% off", operations=[rule], submit=True)

    def on_sale(price):
        nearest = (price * Decimal("0.85") + Decimal("0.51")).quantize(Decimal(1), ROUND_FLOOR) - Decimal(
            "0.01"
        )
        return price and max(nearest, Decimal("0.99"))

    prices = [Decimal(row["Variant Price"]) for row in model.variants if model.vendor_of(row) == VENDOR]
    got = Counter(
        tuple(Decimal(str(each[side])) for side in ("before", "after")) for each in model.changes(model.sale)
    )
    assert count == len(prices)
    assert got == Counter((price, on_sale(price)) for price in prices if on_sale(price) != price)
    return f"{count} variants"


def summarize(model):
    products = model.call("summarize_entries", type="product", group_by=["vendor"], measures=["count"])
    [[value]] = model.call("summarize_entries", type="variant", measures=["sum(price*stock)"])["rows"]
    assert dict(products["rows"]) == Counter(row["Vendor"] for row in model.products.values())
    values = (
        Decimal(row["Variant Price"]) * int(row["Variant Inventory Qty"] or 0) for row in model.variants
    )
    assert Decimal(str(value)) == sum(values)
    return f"{len(products['rows'])} vendors"


def rebrand(model):
    edit = {"field": "body", "find": "Pure Fix", "replace": "Pure Cycles", "all": True}
    rule = {"op": "update_where", "type": "product", "filter": {}, "edits": [edit]}
    changes = model.changes(model.call("propose_changes", title="New name", operations=[rule], submit=True))
    texts = [row["Body (HTML)"] for row in model.products.values() if "Pure Fix" in row["Body (HTML)"]]
    assert sorted(each["before"].count("Pure Fix") for each in changes) == sorted(
        each.count("Pure Fix") for each in texts
    )
    assert all(each["after"] == each["before"].replace("Pure Fix", "Pure Cycles") for each in changes)
    return f"{len(changes)} descriptions"


def stale_translations(model):
    """The CSV has one language, so its titles are given a second here."""
    titles = [row["Title"] for row in model.products.values()][:100]
    made = write_entries(
        BENCH, model.site, [Create("guide", {"title": {"en": each, "fr": each}}) for each in titles]
    )
    moved = [each.entry for each in made[::5]]
    write_entries(BENCH, model.site, [Update(each, None, {"title": {"en": "Revised"}}) for each in moved])
    found = model.call(
        "list_entries", type="guide", filter={"title.fr__stale": True}, columns=["title"], limit=200
    )
    assert sorted(row[0] for row in found["rows"]) == sorted(moved)
    return f"{len(moved)} of {len(made)}"


def audit(model):
    """The CSV links to no entry, so a live guide is given a link to a draft."""
    [draft] = write_entries(BENCH, model.site, [Create("guide", {})])
    linking = Create("guide", {"body": f'<a href="entry:{draft.entry}">More</a>'}, target="both")
    [guide] = write_entries(BENCH, model.site, [linking], override="A dead link to find")
    found, page = [], {"next": ""}
    while page["next"] is not None:
        page = model.call("audit_entries", problems=["missing_alt", "dead_link"], cursor=page["next"])
        found += page["results"]
    bare = re.compile(r'<img(?![^>]*\balt="\s*[^"\s])')
    expected = {row["Title"] for row in model.products.values() if bare.search(row["Body (HTML)"])}
    assert {
        each["title"] for each in found if (each["type"], each["problem"]) == ("product", "missing_alt")
    } == expected
    assert guide.entry in {each["entry"] for each in found if each["problem"] == "dead_link"}
    return f"{len(found):,} findings"


def learn_of_requested_changes(model):
    request_changes(BENCH, model.site, model.sale["id"], "Leave out the frames.")
    [news] = model.call("describe_access")["inbox"]["change_sets"]
    assert (news["id"], news["comments"][0]["text"]) == (model.sale["id"], "Leave out the frames.")
    return "1 change set"


def ask_for_access(model):
    wanted = {"guide": {"operations": ["update"], "fields": ["title"], "locales": ["fr"]}}
    asked = model.call("request_access", reason="To renew the stale translations.", types=wanted)
    assert not get_agent_by_id(model.credential.id).can("update", model.site.types["guide"].resource)
    grant_access_request(BENCH, asked["id"], AccessDecision())
    assert get_agent_by_id(model.credential.id).can("update", model.site.types["guide"].resource)
    return "granted"


# Each with the most calls and tokens that it may take. The audit takes one call a page.
JOBS = {
    "15% off one vendor, ending in .99": (reprice, 3, 2500),
    "Products by vendor, and the stock's value": (summarize, 2, 1500),
    "Replace a brand name": (rebrand, 2, 2000),
    "Stale translations": (stale_translations, 1, None),
    "Missing alt text and dead links": (audit, None, None),
    "Learn that changes were requested": (learn_of_requested_changes, 1, None),
    "Ask for more access": (ask_for_access, 1, None),
}


def main():
    model, met = Model(Path(os.environ["REMIT_CORPUS"]) / "csv/shopify-bicycles.csv"), True
    for name, (job, most_calls, most_tokens) in JOBS.items():
        model.said = []
        found = job(model)
        calls, tokens = len(model.said), round(len("".join(model.said)) / CHARACTERS_A_TOKEN)
        is_met = calls <= (most_calls or calls) and tokens <= (most_tokens or tokens)
        met &= is_met
        print(
            f"{name:<44}{found:<20}{calls:2} calls{tokens:8,} tokens  {'right' if is_met else 'OVER ITS TARGET'}"
        )
    return met


if __name__ == "__main__":
    sys.exit(not main())
