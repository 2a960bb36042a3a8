"""Tasks and automations, when the fields, the site or the model that they were made for change."""

import pytest

from agents.automations.models import Automation
from agents.automations.ready_made import add_ready_made
from agents.credentials.actions import revoke_credential
from agents.runner.models import Line
from agents.tasks.models import Task, TaskRun
from cms.erasure.removal import remove_site
from cms.sites.actions import update_site
from tests.agents.automations.test_automations import AUTOMATIONS, add
from tests.agents.tasks.asking import GERMAN, TASKS, ask, finish, products, start, translates
from tests.api_client import ok
from tests.change_sets import carry_out, redefine
from tests.conftest import SETUP
from tests.model_stub import fails, says


def rename(operator, type_name, **names):
    def change(fields):
        for old, new in names.items():
            fields[old] |= {"name": new, "renamed_from": old}

    operation = redefine(operator, type_name, change)
    definition = operation["definition"]
    if title := definition.get("title_field"):
        definition["title_field"] = names.get(title, title)
    carry_out(operator, operation)


def test_a_task_follows_a_renamed_field_and_locale(model, shop, operator, writer):
    products(shop, 1)
    model.script = [fails(400)]
    task = ask(operator, writer, **GERMAN)
    rename(operator, "product", description="blurb")
    update_site(SETUP, shop, {"rename_locales": {"de": "de-CH"}})
    model.script = [says({"blurb.de-CH": "Grüezi"})]
    done = finish(operator, ok(operator.post(f"{TASKS}/{task['id']}/retry")))
    assert (done["fields"], done["proposed"]) == (["blurb.de-CH"], 1)


def test_an_automation_follows_only_its_own_types_renamed_fields(shop, operator, writer):
    filters = {"price__gte": 1, "data.description.de__isnull": True}
    ok(add(operator, filter=filters), 201)
    ok(add(operator, "names", type="category", fields=["name"]), 201)
    rename(operator, "product", description="blurb", price="amount", name="label")
    found = ok(operator.get(f"{AUTOMATIONS}/german"))
    assert found["fields"] == ["blurb.de"]
    assert found["filter"] == {"amount__gte": 1, "data.blurb.de__isnull": True}
    assert ok(operator.get(f"{AUTOMATIONS}/names"))["fields"] == ["name"]


def test_an_automations_filter_follows_a_field_behind_a_reference(shop, operator, writer):
    ok(add(operator, filter={"category.name__ne": "Sale", "name__isnull": False}), 201)
    rename(operator, "category", name="label")
    found = ok(operator.get(f"{AUTOMATIONS}/german"))
    assert found["filter"] == {"category.label__ne": "Sale", "name__isnull": False}


def test_a_rename_does_not_silently_take_a_type_from_an_automation(shop, operator, writer):
    ok(add(operator, type=None, fields=["name"]), 201)
    with pytest.raises(AssertionError, match="Limit it to one type"):
        rename(operator, "product", name="label")
    assert Automation.objects.get().task["fields"] == ["name"]


def test_a_removed_site_takes_its_tasks_along(model, shop, operator, writer):
    products(shop, 2)
    model.script = [translates]
    ok(add(operator), 201)
    ask(operator, writer, **GERMAN)
    ok(start(operator, writer, **GERMAN), 201)
    revoke_credential(SETUP, writer.credential.id)
    remove_site(SETUP, shop, "shop")
    assert [each.objects.count() for each in (Task, TaskRun, Automation, Line)] == [0, 0, 0, 0]


def test_a_cap_with_an_unpriced_model_names_both_ways_on(model, settings, shop, operator):
    products(shop, 3)
    automation = add_ready_made(SETUP, shop, "translate", "product/description/de")
    settings.REMIT_LLM_MODEL, settings.REMIT_LLM_PRICE = "openai:local", ""
    model.script = [translates]
    refused = operator.post(f"{TASKS}/estimate", **automation.task_request).json()["detail"]
    assert "`0,0` for a local model, or remove the spend cap" in refused
    task = finish(operator, ok(operator.post(f"{AUTOMATIONS}/{automation.name}/run"), 201))
    assert (task["ending"], task["failed"], model.requests) == (refused, 0, [])
    settings.REMIT_LLM_PRICE = "0,0"
    assert finish(operator, ok(operator.post(f"{TASKS}/{task['id']}/retry")))["proposed"] == 3


def test_an_automations_translation_filter_follows_a_renamed_locale(shop, operator, writer):
    ok(add(operator, filter={"translation": "de:missing"}), 201)
    update_site(SETUP, shop, {"rename_locales": {"de": "de-CH"}})
    assert Automation.objects.get().task["filter"] == {"translation": "de-CH:missing"}


@pytest.mark.parametrize(("url", "is_capped"), [("", True), ("http://127.0.0.1:8080/v1", False)])
def test_a_providers_unpriced_model_is_still_capped(url, is_capped, settings, shop):
    settings.REMIT_LLM_MODEL, settings.REMIT_LLM_PRICE = "openai:unheard-of", ""
    settings.REMIT_LLM_BASE_URL, settings.REMIT_LLM_API_KEY = url, "dummy"
    automation = add_ready_made(SETUP, shop, "translate", "product/description/de")
    assert bool(automation.credential.caps) == is_capped
