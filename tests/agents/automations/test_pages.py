from agents.automations.models import Automation
from agents.credentials.models import Credential
from agents.tasks.models import Task
from cms.jobs.runner import run_due_jobs
from tests.admin_client import form_values, signed_in
from tests.agents.automations.test_automations import add, turn
from tests.agents.tasks.asking import GERMAN, ask, entry_in, products, set_of, translates
from tests.api_client import SHOP, ok
from tests.model_stub import fails

ADMIN = "/admin/sites/shop"
ASKED = {"credential": "writer", "instruction": "Translate.", "fill": "description.de"}


def start(client, path, **typed):
    estimate = client.post(path, typed | {"do": "estimate"}).context["estimate"]
    assert not Task.objects.filter(status="queued").exists()
    return estimate, client.post(path, typed | {"do": "start", "estimated": estimate["fingerprint"]})


def test_a_filter_is_counted_and_priced_before_anything_starts(model, shop, editor, writer):
    model.script, client = [translates], signed_in("editor")
    products(shop, 3)
    path = f"{ADMIN}/content/product/ask/?data.price__gte=11&sort=-updated_at"
    estimate, started = start(client, path, **ASKED)
    assert (estimate["count"], estimate["most_dollars"] > 0) == (2, True)
    assert "data-busy" in client.get(started.url).text
    run_due_jobs()
    page = client.get(started.url)
    assert "2 of 2 runs done" in page.text
    assert "data-busy" not in page.text
    assert "Auf Deutsch" in client.get(f"{started.url}runs/{page.context['page'].results[0]['id']}/").text

    products(shop, 2)
    again = client.post(path, ASKED | {"do": "start", "estimated": estimate["fingerprint"]})
    assert (again.context["estimate"]["count"], Task.objects.count()) == (3, 1)


def test_ticked_rows_can_be_cancelled_and_retried(model, shop, editor, writer):
    model.script, client = [fails(400)], signed_in("editor")
    ids = products(shop, 3)[:2]
    page = start(client, f"{ADMIN}/content/product/ask/", entry=ids, **ASKED)[1].url
    client.post(f"{page}cancel/")
    assert "Cancelled by editor" in client.get(page).text
    client.post(f"{page}retry/")
    run_due_jobs()
    assert "Retry the failed" in client.get(page).text
    assert [entry_in(each)["id"] for each in model.requests] == ids


def test_content_health_suggests_the_fields_that_it_found_wanting(model, shop, editor, writer):
    products(shop, 2)
    products(shop, 1, description={"en": "Blue", "de": "Blau"})
    client, path = signed_in("editor"), f"{ADMIN}/health/ask/?problem=missing_translation"
    assert client.get(path).context["form"].initial["fill"] == ["description.de"]
    assert start(client, path, **ASKED)[0]["count"] == 2


def test_a_proposal_waits_beside_the_form_until_it_is_decided(model, shop, editor, writer):
    model.script, client = [translates], signed_in("editor")
    (mug,) = products(shop, 1)
    for choice, german in (("discard", None), ("accept", "Auf Deutsch: Text 0")):
        start(client, f"{ADMIN}/entries/{mug}/ask/", **ASKED)
        assert "is working" in client.get(f"{ADMIN}/entries/{mug}/agents/").text
        run_due_jobs()
        (shown,) = client.get(f"{ADMIN}/entries/{mug}/agents/").context["proposals"]
        assert [each.after for each in shown["parts"]] == ["Auf Deutsch: Text 0"]
        decide = f"{ADMIN}/tasks/{shown['task'].id}/proposals/{shown['run'].id}/"
        assert client.post(decide, {"do": choice}).status_code == 302
        assert ok(editor.get(f"{SHOP}/entries/{mug}"))["data"]["description"].get("de") == german
        assert client.post(decide, {"do": "accept", "again": 1}).status_code == 409


def test_a_button_is_offered_on_an_entry_and_on_a_list(model, shop, operator, editor, writer):
    model.script = [translates]
    ok(add(operator, trigger={"button": "Into German"}, filter={"price__gte": 11}), 201)
    client, ids = signed_in("editor"), products(shop, 3)
    assert "Into German" in client.get(f"{ADMIN}/entries/{ids[1]}/agents/").text
    assert start(client, f"{ADMIN}/content/product/ask/", button="german")[0]["count"] == 2
    run_due_jobs()
    assert f"{ADMIN}/entries/{ids[1]}/ask/" in client.get(f"{ADMIN}/entries/{ids[1]}/agents/").text
    assert start(client, f"{ADMIN}/entries/{ids[1]}/ask/", button="german")[0]["most_dollars"] > 0
    assert list(Task.objects.order_by("id").values_list("automation", "submits")) == [
        ("german", True),
        ("german", False),
    ]


