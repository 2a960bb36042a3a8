from datetime import UTC, datetime, timedelta
from io import BytesIO

import pytest
from django.utils import timezone
from PIL import Image

from agents.automations.firing import take_turn
from agents.automations.models import Automation
from agents.automations.ready_made import READY_MADE, add_ready_made
from agents.automations.triggers import next_time
from agents.credentials.actions import pause_credential
from agents.tasks.entry_proposals import accept_into_draft
from agents.tasks.models import Task
from cms.changesets.reverts.actions import revert_change_set
from cms.core.errors import EntryInUse
from cms.core.models import Event, Restoration
from cms.definitions.actions import define_types
from cms.entries.actions import write_entries
from cms.entries.writes import Create, Publish, Update
from cms.jobs.runner import run_due_jobs
from cms.media.actions import NewAsset, upload_assets
from cms.notifications.collecting import collect_notifications
from cms.project.backups.resuming import list_held
from cms.schema.facts import fact_token
from cms.sites.actions import update_site
from cms.webhooks.models import Delivery
from tests.admin_client import signed_in
from tests.agents.tasks.asking import GERMAN, TASKS, ask, entry_in, finish, products, set_of, translates
from tests.api_client import SHOP, faults, nothing_written, ok
from tests.change_sets import release
from tests.conftest import SETUP
from tests.model_stub import fails, says

AUTOMATIONS = f"{SHOP}/automations"
PUBLISHED = {"event": "entry.published"}


def add(operator, name="german", trigger=PUBLISHED, **members):
    document = {"name": name, "trigger": trigger, "credential": "writer", "instruction": "Translate."}
    return operator.post(AUTOMATIONS, **document | GERMAN | members)


def turn(**later):
    """A minute on, each automation takes its turn, and the tasks that this starts are run."""
    before = list(Task.objects.values_list("id", flat=True))
    for each in Automation.objects.order_by("name"):
        take_turn("shop", each.id, timezone.now() + timedelta(**later or {"minutes": 1}))
    run_due_jobs()
    return list(Task.objects.exclude(id__in=before).order_by("id"))


def publish(person, task):
    return release(person, set_of(person, {"change_set": task.change_set_id}))


def test_many_events_make_one_task_once_they_have_settled(model, shop, operator, writer):
    model.script = [translates]
    products(shop, 1)
    ok(add(operator), 201)
    ids = [*products(shop, 2), *products(shop, 1)]
    assert turn(seconds=1) == []
    (task,) = turn()
    assert sorted(task.runs.values_list("entry_id", flat=True)) == ids
    assert (task.status, task.automation, task.change_set.status) == ("finished", "german", "submitted")
    assert turn() == []


def test_its_own_work_and_taking_that_back_start_nothing(model, shop, operator, writer):
    model.script = [translates]
    ok(add(operator), 201)
    (mug,) = products(shop, 1)
    (task,) = turn()
    publish(operator, task)
    assert turn() == []
    release(operator, set_of(operator, {"change_set": revert_change_set(SETUP, shop, task.change_set_id).id}))
    assert turn() == []

    write_entries(SETUP, shop, [Update(mug, None, {"description": {"en": "New"}}, target="both")])
    (task,) = turn()
    accept_into_draft(SETUP, shop, task.id, task.runs.get().id)
    write_entries(SETUP, shop, [Publish(mug, None)])
    assert turn() == []


def test_automations_that_trigger_each_other_stop_after_three(model, shop, operator, writer):
    model.script = [lambda body: says({"description.de": f"Fassung {len(model.requests)}"})]
    for name in "abcde":
        ok(add(operator, name), 201)
    products(shop, 1)
    chains = []
    while tasks := turn():
        chains.append([[*each.chain, each.automation] for each in tasks])
        publish(operator, tasks[0])
        assert len(chains) < 6
    assert [(each[0], len(each)) for each in chains] == [(["a"], 5), (["a", "b"], 4), (["a", "b", "c"], 3)]


