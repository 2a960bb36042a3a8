"""Delivery cleans HTML and keeps private facts in, unless the operator lists them."""

from importlib import import_module

import pytest
from django.apps import apps

from cms.core.models import Site
from tests.admin_client import form_values, signed_in
from tests.api_client import SHOP, Caller, faults, nothing_written, ok, problem
from tests.change_sets import propose

SETTINGS = "/admin/sites/shop/delivery/"
HTML = "<p>Hi</p><script>steal()</script>"
PUBLIC = {"public": True}


def delivered(entry, reader=None, **query):
    return ok((reader or Caller()).get(f"/delivery/shop/{entry['type']}/{entry['id']}", **query))["data"]


@pytest.fixture
def post(editor):
    body = {"name": "body", "kind": "html"}
    editor.define("post", body, {"name": "box", "kind": "group", "fields": [body]})
    return editor.publish(editor.create("post", body=HTML, box={"body": HTML}))


@pytest.fixture
def supplier(editor):
    editor.define("supplier", *({"name": name, "kind": "text"} for name in ("contact", "bank")), entity=True)
    return editor.publish(editor.create("supplier", contact="Ann", bank="DE89"))


@pytest.fixture
def page(editor, supplier):
    return editor.publish(editor.create("page", body=f"Ask {{{{fact:{supplier['id']}.contact}}}}."))


def test_html_is_cleaned_at_any_depth_unless_it_is_listed_as_raw(deliver, operator, post):
    deliver(post=PUBLIC)
    assert delivered(post) == {"body": "<p>Hi</p>", "box": {"body": "<p>Hi</p>"}}
    deliver(post=PUBLIC | {"raw": ["box"]})
    assert delivered(post) == {"body": "<p>Hi</p>", "box": {"body": HTML}}
    assert delivered(post, render="html")["box"] == {"body": "<p>Hi</p>"}
    assert "delivery.page.raw" in faults(operator.patch(SHOP, delivery={"page": {"raw": ["title"]}}))


def test_a_private_fact_is_resolved_only_if_it_is_listed(deliver, operator, make_agent, page):
    ok(operator.patch(SHOP, delivery={"page": PUBLIC}, hide_facts=["supplier.contact"]))
    assert delivered(page) == {"body": "Ask ."}
    assert ok(make_agent(page="read").get(page, "/resolved"))["data"] == {"body": "Ask Ann."}

    assert deliver(page=PUBLIC, supplier={"facts": ["contact"]})["delivery"]["supplier"] == {
        "facts": ["contact"]
    }
    assert delivered(page) == {"body": "Ask Ann."}
    problem(Caller().get("/delivery/shop/supplier"), 404, "not_found")


def test_a_token_gets_the_facts_of_the_types_that_it_reads(operator, page):
    storefront = Caller(ok(operator.post(f"{SHOP}/delivery-tokens"), 201)["token"])
    ok(operator.patch(SHOP, delivery={"page": PUBLIC, "supplier": {}}, hide_facts=["supplier.contact"]))
    assert (delivered(page), delivered(page, storefront)) == ({"body": "Ask ."}, {"body": "Ask Ann."})


def test_publishing_a_text_that_cites_a_private_fact_offers_to_list_it(deliver, editor, supplier):
    deliver(page=PUBLIC)
    page = editor.create("page", body=f"Pay {{{{fact:{supplier['id']}.bank}}}}.")
    (finding,) = problem(editor.post(page, "/publish", version=1), 409, "checks_failed")["findings"]
    assert (finding["check"], "`supplier.bank`" in finding["message"]) == ("private_fact", True)

    client, offer = signed_in("operator"), f"{SETTINGS}?fact=supplier.bank"
    proposed = propose(editor, {"op": "publish", "entry": page["id"], "version": 1})
    for address in (f"publish/?entry={page['id']}", f"change-sets/{proposed['id']}/"):
        assert offer in client.get(f"/admin/sites/shop/{address}").text
        assert offer not in signed_in("editor").get(f"/admin/sites/shop/{address}").text
    client.post(SETTINGS, form_values(client.get(offer), "delivery"))
    assert delivered(editor.publish(page)) == {"body": "Pay DE89."}


