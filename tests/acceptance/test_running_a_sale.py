"""A Shopify shop moves in, and an agent runs a sale on one brand: proposed, checked, reviewed, scheduled, reverted."""

from datetime import timedelta

from django.utils import timezone

from cms.jobs.runner import run_due_jobs
from tests.api_client import Caller, ok
from tests.form_filling import Form
from tests.mcp_client import answer, refused

SHOPIFY = """\
Handle,Title,Vendor,Published,Option1 Name,Option1 Value,Variant SKU,Variant Price,Variant Compare At Price
saddle,Saddle,Fenwick,true,Colour,Black,S-1,130.00,
saddle,,,,,Honey,S-2,140.00,150.00
grips,Grips,Fenwick,false,Colour,Black,G-1,50.00,
bell,Bell,Ringwell,true,Colour,Brass,B-1,20.00,
"""
USUAL = {"S-1": (130, None), "S-2": (140, 150), "B-1": (20, None)}


def reduced(variant, share):
    price = variant["data"]["price"]
    data = {"price": price * share, "compare_at_price": price}
    return {"op": "update", "entry": variant["id"], "base_version": variant["version"], "data": data}


def in_the_window():
    shown = [each["data"] for each in Caller().list("/delivery/bikes/variant")]
    return {each["sku"]: (each["price"], each.get("compare_at_price")) for each in shown}


def test_a_sale_on_one_brand_starts_and_ends_by_itself(
    remit, hire, operator, admin_of, tmp_path, monkeypatch
):
    (tmp_path / "products.csv").write_text(SHOPIFY)
    remit("import", tmp_path / "products.csv", "--site", "bikes", "--publish")
    ok(operator.patch("/sites/bikes", delivery={"variant": {"public": True}}))
    limit = {"field": "price", "percent": 25}
    ok(operator.post("/sites/bikes/checks", name="prices", kind="max_change", config=limit), 201)
    bot = hire(
        "sale-bot",
        "--site bikes --allow variant:read,update:price,compare_at_price --where variant:vendor=Fenwick",
    )

    (bell,) = answer(bot, "list_entries", type="variant", filter={"vendor": "Ringwell"})["results"]
    assert refused(bot, "propose_changes", title="Sale", operations=[reduced(bell, 0.8)])["part"] == "entries"
    first, *others = answer(bot, "list_entries", type="variant", filter={"vendor": "Fenwick"})["results"]
    operations = [reduced(first, 0.5), *(reduced(each, 0.8) for each in others)]
    sale = answer(bot, "propose_changes", title="Fenwick sale", operations=operations, submit=True)
    assert (sale["checks"], [each["entry"] for each in sale["findings"]]) == ("failed", [first["id"]])
    too_deep, correction = sale["operations"][0]["operation_id"], [reduced(first, 0.8)]
    sale = answer(bot, "propose_changes", change_set=sale["id"], drop=[too_deep], operations=correction)
    assert sale["checks"] == "passed"

    review = admin_of("editor").get(f"/admin/sites/bikes/change-sets/{sale['id']}/")
    assert {row.percent for row in review.context["rows"] if row.field.name == "price"} == {-20}
    start, end = (timezone.now() + timedelta(days=days) for days in (1, 3))
    times = {"at": f"{start:%Y-%m-%dT%H:%M}", "revert_at": f"{end:%Y-%m-%dT%H:%M}"}
    assert Form(review, "revert_at").send(times, do="schedule").status_code == 302
    run_due_jobs()
    assert in_the_window() == USUAL

    monkeypatch.setattr(timezone, "now", lambda: start)
    run_due_jobs(now=start)
    assert in_the_window() == USUAL | {"S-1": (104, 130), "S-2": (112, 140)}

    monkeypatch.setattr(timezone, "now", lambda: end)
    run_due_jobs(now=end)
    assert in_the_window() == USUAL
    drafts = operator.list("/sites/bikes/types/variant/entries")
    assert sorted(each["data"]["price"] for each in drafts) == [20, 50, 130, 140]
