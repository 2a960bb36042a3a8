import json
from contextlib import suppress
from unittest.mock import Mock

import pytest
from django.core.management import CommandError, call_command
from django.db import transaction
from django.utils import timezone
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.undo import actions
from agents.undo.actions import undo_credential
from cms.changesets.models import ChangeSet, ChangeSetReversal
from cms.changesets.proposals.actions import open_change_set
from cms.changesets.publishing import publish_change_set
from cms.changesets.reverts import planning
from cms.core import limits
from cms.core.errors import CredentialRefused, Forbidden, WrongStatus
from cms.core.ids import new_id
from cms.core.models import Event
from cms.definitions.actions import define_types
from cms.entries.actions import write_entries
from cms.entries.models import Entry, Publication
from cms.entries.reading.serializing import serialize_entry
from cms.entries.reading.snapshots import load_snapshots_unchecked
from cms.entries.writes import Create, Delete, Publish, Restore, Update
from cms.schema.site_schema import get_site
from cms.sites.actions import create_site
from tests.api_client import SHOP, faults, nothing_written, ok, problem
from tests.change_sets import carry_out, propose, release, update
from tests.conftest import SETUP, TYPES


@pytest.fixture
def bot(make_agent):
    return make_agent(name="bot", product="read,create,update,delete", note="read,create,update")


def content(site):
    """What each view holds, by entry."""
    ids = list(Entry.objects.values_list("id", flat=True))
    return {
        view: {
            key: serialize_entry(SETUP, site, each)["data"]
            for key, each in load_snapshots_unchecked(site, ids, view).items()
            if not each.deleted
        }
        for view in ("draft", "live")
    }


def undo(operator, since="2h", name="bot"):
    return ok(operator.post(f"/credentials/{name}/undo", since=since))


def publish(person, change_set, site=SHOP):
    ok(person.post(f"{site}/change-sets/{change_set['id']}/publish", digest=change_set["digest"]))


def test_after_undo_everything_is_as_before_but_for_the_editors_work(shop, bot, editor, operator):
    products = [Create("product", {"name": f"P{n}", "price": n}, target="both") for n in range(220)]
    ids = [each.entry for each in write_entries(SETUP, shop, products)]
    expected = content(shop)

    # Half goes live through a change set, and half stays in drafts.
    rewrite = {"name": "Spam", "price": 999, "description": {"de": "Spam"}}
    operations = [{"op": "update", "entry": each, "base_version": 1, "data": rewrite} for each in ids[:100]]
    operations += [{"op": "create", "type": "product", "data": {"name": "New"}}] * 10
    operations += [{"op": "delete", "entry": each} for each in ids[200:210]]
    publish(editor, ok(bot.post(f"{SHOP}/change-sets", operations=operations, submit=True), 201))
    writes = [Update(each, 1, rewrite) for each in ids[100:200]]
    write_entries(bot.actor, shop, [*writes, *[Create("product", {})] * 10, *map(Delete, ids[210:])])

    for each in (*ids[:5], *ids[100:105]):
        editor.update({"id": each, "version": 2}, tags=["checked"], description={"en": "Fine"})
        expected["draft"][each] |= {"tags": ["checked"], "description": {"en": "Fine"}}
    editor.update({"id": ids[150], "version": 2}, price=7)
    expected["draft"][ids[150]]["price"] = 7

    before = content(shop)
    report = undo(operator)
    assert [(each["entry"], each["field"]) for each in report["kept"]] == [(ids[150], "price")]
    assert content(shop) == before
    publish(editor, report["change_set"])
    assert content(shop) == expected
    assert undo(operator)["change_set"] is None


STEPS = st.lists(
    st.tuples(
        st.sampled_from(["create", "update", "delete", "restore", "publish", "propose"]),
        st.integers(0, 5),
        st.sampled_from(["name", "price", "tags"]),
    ),
    max_size=10,
)


