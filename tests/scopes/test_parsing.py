"""Saving the grant members that narrow entries and views."""

from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from agents.credentials.models import Credential
from cms.core.ids import new_id
from cms.permissions.explain import explain_scope
from tests.admin_client import form_values, signed_in
from tests.api_client import faults, ok
from tests.change_sets import at, carry_out, propose, redefine

READ, WRITE = {"operations": ["read"]}, {"operations": ["read", "update"]}


def save(operator, **types):
    return operator.post("/credentials", name="bot", scope={"sites": ["shop"], "types": types})


def command(*arguments):
    output = StringIO()
    call_command("credential", *arguments, stdout=output, stderr=StringIO())
    return output.getvalue()


def test_the_members_are_shown_as_written_and_said_in_words(operator, mug):
    ids = [mug["id"]]
    types = {
        "product": WRITE | {"entries": ids, "read_entries": ids, "read_where": {"price__lt": 100}},
        "page": READ | {"read_view": "live"},
    }
    made = ok(save(operator, **types), 201)
    assert made["scope"]["types"] == types
    assert made["in_words"][1:] == [
        "It may read and update entries of `product`.",
        f"Of `product` it sees only the entry `{mug['id']}`.",
        "It sees only entries of `product` where `price` is under 100.",
        f"Of `product` it may write only the entry `{mug['id']}`.",
        "It may read entries of `page`.",
        "Of `page` it sees only what is live: no drafts and no history.",
    ]


@pytest.mark.parametrize(
    ("grant", "path", "said"),
    [
        (READ | {"where": {"sku": "MUG"}}, ".where", "use `read_where`"),
        (READ | {"entries": ["MUG"]}, ".entries", "use `read_entries`"),
        (WRITE | {"read_view": "live"}, ".read_view", "Take away `update`"),
        (READ | {"read_view": "public"}, ".read_view", "`live`"),
        (WRITE | {"entries": ["MUG"], "read_entries": []}, ".entries", "Add it to `read_entries`"),
        (READ | {"read_entries": [new_id()]}, ".read_entries", "has no entry"),
        (READ | {"read_entries": ["PAGE"]}, ".read_entries", "has no entry"),
        (WRITE | {"entries": ["a mug"]}, ".entries", "has no entry with the id `a mug`"),
        (READ | {"read_where": {"prise": 1}}, ".read_where.prise", "Did you mean `price`?"),
        (READ | {"read_where": {"category.name": "a"}}, ".read_where.category.name", "only top-level"),
        (READ | {"read_where": {"cost": 1}, "read_fields": ["name"]}, ".read_where.cost", "is hidden"),
    ],
)
def test_a_grant_that_could_not_work_is_refused_with_the_reason(operator, mug, grant, path, said):
    ids = {"MUG": mug["id"], "PAGE": operator.create("page")["id"]}
    named = {key: [ids.get(each, each) for each in grant[key]] for key in grant if key.endswith("entries")}
    assert said in faults(save(operator, product=grant | named))[f"scope.types.product{path}"]
    assert not Credential.objects.exists()


def test_entries_need_a_named_type(operator, mug):
    refused = faults(save(operator, **{"*": READ | {"read_entries": [mug["id"]]}}))
    assert "needs one type" in refused["scope.types.*"]


def test_a_deleted_entry_can_be_named(operator, mug):
    ok(operator.delete(mug))
    ok(save(operator, product={"operations": ["read", "delete"], "entries": [mug["id"]]}), 201)


def test_read_where_follows_a_rename_and_counts_in_a_revisions_impact(operator, make_agent):
    bot = make_agent(name="bot", product=READ | {"read_where": {"cost__lt": 5}})
    rename = redefine(
        operator, "product", lambda fields: fields["cost"].update(name="outlay", renamed_from="cost")
    )
    carry_out(operator, rename)
    assert ok(bot.get("/me"))["scope"]["types"]["product"]["read_where"] == {"outlay__lt": 5}
    drop = redefine(operator, "product", lambda fields: fields.pop("outlay"))
    (item,) = operator.list(at(propose(operator, drop)), "/diff")
    assert [(each["name"], each["names_field"]) for each in item["impact"]["credentials"]] == [("bot", True)]