def test_a_flood_waits_for_an_operator(model, shop, operator, writer):
    model.script = [translates]
    ok(add(operator, runs_per_hour=3), 201)
    products(shop, 2)
    assert len(turn()) == 1
    products(shop, 2)
    assert (turn(), turn(), len(model.requests)) == ([], [], 2)
    assert ok(operator.get(f"{AUTOMATIONS}/german"))["waiting"] == 2
    assert Event.objects.filter(name="automation.held").count() == 1
    assert ok(operator.post(f"{AUTOMATIONS}/german/run", waiting=True), 201)["total"] == 2
    run_due_jobs()
    products(shop, 4)
    assert turn() == []
    assert ok(operator.delete(f"{AUTOMATIONS}/german/waiting"))["waiting"] == 0


def test_it_pauses_itself_after_three_failures_in_a_row(model, shop, operator, writer):
    ok(add(operator), 201)
    for reply in (fails(400), fails(400), translates, fails(400), fails(400), fails(400)):
        assert ok(operator.get(f"{AUTOMATIONS}/german"))["enabled"]
        model.script = [reply]
        products(shop, 1)
        turn()
    paused = ok(operator.get(f"{AUTOMATIONS}/german"))
    assert (paused["enabled"], paused["paused_itself"]) == (False, True)
    assert "No run finished" in paused["failure"]
    collect_notifications()
    assert "kept failing, and paused itself" in signed_in("operator").get("/admin/notifications/").text
    products(shop, 1)
    assert ok(operator.patch(f"{AUTOMATIONS}/german", enabled=True))["failure"] is None
    assert turn() == []


def test_what_cannot_start_is_kept_and_tried_again(model, shop, operator, writer, settings):
    model.script, name = [translates], settings.REMIT_LLM_MODEL
    ok(add(operator), 201)
    products(shop, 1)
    settings.REMIT_LLM_MODEL = ""
    assert (turn(), turn(), Automation.objects.get().failures) == ([], [], 1)
    settings.REMIT_LLM_MODEL = name
    assert [each.status for each in turn(minutes=7)] == ["finished"]


def test_a_paused_credential_is_no_failure(model, shop, operator, writer):
    ok(add(operator), 201)
    products(shop, 1)
    pause_credential(SETUP, "writer")
    assert (turn(), Automation.objects.get().failures) == ([], 0)


def test_cron_keeps_the_sites_clock_and_proposes_nothing_twice(model, shop, operator, writer):
    model.script = [translates]
    products(shop, 2)
    ok(operator.patch(SHOP, timezone="Asia/Tokyo"))
    assert "T21:00:00" in ok(add(operator, trigger={"cron": "0 6 * * *"}), 201)["next_at"]
    assert turn(seconds=0) == []
    assert [each.runs.count() for each in turn(days=3)] == [2]
    products(shop, 1)
    assert turn(days=3) == []
    assert [each.runs.count() for each in turn(days=4, minutes=1)] == [1]


def test_an_hour_that_the_clocks_repeat_or_skip_comes_once():
    def after(*instant):
        return next_time("30 2 * * *", "Europe/Berlin", datetime(*instant, tzinfo=UTC)).strftime("%d %H:%M")

    assert [after(2026, 10, 24, 12), after(2026, 10, 25, 1, 5)] == ["25 00:30", "26 01:30"]
    assert after(2026, 3, 28, 12) == "29 01:00"


def test_a_finished_task_starts_another_but_not_itself(model, shop, operator, writer):
    model.script = [says("Done.")]
    ok(add(operator, trigger={"event": "task.finished"}, type=None, fields=[]), 201)
    finish(operator, ok(operator.post(TASKS, credential="writer", instruction="Look."), 201))
    assert ([each.automation for each in turn()], turn()) == (["german"], [])