@settings(max_examples=20)
@given(STEPS)
def test_whatever_an_agent_did_alone_is_taken_back(shop, bot, editor, steps):
    """A person only lets its work go live. One entry starts live, one as a draft, and one deleted."""
    with transaction.atomic():
        starts = [
            Create("product", {"name": "P", "price": 1}, target=each) for each in ("both", "draft", "both")
        ]
        ids = [each.entry for each in write_entries(SETUP, shop, starts)]
        write_entries(SETUP, shop, [Delete(ids[2])])
        expected = content(shop)
        for number, (step, which, field) in enumerate(steps):
            entry = ids[which % len(ids)]
            data = {field: {"name": f"N{number}", "price": number + 2, "tags": [str(number)]}[field]}
            try:
                if step == "create":
                    ids.append(write_entries(bot.actor, shop, [Create("product", {"name": "New"})])[0].entry)
                elif step == "propose":
                    operation = {"op": "update", "entry": entry, "base_version": "latest", "data": data}
                    proposed = open_change_set(bot.actor, shop, operations=[operation], submit=True)
                    publish_change_set(editor.actor, shop, proposed.id, digest=proposed.digest)
                elif step == "publish":
                    # Putting up an entry that was a draft before is the person's own decision.
                    if entry != ids[1]:
                        write_entries(editor.actor, shop, [Publish(entry, None)])
                else:
                    write = {
                        "update": Update(entry, None, data),
                        "delete": Delete(entry),
                        "restore": Restore(entry),
                    }
                    write_entries(bot.actor, shop, [write[step]])
            except WrongStatus:
                pass
        prepared = undo_credential(SETUP, "bot", "1h")
        for each in ChangeSet.objects.filter(id__in=prepared.change_sets):
            publish_change_set(editor.actor, shop, each.id, digest=each.digest)
        kept = [each for each in prepared.kept if not each["reason"].startswith("The entry is deleted.")]
        assert (content(shop), kept) == (expected, [])
        transaction.set_rollback(True)


TURNS = st.lists(
    st.tuples(
        st.booleans(),
        st.sampled_from(["update", "update", "propose", "publish", "delete", "restore"]),
        st.sampled_from(["name", "sku"]),
    ),
    min_size=3,
    max_size=9,
)


@settings(max_examples=20)
@given(st.sampled_from(["both", "draft", "agent"]), TURNS)
def test_beside_an_editor_each_value_ends_as_theirs_or_is_listed(shop, bot, editor, start, turns):
    with transaction.atomic():
        maker, target = (bot.actor, "draft") if start == "agent" else (SETUP, start)
        entry = write_entries(maker, shop, [Create("product", {"name": "First"}, target=target)])[0].entry
        theirs = {}
        for number, (by_agent, step, field) in enumerate(turns):
            actor, data = (
                (bot if by_agent else editor).actor,
                {field: f"{'Spam' if by_agent else 'Fine'}{number}"},
            )
            with suppress(WrongStatus):
                if step == "propose":
                    operation = {"op": "update", "entry": entry, "base_version": "latest", "data": data}
                    proposed = open_change_set(actor, shop, operations=[operation], submit=True)
                    publish_change_set(editor.actor, shop, proposed.id, digest=proposed.digest)
                elif step == "publish":
                    write_entries(editor.actor, shop, [Publish(entry, None)])
                else:
                    writes = {
                        "update": Update(entry, None, data),
                        "delete": Delete(entry),
                        "restore": Restore(entry),
                    }
                    write_entries(actor, shop, [writes[step]])
                if not by_agent and step in ("update", "propose"):
                    theirs |= data
        prepared = undo_credential(SETUP, "bot", "1h")
        for each in ChangeSet.objects.filter(id__in=prepared.change_sets):
            publish_change_set(editor.actor, shop, each.id, digest=each.digest)
        after = content(shop)
        if entry in after["draft"]:
            assert theirs.items() <= after["draft"][entry].items()
        elif theirs:
            assert (False, "delete") in [turn[:2] for turn in turns]
        assert "Spam" not in str(after) or prepared.kept
        transaction.set_rollback(True)


def test_undo_pauses_withdraws_and_lists_definitions(bot, mug, operator):
    bot.define("note", {"name": "text", "kind": "text"})
    operations = [{"op": "update", "entry": mug["id"], "base_version": 1, "data": {"price": 1}}]
    waiting = ok(bot.post(f"{SHOP}/change-sets", operations=operations, submit=True), 201)
    report = undo(operator)
    assert (report["change_set"], report["withdrawn"]) == (None, [waiting["id"]])
    assert [(each["type"], each["revision"]) for each in report["kept"]] == [("note", 1)]
    assert ok(operator.get(f"{SHOP}/change-sets/{waiting['id']}"))["status"] == "withdrawn"
    assert problem(bot.get("/me"), 401, "credential_refused")["reason"] == "paused"