def test_an_operator_opens_a_credential_to_a_role(shop, operator, editor, make_agent):
    credential, (mug,) = make_agent(name="writer", product="read,update").credential, products(shop, 1)
    asking = f"{ADMIN}/entries/{mug}/ask/"
    assert "No agent can be asked here" in signed_in("editor").get(asking).text
    client, path = signed_in("operator"), f"/admin/credentials/{credential.id}/edit/"
    client.post(path, form_values(client.get(path), "credential") | {"open_to": "editor"})
    assert Credential.objects.get().open_to == ["editor"]
    assert "No agent can be asked here" not in signed_in("editor").get(asking).text


def test_a_reviewer_picks_the_entries_to_redo(model, shop, editor, writer):
    model.script, ids, client = [translates], products(shop, 3), signed_in("editor")
    change_set = set_of(editor, task := ask(editor, writer, **GERMAN))
    path = f"{ADMIN}/change-sets/{change_set['id']}/"
    page = client.get(path).text
    assert f"tasks/{task['id']}/" in page
    assert f'name="about" value="{ids[1]}"' in page
    client.post(
        path,
        {"do": "request-changes", "comment": "Shorter.", "digest": change_set["digest"], "about": ids[1]},
    )
    run_due_jobs()
    assert [entry_in(each)["id"] for each in model.requests[3:]] == [ids[1]]


def test_a_ready_made_one_is_tried_before_it_is_switched_on(model, shop, operator):
    model.script, client, (mug,) = [translates], signed_in("operator"), products(shop, 1)
    page = client.post(f"{ADMIN}/automations/", {"kind": "translate", "offer": "product/description/de"}).url
    assert list(client.get(page).context["trial_entries"]) == [mug]
    trial = client.post(f"{page}do/", {"do": "try", "entry": mug}).url
    run_due_jobs()
    assert "Accept into draft" in client.get(trial).text
    assert (Task.objects.get().change_set.status, Automation.objects.get().enabled) == ("open", False)
    client.post(f"{page}do/", {"do": "on"})
    assert Automation.objects.get().enabled


def test_the_form_names_a_bad_schedule_and_an_old_tab_undoes_nothing(shop, operator, writer):
    ok(add(operator, filter={"price__in": [1, 2]}), 201)
    client, path = signed_in("operator"), f"{ADMIN}/automations/german/edit/"
    opened = form_values(client.get(path), "automation")
    assert (
        "Bad hour"
        in client.post(path, opened | {"starts": "cron", "cron": "0 25 * * *"})
        .context["form"]
        .errors["cron"][0]
    )
    ok(operator.patch(f"{SHOP}/automations/german", instruction="Newer."))
    assert client.post(path, opened | {"starts": "cron", "cron": "0 6 * * *"}).status_code == 302
    saved = ok(operator.get(f"{SHOP}/automations/german"))
    assert [saved[key] for key in ("trigger", "instruction", "filter", "fields")] == [
        {"cron": "0 6 * * *"},
        "Newer.",
        {"price__in": [1, 2]},
        ["description.de"],
    ]


def test_running_on_many_shows_the_cost_first(model, shop, operator, writer):
    model.script, client, path = [translates], signed_in("operator"), f"{ADMIN}/automations/german/do/"
    ok(add(operator, runs_per_hour=1), 201)
    products(shop, 2)
    turn()
    for run in ("waiting", "all"):
        Task.objects.all().delete()
        shown = client.post(path, {"run": run})
        assert ("The most it can cost" in shown.text, shown.context["estimate"]["count"]) == (True, 2)
        assert "Nothing has started" in client.post(path, {"run": run, "estimated": "old"}).text
        assert not Task.objects.exists()
        client.post(path, {"run": run, "estimated": shown.context["estimate"]["fingerprint"]})
        assert (Task.objects.get().runs.count(), Automation.objects.get().waiting.count()) == (2, 0)