def test_a_button_serves_the_roles_that_its_credential_is_open_to(model, shop, operator, editor, writer):
    first, _ = products(shop, 2)
    ok(add(operator, trigger={"button": "Translate"}), 201)
    ok(add(operator, "other"), 201)
    task = ok(editor.post(f"{AUTOMATIONS}/german/run", entries=[first]), 201)
    assert (task["total"], task["started_by"]["kind"]) == (1, "person")
    with nothing_written():
        assert editor.post(f"{AUTOMATIONS}/other/run").status_code == 404
        assert editor.post(f"{AUTOMATIONS}/german/run", waiting=True).status_code == 403
    ok(operator.patch(f"/credentials/{writer.credential.id}", open_to=[]))
    assert editor.post(f"{AUTOMATIONS}/german/run", entries=[first]).status_code == 404


@pytest.mark.parametrize("members", [{"filter": {"cost__gt": 5}}, {"may_read": ["category"]}])
def test_a_button_does_not_name_what_is_hidden_from_whoever_presses_it(
    operator, make_agent, make_person, members
):
    person = make_person(product={"operations": ["read", "update"], "read_fields": ["description"]})
    role = person.actor.role_in("shop").name
    make_agent(name="writer", credential={"open_to": [role]}, product="read,update", category="read")
    absent = person.post(f"{AUTOMATIONS}/german/run")
    ok(add(operator, trigger={"button": "Translate"}, **members), 201)
    assert ok(person.post(f"{AUTOMATIONS}/german/run"), 404) == absent.json()


@pytest.mark.parametrize(
    ("members", "path"),
    [
        ({"trigger": {"cron": "0 6 * *"}}, "trigger.cron"),
        ({"trigger": {"cron": "0 25 * * *"}}, "trigger.cron"),
        ({"trigger": {"cron": "0 0 31 2 *"}}, "trigger.cron"),
        ({"trigger": {"event": "entry.publish"}}, "trigger.event"),
        ({"trigger": {"cron": "0 6 * * 1", "button": "Go"}}, "trigger"),
        ({"trigger": {"event": "asset.uploaded"}}, "type"),
        ({"fields": ["price"]}, "fields.0"),
        ({"fields": ["price"], "type": None}, "fields.0"),
        ({"filter": {"colour": "red"}}, "filter.colour"),
        ({"name": "a/b"}, "name"),
    ],
)
def test_bad_input_is_refused_on_saving(shop, operator, make_agent, members, path):
    make_agent(name="writer", product={"operations": ["read", "update"], "fields": ["description"]})
    with nothing_written():
        assert list(faults(add(operator, **members))) == [path]


def ready_made(shop, operator, kind, type_name):
    offer = next(each for each in READY_MADE[kind].offers(shop) if each.content_type.name == type_name)
    automation = add_ready_made(SETUP, shop, kind, offer.key)
    assert not automation.enabled
    ok(operator.patch(f"{AUTOMATIONS}/{automation.name}", enabled=True))
    return automation


def test_ready_made_translation_does_only_what_is_missing_or_stale(model, shop, operator):
    model.script = [translates]
    grant = ready_made(shop, operator, "translate", "product").credential.scope["types"]
    assert (list(grant), grant["product"]["locales"]) == (["product"], ["de"])
    (missing,) = products(shop, 1)
    stale, _ = products(shop, 2, description={"en": "Blue", "de": "Blau"})
    products(shop, 1, description=None)
    write_entries(SETUP, shop, [Update(stale, None, {"description": {"en": "Red"}}, target="both")])
    (task,) = turn()
    assert [entry_in(each)["id"] for each in model.requests] == [missing, stale]
    assert "price" not in entry_in(model.requests[0])["data"]
    publish(operator, task)


def test_ready_made_translation_keeps_a_fact_that_it_cannot_read(model, shop, operator):
    model.script = [translates]
    (cited,) = products(shop, 1)
    ready_made(shop, operator, "translate", "product")
    products(shop, 1, description={"en": f"Only {fact_token(cited, 'price')}"})
    assert [list(each.runs.values_list("status", "ending")) for each in turn()] == [[("finished", "")]]


