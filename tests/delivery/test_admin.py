from cms.delivery.models import DeliveryToken
from tests.admin_client import form_values, queries_for, signed_in
from tests.api_client import Caller, nothing_written, ok

SETTINGS = "/admin/sites/shop/delivery/"


def deliver(client, **product):
    sent = form_values(client.get(SETTINGS), "delivery")
    return client.post(SETTINGS, sent | {f"product.{key}": value for key, value in product.items()})


def test_only_the_ticked_types_and_fields_are_delivered(operator, mug):
    operator.publish(mug)
    client = signed_in("operator")
    deliver(client, audience="public", fields=["name"])
    assert [each["data"] for each in Caller().list("/delivery/shop/product")] == [{"name": "Mug"}]
    assert list(ok(operator.get("/sites/shop"))["delivery"]) == ["product"]

    with nothing_written():
        deliver(client)
    deliver(client, audience="nobody")
    assert ok(operator.get("/sites/shop"))["delivery"] == {}


def test_a_token_is_shown_once_and_works_until_it_is_revoked(operator):
    client, tokens = signed_in("operator"), f"{SETTINGS}tokens/"
    deliver(client, audience="token")
    queries = queries_for(client, tokens)
    token = client.post(tokens, {"name": "Storefront"}).context["token"]
    assert token not in client.get(tokens).text
    assert queries_for(client, tokens) == queries
    assert Caller().get("/delivery/shop/product").status_code != 200
    ok(Caller(token).get("/delivery/shop/product"))

    client.post(f"{tokens}{DeliveryToken.objects.get().id}/revoke/")
    assert Caller(token).get("/delivery/shop/product").status_code == 401


def test_pictures_frames_and_caching_are_set_as_people_type_them(operator):
    client, page = signed_in("operator"), f"{SETTINGS}presentation/"
    opened = form_values(client.get(page), "presentation")
    ok(operator.patch("/sites/shop", cache_seconds=60))
    typed = {"crops": "card: 600 \u00d7 400\r\n\r\nhero 1600x600", "frame_hosts": "B.example, a.example"}
    assert client.post(page, opened | typed).status_code == 302
    site = ok(operator.get("/sites/shop"))
    assert site["crops"] == {"card": "600x400", "hero": "1600x600"}
    assert (site["frame_hosts"], site["cache_seconds"]) == (["a.example", "b.example"], 60)
    for crops, why in [("card", "not a name and a size"), ("a 1x1\na 2x2", "twice"), ("a 0x1", "from 1 to")]:
        with nothing_written():
            assert why in client.post(page, opened | {"crops": crops}).text


def test_a_type_that_is_delivered_without_its_paths_says_so(operator):
    fields = [{"name": "slug", "kind": "slug"}, {"name": "parent", "kind": "reference", "to": ["guide"]}]
    ok(
        operator.post(
            "/sites/shop/types", name="guide", path="/{slug}", tree={"parent": "parent"}, fields=fields
        ),
        201,
    )
    client = signed_in("operator")
    for delivered, is_said in ((["slug"], True), (["slug", "parent"], False)):
        ok(operator.patch("/sites/shop", delivery={"guide": {"public": True, "fields": delivered}}))
        assert ("until you also deliver Parent." in client.get(SETTINGS).text) is is_said
        assert (
            "No `guide` has a path" in Caller().get("/delivery/shop/-/page", path="/care").text
        ) is is_said