def test_earlier_work_and_other_agents_work_stays(bot, make_agent, mug, editor, operator):
    bot.update(mug, price=13)
    since = timezone.now().isoformat()
    bot.update(mug, price=14)
    make_agent(product="read,update").update(mug, name="Cup")
    publish(editor, undo(operator, since)["change_set"])
    assert editor.data(mug) == {"name": "Cup", "sku": "MUG", "price": 13}


def test_an_entry_that_people_took_up_stays_and_does_not_hold_up_the_rest(bot, editor, operator, shop):
    edited, used, idle = (bot.create("product", name=name) for name in ("Edited", "Used", "Idle"))
    editor.update(edited, price=3)
    editor.create("page", featured=[used["id"]])
    report = undo(operator)
    assert {each["entry"] for each in report["kept"]} == {edited["id"], used["id"]}
    publish(editor, report["change_set"])
    assert [ok(editor.get(each))["deleted"] for each in (edited, used, idle)] == [False, False, True]


def kept_fields(report):
    return [each["field"] for each in report["kept"]]


@pytest.mark.parametrize("then_deleted", [False, True])
def test_an_editors_work_on_the_agents_own_entry_comes_back(bot, editor, operator, then_deleted):
    jug = editor.publish(editor.update(bot.create("product", name="Jug"), price=3))
    editor.publish(bot.update(jug, price=999, name="Spam"))
    if then_deleted:
        ok(release(editor, propose(bot, {"op": "delete", "entry": jug["id"]})))
    publish(editor, undo(operator)["change_set"])
    assert not ok(editor.get(jug))["deleted"]
    assert editor.data(jug) == editor.data(jug, view="live") == {"name": "Jug", "price": 3}


def test_an_entry_that_it_restored_stays_once_an_editor_has_worked_on_it(bot, live_mug, editor, operator):
    ok(editor.delete(live_mug))
    ok(release(editor, propose(bot, {"op": "restore", "entry": live_mug["id"]})))
    editor.update(bot.update(ok(bot.get(live_mug)), price=999), name="Cup")
    report = undo(operator)
    publish(editor, report["change_set"])
    now = ok(editor.get(live_mug))
    assert (now["deleted"], now["data"]) == (False, {"name": "Cup", "sku": "MUG", "price": 12.5})
    assert (bool(now["live_version"]), kept_fields(report)) == (True, ["name"])


def test_an_entry_that_it_put_live_stays_once_an_editor_has_published_more(bot, mug, editor, operator):
    ok(release(editor, propose(bot, {"op": "publish", "entry": mug["id"]})))
    editor.publish(editor.update(mug, name="Cup"))
    report = undo(operator)
    assert (report["change_set"], kept_fields(report)) == (None, ["name"])


@pytest.mark.parametrize("then_deleted", [False, True])
def test_fields_that_cannot_go_back_do_not_hold_up_the_entrys_others(bot, editor, operator, then_deleted):
    old = editor.publish(editor.create("category", name="Old"))
    mug = editor.publish(editor.create("product", name="Mug", sku="MUG", price=5, category=old["id"]))
    editor.publish(bot.update(mug, sku="X", category=None, price=999))
    if then_deleted:
        ok(release(editor, propose(bot, {"op": "delete", "entry": mug["id"]})))
    editor.publish(editor.create("product", name="Other", sku="MUG"))
    carry_out(editor, {"op": "delete", "entry": old["id"]})
    report = undo(operator)
    assert set(kept_fields(report)) == {"sku", "category"}
    publish(editor, report["change_set"])
    assert editor.data(mug) == editor.data(mug, view="live") == {"name": "Mug", "sku": "X", "price": 5}


def test_a_required_field_that_live_would_lose_does_not_block_the_undo(bot, editor, operator):
    unnamed = editor.create("product", price=5)
    editor.publish(bot.update(unnamed, name="Named", price=999))
    report = undo(operator)
    publish(editor, report["change_set"])
    assert kept_fields(report) == ["name"]
    assert (editor.data(unnamed), editor.data(unnamed, view="live")) == (
        {"price": 5},
        {"name": "Named", "price": 5},
    )


