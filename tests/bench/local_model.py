"""A real model fills in summaries for 20 Jekyll posts, from the admin, and then tries the tool loop on one.

    REMIT_CORPUS=… LOCAL_MODEL_URL=http://127.0.0.1:8080/v1 uv run pytest -s tests/bench/local_model.py

Serve the model first, as `docs/guides/local-model.md` says. The posts are the 20 shortest, so that one core will do.
It fails unless every post gets a summary, and none is live before a person publishes them. The rest is printed.
"""

import os
import re
import shutil
import time

import pytest
from django.contrib.auth.models import User
from django.urls import reverse

from agents.gateway.diagnosis import diagnose_model
from agents.gateway.models import ModelRequest
from agents.gateway.queries import totals
from agents.tasks.models import Task
from cms.definitions.actions import define_types
from cms.definitions.queries import definition_document
from cms.schema.site_schema import get_site
from tests.agents.tasks.asking import runs_of
from tests.api_client import SHOP, ok
from tests.conftest import SETUP
from tests.transfer.import_shortcuts import run as run_import

POSTS = 20
INSTRUCTION = "Write the summary: one short sentence that says what this post announces."


@pytest.fixture
def local_model(settings):
    values = {
        "REMIT_LLM_MODEL": "openai:local",
        "REMIT_LLM_BASE_URL": os.environ["LOCAL_MODEL_URL"],
        "REMIT_LLM_API_KEY": "",
        "REMIT_LLM_PRICE": "0,0",
        "REMIT_LLM_MAX_TOKENS": 150,
        "REMIT_LLM_TIMEOUT": 600,
        "REMIT_PARALLEL_RUNS": 1,
    }
    for name, value in values.items():
        setattr(settings, name, value)
    return {name: str(value) for name, value in values.items()}


@pytest.fixture
def posts(shop, corpus, tmp_path):
    for path in sorted((corpus / "markdown/jekyll").iterdir(), key=lambda each: each.stat().st_size)[:POSTS]:
        shutil.copy(path, tmp_path)
    run_import(tmp_path, publish=True, type="news")
    site = get_site(SETUP, "shop")
    news = definition_document(SETUP, site.types["news"])
    summary = {"name": "summary", "kind": "text"}
    define_types(SETUP, site, [{**news, "fields": [*news["fields"], summary]}])


def ask(client, **form):
    """Fills in "Ask an agent" on the list, sees the cost, presses Start, and waits for the task's end."""
    page, form = reverse("admin:ask-about-list", args=["shop", "news"]), {"credential": "writer"} | form
    shown = client.post(page, form | {"do": "estimate"}).text
    estimated = re.search(r'name="estimated" value="(\w+)"', shown)
    assert estimated, shown
    started = time.monotonic()
    assert client.post(page, form | {"do": "start", "estimated": estimated[1]}).status_code == 302
    while (task := Task.objects.latest("id")).is_active:
        time.sleep(1)
    print(f"\n{task.status} after {time.monotonic() - started:.0f} s")
    return task


def summaries(person, view):
    found = person.list(SHOP, "/types/news/entries", view=view)
    return {each["data"]["title"]: each["data"].get("summary") for each in found}


def test_a_local_model_fills_in_summaries(local_model, posts, make_agent, operator, client, start_worker):
    grant = {
        "operations": ["read", "update"],
        "fields": ["summary"],
        "read_fields": ["title", "body", "summary"],
    }
    make_agent(name="writer", news=grant)
    client.force_login(User.objects.get(username="operator"))
    start_worker(env=local_model)

    task = ask(client, instruction=INSTRUCTION, fill="summary")
    runs = runs_of(operator, {"id": task.id})
    print(
        totals(ModelRequest.objects.all()), [each["ending"] for each in runs if each["status"] != "finished"]
    )
    assert not any(summaries(operator, "live").values())
    review = f"{SHOP}/change-sets/{task.change_set_id}"
    digest = ok(operator.get(review))["digest"]
    ok(operator.post(review, "/publish", digest=digest))
    filled = summaries(operator, "live")
    for title, summary in filled.items():
        print(f"{title}: {summary}")

    task = ask(client, instruction=INSTRUCTION, entry=runs[0]["entry"])
    print("The tool loop:", runs_of(operator, {"id": task.id}))
    for result in diagnose_model(SETUP):
        print(result)
    assert sum(map(bool, filled.values())) == POSTS