def test_ready_made_alt_text_describes_an_uploaded_picture(model, shop, operator):
    model.script = [says({"alt": "A red square."})]
    ready_made(shop, operator, "alt-text", "asset")
    Image.new("RGB", (8, 8), "red").save(picture := BytesIO(), "PNG")
    files = [NewAsset("a.png", picture, {}), NewAsset("b.txt", BytesIO(b"Words"), {})]
    upload_assets(SETUP, shop, [*files, NewAsset("c.png", BytesIO(picture.getvalue()), {"alt": "Mine"})])
    (task,) = turn()
    assert list(task.runs.values_list("status", "operation_count")) == [("finished", 1)]
    assert "base64" in str(model.requests[0])


def test_ready_made_summaries_fill_only_an_empty_field(model, shop, operator):
    model.script = [says({"summary": "In short."})]
    fields = [{"name": name, "kind": "text"} for name in ("title", "author", "summary")]
    shop = define_types(SETUP, shop, [{"name": "story", "fields": fields}])
    ready_made(shop, operator, "summaries", "story")
    empty, _ = write_entries(
        SETUP, shop, [Create("story", {"title": "A", "summary": each}) for each in (None, "B")]
    )
    (task,) = turn(days=1)
    assert list(task.runs.values_list("entry_id", "operation_count")) == [(empty.entry, 1)]


def test_an_entry_keeps_the_translations_that_are_up_to_date(model, shop, operator, writer):
    model.script = [translates]
    ids = [*products(shop, 1), *products(shop, 1, description={"en": "Blue", "de": "Blau"})]
    task = ask(operator, writer, entries=ids, fields=["name", "description.de"], only_missing=True)
    assert (task["finished"], task["proposed"], len(model.requests)) == (2, 1, 1)


def test_a_webhook_gets_uploads_and_new_drafts_only_if_it_asks(shop, operator):
    for name, events in (("usual", None), ("named", ["entry.created", "asset.uploaded"])):
        ok(operator.post(f"{SHOP}/webhooks", name=name, url="https://receiver.invalid/", events=events), 201)
    (asset,) = upload_assets(SETUP, shop, [NewAsset("b.txt", BytesIO(b"Words"), {})])
    write_entries(SETUP, shop, [Update(asset.entry, None, {"title": "No new file"})])
    assert sorted(Delivery.objects.values_list("webhook__name", "event__name")) == [
        ("named", "asset.uploaded"),
        ("named", "entry.created"),
    ]
    assert len(operator.list(f"{SHOP}/entries/{asset.entry}/history")) == 2


def test_it_follows_a_renamed_locale_and_holds_a_dropped_one(shop, operator, writer):
    ok(add(operator, filter={"description.de__isnull": True}), 201)
    shop = update_site(SETUP, shop, {"rename_locales": {"de": "de-CH"}})
    found = ok(operator.get(f"{AUTOMATIONS}/german"))
    assert (found["fields"], found["filter"]) == (["description.de-CH"], {"description.de-CH__isnull": True})
    with pytest.raises(EntryInUse, match="german"):
        update_site(SETUP, shop, {"drop_locales": ["de-CH"]})


def test_a_restore_holds_it(model, shop, operator, writer):
    from agents.automations.jobs import run_automations

    model.script = [translates]
    products(shop, 1)
    ok(add(operator, trigger={"cron": "0 6 * * *"}), 201)
    Automation.objects.update(checked_until=timezone.now() - timedelta(days=2))
    Restoration.objects.create(backup_at=timezone.now(), held=True, is_copy=False)
    run_automations.enqueue()
    run_due_jobs()
    assert (Task.objects.count(), Automation.objects.get().failures) == (0, 0)
    assert [each["name"] for each in list_held(SETUP)["automations"]] == ["german"]
    Restoration.objects.update(held=False)
    run_due_jobs()
    assert Task.objects.count() == 1