def test_its_change_to_an_entry_that_someone_then_deleted_is_listed(bot, mug, editor, operator):
    ok(editor.delete(bot.update(mug, price=999)))
    report = undo(operator)
    assert (report["change_set"], kept_fields(report)) == (None, ["price"])


def test_a_revoked_credential_is_undone_in_every_site_that_it_once_had(make_agent, editor, operator):
    other = define_types(SETUP, create_site(SETUP, {"slug": "other"}), TYPES)
    agent = make_agent(name="bot", product="read,create", scope={"sites": ["*"]})
    for slug in ("shop", "other"):
        ok(agent.post(f"/sites/{slug}/types/product/entries", data={}), 201)
    ok(operator.patch("/credentials/bot", scope={}))
    ok(operator.post("/credentials/bot/revoke"))
    for each in undo(operator)["change_sets"]:
        publish(editor, each, f"/sites/{each['site']}")
    assert Entry.objects.filter(deleted=True).count() == 2
    assert content(other)["draft"] == {}


def test_undo_has_no_operation_limit(shop, bot, editor, operator, monkeypatch):
    monkeypatch.setattr(limits, "OPERATIONS_PER_CHANGE_SET", 2)
    write_entries(bot.actor, shop, [Create("product", {})] * 5)
    publish(editor, undo(operator)["change_set"])
    assert content(shop)["draft"] == {}


def test_a_write_that_was_admitted_before_the_undo_does_not_land_after_it(shop, bot, mug, operator):
    admitted = bot.actor
    undo(operator)
    with nothing_written(), pytest.raises(CredentialRefused, match="became paused"):
        write_entries(admitted, shop, [Update(mug["id"], 1, {"price": 1})])


def test_a_refused_undo_and_a_dry_run_leave_the_agent_working(bot, mug, editor, operator):
    bot.update(mug, price=1)
    route = "/credentials/bot/undo"
    with nothing_written():
        problem(editor.post(route, since="2h"), 403, "forbidden")
        problem(bot.post(route, since="2h"), 403, "agent_scope_denied")
        assert "neither a period" in faults(operator.post(route, since="yesterday"))["since"]
        assert "future" in faults(operator.post(route, since="2999-01-01T00:00:00Z"))["since"]
        assert faults(operator.post(route)) == {"since": "This is required."}
        simulated = ok(operator.send("POST", route, body={"since": "2h"}, query={"dry_run": "true"}))
    assert simulated["change_set"]["operation_count"] == 1
    ok(bot.get("/me"))


def test_the_command_line_undoes(bot, mug, editor, capsys):
    bot.update(mug, price=1, name="Spam")
    editor.update(mug, name="Cup")
    with pytest.raises(CommandError, match="Did you mean `bot`"):
        call_command("credential", "undo", "bo", "--since", "2h")
    call_command("credential", "undo", "bot", "--since", "2h", "--dry-run")
    assert f"product {mug['id']} name: Someone has changed this since." in capsys.readouterr().out
    ok(bot.get("/me"))
    call_command("credential", "undo", "bot", "--since", "2h", "--json")
    publish(editor, json.loads(capsys.readouterr().out)["change_set"])
    assert editor.data(mug) == {"name": "Cup", "sku": "MUG", "price": 12.5}