def test_a_stored_where_with_no_write_still_works_and_can_be_edited(operator, make_agent, mug):
    bot = make_agent(product=WRITE | {"where": {"sku": "JUG"}})
    bot.credential.scope["types"]["product"]["operations"] = ["read"]
    bot.credential.save()
    address = f"/credentials/{bot.credential.id}"
    ok(bot.get(mug))
    shown = ok(operator.get(address))
    assert "`where` on `product` does nothing" in shown["in_words"][-1]

    scope = shown["scope"]
    scope["types"]["page"] = READ
    assert ok(operator.patch(address, scope=scope))["scope"] == scope
    client, page = signed_in("operator"), f"/admin{address}/edit/"
    assert client.post(page, form_values(client.get(page), "credential")).status_code == 302
    assert ok(operator.get(address))["scope"] == scope

    scope["types"]["product"]["where"] = {"sku": "CUP"}
    assert "`read_where`" in faults(operator.patch(address, scope=scope))["scope.types.product.where"]


def test_flags_spell_the_members(operator, mug):
    jug = operator.create("product", name="Jug")
    command(
        *("create", "bot", "--site=shop", "--allow=product:read,update", "--allow=page:read"),
        f"--entries=product:{mug['id']}",
        f"--read-entries=product:{mug['id']}, {jug['id']}",
        "--read-where=product:price__lt=100",
        "--read-view=page:live",
    )
    assert ok(operator.get("/credentials/bot"))["scope"]["types"] == {
        "product": WRITE
        | {"entries": [mug["id"]], "read_entries": [mug["id"], jug["id"]], "read_where": {"price__lt": 100}},
        "page": READ | {"read_view": "live"},
    }
    assert "Of `page` it sees only what is live" in command("explain", "bot")


def test_update_changes_what_its_flags_name_and_lifts_no_limit(operator, make_agent):
    limit, cap = {"read_where": {"price__lt": 100}}, {"open_change_sets": {"limit": 3}}
    make_agent(name="bot", product=READ | limit, page=READ, credential={"caps": cap})
    flags = ("--allow=product:read,update", "--read-view=page:live", "--cap=calls_per_period=5/1h")
    assert "Of `page` it sees only what is live" in command("update", "bot", *flags)
    changed = ok(operator.get("/credentials/bot"))
    assert changed["scope"]["types"] == {"product": WRITE | limit, "page": READ | {"read_view": "live"}}
    assert changed["caps"] == cap | {"calls_per_period": {"limit": 5, "period": "1h"}}


@pytest.mark.parametrize(
    ("flag", "said"),
    [
        ("--entries=product", "TYPE:IDS"),
        ("--read-entries=page:1", "Nothing is granted on `page`"),
        ("--read-view=live", "TYPE:live"),
        ("--read-where=sku=MUG", "--read-where"),
        ("--where=product:sku=MUG", "use `read_where`"),
    ],
)
def test_a_flag_that_cannot_be_read_makes_no_credential(shop, flag, said):
    with pytest.raises(CommandError, match=said):
        command("create", "bot", "--site=shop", "--allow=product:read", flag)
    assert not Credential.objects.exists()


def test_types_with_the_same_plain_grant_share_a_sentence():
    read = {"operations": ["read"]}
    types = {"page": read, "product": read | {"read_view": "live"}, "asset": read, "*": read}
    assert explain_scope({"sites": ["shop"], "types": types})[1:] == [
        "It may read entries of `page` and `asset`.",
        "It may read entries of `product`.",
        "Of `product` it sees only what is live: no drafts and no history.",
        "It may read entries of every other type.",
    ]