@pytest.mark.parametrize("source", [{"facts": ["contact"]}, PUBLIC])
@pytest.mark.parametrize("hidden", [None, {}, PUBLIC | {"fields": ["bank"]}])
def test_hiding_a_cited_fact_is_refused_and_names_the_texts(deliver, operator, page, source, hidden):
    deliver(page=PUBLIC, supplier=source)
    with nothing_written():
        response = operator.patch(SHOP, delivery={"page": PUBLIC, "supplier": hidden})
    refusal = problem(response, 409, "entry_in_use")
    assert (refusal["facts"], refusal["used_by"]) == (
        ["supplier.contact"],
        [{"id": page["id"], "type": "page"}],
    )
    assert delivered(page) == {"body": "Ask Ann."}


def test_the_page_shows_the_texts_before_a_fact_is_hidden(deliver, page):
    deliver(page=PUBLIC, supplier={"facts": ["contact"]})
    client = signed_in("operator")
    asked = client.post(SETTINGS, form_values(client.get(SETTINGS), "delivery") | {"supplier.facts": []})
    assert page["id"] in asked.text
    assert client.post(SETTINGS, form_values(asked, "delivery")).status_code == 409
    client.post(SETTINGS, form_values(asked, "delivery") | {"hide_facts": "supplier.contact"})
    assert delivered(page) == {"body": "Ask ."}


def test_switching_a_type_off_and_on_keeps_its_hidden_fields_hidden(deliver, live_mug):
    deliver(product=PUBLIC | {"fields": ["name"]})
    client = signed_in("operator")
    for audience in ("nobody", "nobody", "public"):
        client.post(SETTINGS, form_values(client.get(SETTINGS), "delivery") | {"product.audience": audience})
    assert delivered(live_mug) == {"name": "Mug"}


def test_a_page_that_was_opened_earlier_saves_nothing(deliver, live_mug):
    deliver(product=PUBLIC)
    client = signed_in("operator")
    stale = form_values(client.get(SETTINGS), "delivery")
    deliver(product=PUBLIC | {"fields": ["name"]})
    with nothing_written():
        refused = client.post(SETTINGS, stale)
    assert "Nothing was saved" in refused.text
    assert form_values(refused, "delivery")["product.fields"] == ["name"]
    assert delivered(live_mug) == {"name": "Mug"}


def test_the_migration_lists_only_what_visitors_got(
    deliver, editor, operator, post, supplier, page, live_mug
):
    bank, price = f"{{{{fact:{supplier['id']}.bank}}}}", f"{{{{fact:{live_mug['id']}.price}}}}"
    editor.create("page", body=bank)
    editor.publish(editor.create("page", title=bank, body=price))
    listing = {
        "page": PUBLIC | {"fields": ["body"]},
        "post": {"fields": ["body"]},
        "product": {"fields": ["name"]},
    }
    ok(operator.patch(SHOP, delivery=listing, hide_facts=["supplier.contact", "product.price"]))
    stored = Site.objects.get().delivery
    Site.objects.update(
        delivery={name: {key: stored[name][key] for key in ("public", "fields")} for name in stored}
    )

    for _ in range(2):
        import_module("cms.delivery.migrations.0002_list_raw_and_facts").list_raw_and_facts(apps, None)
        assert ok(operator.get(SHOP))["delivery"] == {
            "page": {"public": True, "fields": ["body"]},
            "post": {"public": False, "fields": ["body"], "raw": ["body"]},
            "product": {"public": False, "fields": ["name"]},
            "supplier": {"facts": ["contact"]},
        }
    assert delivered(page) == {"body": "Ask Ann."}


def test_a_field_that_becomes_internal_is_no_longer_delivered(deliver, editor, page, supplier):
    def make_internal(name):
        definition = ok(editor.get(f"{SHOP}/types/supplier"))
        fields = [
            each | {"internal": True} if each["name"] == name else each for each in definition["fields"]
        ]
        return editor.put(f"{SHOP}/types/supplier", **{**definition, "fields": fields})

    deliver(page=PUBLIC, supplier=PUBLIC)
    ok(make_internal("bank"))
    assert delivered(supplier) == {"contact": "Ann"}
    assert problem(make_internal("contact"), 409, "entry_in_use")["facts"] == ["supplier.contact"]
    deliver(page=PUBLIC, supplier=PUBLIC | {"fields": ["bank"], "facts": ["contact"]})
    ok(make_internal("contact"))
    assert (delivered(supplier), delivered(page)["body"]) == ({"bank": "DE89"}, "Ask Ann.")