def test_undo_strikes_only_this_agents_sets_since_the_start_and_only_in_each_site(
    bot, make_agent, editor, operator, live_mug
):
    def price_by(agent, price):
        return ok(release(editor, propose(agent, update(ok(editor.get(live_mug)), price=price))))["id"]

    price_by(bot, 1)
    since = timezone.now()
    own, other = price_by(bot, 2), make_agent(product="read,update")
    price_by(other, 3)
    waiting = propose(other, update(ok(editor.get(live_mug)), price=4))
    reversal = ChangeSetReversal(undoes=bot.credential.id, since=since)
    (strike,) = planning._new_strikes(get_site(SETUP, "shop"), reversal).values()
    assert (strike.versions, strike.publications) == ([3], [Publication.objects.get(after=3).id, own])
    assert planning._new_strikes(create_site(SETUP, {"slug": "other"}), reversal) == {}

    ok(operator.patch("/credentials/bot", scope={"sites": ["*"]}))
    withdrawn = ChangeSet.objects.get(id=own)
    withdrawn.id, withdrawn.status, withdrawn.published_at = new_id(), "open", None
    withdrawn.save(force_insert=True)
    report = undo(operator, since.isoformat())
    assert (report["withdrawn"], report["since"]) == ([withdrawn.id], since.isoformat()[:-6] + "Z")
    assert ChangeSet.objects.get(id=waiting["id"]).status == "submitted"
    assert [(each["site"], each["id"]) for each in report["change_sets"]] == [
        ("shop", report["change_set"]["id"])
    ]
    assert [(each["site"], each["field"]) for each in report["kept"]] == [("shop", "price")]
    event = Event.objects.get(name=actions.UNDONE)
    assert (event.credential_id, event.details) == (
        bot.credential.id,
        {"since": report["since"], "change_sets": [report["change_set"]["id"]]},
    )
    with pytest.raises(Forbidden):
        actions.undo_document(editor.actor, actions.UndoResult(""))


def test_the_sites_it_may_have_changed_are_those_of_its_scope_versions_revisions_and_sets(
    make_agent, operator
):
    slugs = ["defined", "idle", "proposed", "scoped", "written"]
    for slug in slugs:
        define_types(SETUP, create_site(SETUP, {"slug": slug}), [{"name": "note", "fields": []}])
    agent = make_agent(name="bot", scope={"sites": ["*"]}, **{"*": "read,create"})
    for actor, (written, defined, proposed) in (
        (SETUP, ["idle"] * 3),
        (agent.actor, ["written", "defined", "proposed"]),
    ):
        write_entries(actor, get_site(SETUP, written), [Create("note", {})])
        define_types(actor, get_site(SETUP, defined), [{"name": "memo", "fields": []}])
        open_change_set(
            actor, get_site(SETUP, proposed), operations=[{"op": "create", "type": "note", "data": {}}]
        )
    agent.credential.scope = {"sites": ["scoped"], "types": {}}
    found = actions._sites_it_may_have_changed(SETUP, agent.credential, agent.credential.created_at)
    assert sorted(found) == ["defined", "proposed", "scoped", "written"]


def test_prepare_undo_takes_each_sites_turn_in_one_transaction_after_the_pause(
    bot, mug, editor, monkeypatch, clock
):
    bot.update(mug, price=1)
    clock.advance(seconds=1)
    editor.update(bot.update(ok(bot.get(mug)), price=2), name="Cup")
    seen = Mock()
    for name in ("expect_heavy_work", "lock_site", "harmless_to_repeat"):
        seen.attach_mock(Mock(wraps=getattr(actions, name)), name)
        monkeypatch.setattr(actions, name, getattr(seen, name))
    monkeypatch.setattr(planning, "lock_entries", seen.lock_entries)
    monkeypatch.setattr(actions, "record_events", Mock(side_effect=RuntimeError))
    deed = actions.undo_deed(SETUP, "bot", clock.now.isoformat())
    deed.first()
    problem(bot.get("/me"), 401, "credential_refused")
    with pytest.raises(RuntimeError):
        undo_credential(SETUP, "bot", clock.now.isoformat())
    assert not ChangeSet.objects.exists()
    assert (seen.expect_heavy_work.call_args.args[0](), seen.harmless_to_repeat.called) == (1, True)
    assert (seen.lock_site.call_args.kwargs, seen.lock_entries.call_args.args[1]) == (
        {"in_turn": True},
        [mug["id"]],
    )


def test_its_live_value_goes_from_its_own_entry_whose_draft_someone_has_deleted(shop, bot, editor, operator):
    jug = editor.publish(bot.update(editor.publish(bot.create("product", name="Jug", price=3)), price=999))
    editor.publish(editor.update(jug, cost=2))
    write_entries(editor.actor, shop, [Delete(jug["id"], target="draft")])
    report = undo(operator)
    publish(editor, report["change_set"])
    assert content(shop) == {"draft": {}, "live": {jug["id"]: {"name": "Jug", "price": 3, "cost": 2}}}
    assert kept_fields(report) == ["cost", "price"]
