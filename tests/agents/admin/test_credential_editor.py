import pytest

from agents.credentials.actions import update_credential
from agents.credentials.models import Credential
from cms.sites.actions import create_site
from tests.admin_client import form_values, signed_in
from tests.api_client import Caller, nothing_written, ok, refusal

NEW = "/admin/credentials/new/"


@pytest.fixture
def client(operator):
    return signed_in("operator")


def edit_page(agent):
    return f"/admin/credentials/{agent.credential.id}/edit/"


def opened(client, address):
    return form_values(client.get(address), "credential")


def from_preset(client, preset, **more):
    sent = opened(client, NEW) | {"name": "bot", "preset": preset, "do": "preset"} | more
    return form_values(client.post(NEW, sent), "credential")


def create(client, values):
    return Caller(client.post(NEW, values).context["token"])


@pytest.mark.parametrize(
    ("preset", "types"),
    [
        ("reader", {"*": {"operations": ["read"], "read_view": "live"}}),
        ("price_updater", {"product": {"operations": ["read", "update"], "fields": ["price"]}}),
        ("translator", {"product": {"operations": ["read", "update"], "locales": ["de"]}}),
        (
            "drafter",
            {
                "asset": {"operations": ["read"]},
                "category": {"operations": ["read", "create", "update"]},
                "page": {"operations": ["read", "create", "update"]},
                "product": {"operations": ["read"]},
            },
        ),
    ],
)
def test_a_preset_grants_its_job_with_caps_and_an_expiry(client, preset, types):
    me = ok(create(client, from_preset(client, preset)).get("/me"))
    assert me["scope"] == {"sites": ["shop"], "definitions": False, "types": types}
    assert me["expires_at"] is not None
    assert Credential.objects.get().caps["calls_per_period"] == {"limit": 1000, "period": "1h"}


def test_a_preset_that_finds_nothing_says_what_it_needs(client, operator):
    create_site(operator.actor, {"slug": "wiki"})
    sent = opened(client, NEW) | {"sites": ["wiki"], "preset": "translator", "do": "preset"}
    assert "needs a site with a second locale" in client.post(NEW, sent).text


def test_a_preview_saves_nothing(client):
    with nothing_written():
        response = client.post(NEW, opened(client, NEW) | {"name": "bot", "do": "preview"})
    assert "It may read entries of every type." in response.context["sentences"]


def test_unticking_a_type_takes_it_out_of_every_type(client):
    reader = create(client, from_preset(client, "reader") | {"types.page.operations": []})
    assert refusal(reader.get("/sites/shop/types/page/entries"))["part"] == "type"
    ok(reader.get("/sites/shop/types/product/entries"))


def test_saving_an_untouched_form_changes_nothing(client, editor, make_agent):
    where = {
        "category": editor.create("category", name="Sale")["id"],
        "price__lt": 99.5,
        "sku__in": ["A,1", 'B "2"'],
        "description.de__isnull": True,
    }
    agent = make_agent(
        product={
            "operations": ["read", "update"],
            "fields": [],
            "read_fields": ["sku", "price", "category", "description"],
            "where": where,
        },
        page={"operations": ["read", "update"], "locales": ["de"]},
        category={"operations": []},
        faq="read,create",
        **{"*": "read"},
        scope={"tools": ["get_entry", "update_entry"]},
        credential={
            "caps": {
                "bytes_per_period": {"limit": 1234567, "period": "36h"},
                "open_change_sets": {"limit": 0},
            },
            "tripwire": {"denials": 3, "period": "90s"},
            "expires_at": "2099-01-02T03:04:05Z",
        },
    )
    before = Credential.objects.values().get()
    assert client.post(edit_page(agent), opened(client, edit_page(agent))).status_code == 302
    assert Credential.objects.values().get() == before


def test_a_scope_change_is_said_in_words_and_saved_only_once_confirmed(client, price_bot, mug):
    sent = opened(client, edit_page(price_bot)) | {"types.product.fields": ["name"]}
    with nothing_written():
        asked = client.post(edit_page(price_bot), sent)
    assert asked.context["changes"] == {
        "added": ["change the field `name` of `product`"],
        "removed": ["change the field `price` of `product`"],
    }
    client.post(edit_page(price_bot), sent | {"confirm": asked.context["seal"]})
    assert refusal(price_bot.patch(mug, data={"price": 1}))["allowed"] == ["name"]


def test_a_confirmation_does_not_give_back_what_a_colleague_took_away_meanwhile(client, operator, price_bot):
    sent = opened(client, edit_page(price_bot)) | {"auto_publish": "on"}
    seal = client.post(edit_page(price_bot), sent).context["seal"]
    update_credential(operator.actor, "price-bot", {"scope": {"sites": ["shop"]}})
    client.post(edit_page(price_bot), sent | {"confirm": seal})
    saved = operator.get(f"/credentials/{price_bot.credential.id}").json()
    assert (saved["auto_publish"], saved["scope"]["types"]) == (True, {})


@pytest.mark.parametrize(
    ("changed", "reason"),
    [
        ({"narrow": ["fields", "read_fields"], "read_fields": ["name"]}, "without reading it"),
        ({"narrow": ["where"]}, "Give a condition"),
        ({"narrow": ["where"], "where.path": "price", "where.text": "cheap"}, "cheap"),
        (
            {
                "narrow": ["where"],
                "where.path": ["sku"] * 2,
                "where.lookup": ["exact"] * 2,
                "where.text": ["a", "b"],
            },
            "twice",
        ),
    ],
)
def test_a_scope_that_could_not_work_is_refused_at_its_row_and_kept(client, changed, reason):
    sent = from_preset(client, "price_updater") | {
        f"types.product.{key}": each for key, each in changed.items()
    }
    with nothing_written():
        response = client.post(NEW, sent)
    errors = {row["name"]: row["errors"] for row in response.context["grid"]["rows"] if row["errors"]}
    assert list(errors) == ["product"]
    assert reason in errors["product"][0]
    assert form_values(response, "credential")["types.product.narrow"] == changed["narrow"]


def test_a_second_site_does_not_quietly_lift_the_limits_on_fields(client, operator):
    create_site(operator.actor, {"slug": "wiki"})
    sent = from_preset(client, "price_updater") | {"sites": ["shop", "wiki"], "preset": "", "do": "preset"}
    with nothing_written():
        response = client.post(NEW, form_values(client.post(NEW, sent), "credential"))
    assert "needs a scope of one site" in response.text


@pytest.mark.parametrize(
    ("field", "typed"), [("name", "price-bot"), ("name", "<b>"), ("calls_per_period", "1.5")]
)
def test_a_bad_setting_stands_beside_its_field(client, price_bot, field, typed):
    response = client.post(NEW, from_preset(client, "reader") | {field: typed})
    assert list(response.context["form"].errors) == [field]
    assert form_values(response, "credential")[field] == [typed]


def test_the_tripwire_and_auto_publish_are_saved(client, operator):
    create(
        client,
        from_preset(client, "reader") | {"tripwire": 5, "tripwire_period": "15m", "auto_publish": "on"},
    )
    stored = Credential.objects.get()
    assert (stored.tripwire, stored.auto_publisher.username) == ({"denials": 5, "period": "15m"}, "operator")
