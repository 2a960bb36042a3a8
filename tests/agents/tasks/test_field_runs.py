import json
from types import SimpleNamespace

import pytest
from pydantic_ai.messages import BinaryContent

from agents.calls.models import Call
from agents.tasks import field_runs
from agents.tasks.confined_run import ConfinedRun
from agents.tasks.planning import FieldToFill
from cms.changesets.models import ChangeOperation
from cms.core.errors import FieldError, Invalid, Problem
from tests.agents.tasks.asking import (
    GERMAN,
    TASKS,
    ask,
    entry_in,
    finish,
    products,
    runs_of,
    set_of,
    start,
    told,
    translates,
)
from tests.api_client import SHOP, faults, nothing_written, ok
from tests.change_sets import release
from tests.model_stub import Reply, both_formats, fails, says, tool_names


@both_formats
def test_each_entry_gets_one_request_without_tools_and_all_arrive_as_one_set(model, shop, editor, writer):
    ids = products(shop, 3)
    model.script = [translates]
    queued = ok(start(editor, writer, **GERMAN), 201)
    assert (queued["status"], queued["total"], queued["change_set"], model.requests) == (
        "queued",
        3,
        None,
        [],
    )

    task = finish(editor, queued)
    assert [task[key] for key in ("status", "total", "finished", "failed", "spend")] == [
        "finished",
        3,
        3,
        0,
        0.0135,
    ]
    assert [tool_names(each) for each in model.requests] == [[], [], []]
    assert [entry_in(each)["id"] for each in model.requests] == ids
    assert "Text 1" not in json.dumps(model.requests[0])
    change_set = set_of(editor, task)
    assert (change_set["status"], change_set["operation_count"], change_set["findings"]) == (
        "submitted",
        3,
        [],
    )
    assert set(ChangeOperation.objects.values_list("run_id", "started_by_name")) == {
        (each["id"], "editor") for each in runs_of(editor, task)
    }
    release(editor, change_set)
    live = ok(editor.get(f"{SHOP}/entries/{ids[2]}", view="live"))
    assert live["data"]["description"] == {"en": "Text 2", "de": "Auf Deutsch: Text 2"}


@pytest.mark.parametrize("wire_format", ["openai"])
def test_the_answer_is_held_to_the_fields_schema(model, shop, editor, writer):
    products(shop, 1)
    model.script = [translates]
    ask(editor, writer, **GERMAN)
    schema = model.requests[0]["response_format"]["json_schema"]["schema"]
    assert (schema["required"], schema["properties"]["description.de"]["type"]) == (
        ["description.de"],
        "string",
    )


def test_a_model_that_hangs_errs_or_answers_nonsense_fails_that_run_alone(
    model, settings, shop, editor, writer
):
    settings.REMIT_LLM_TIMEOUT = 1
    bad = {
        "Mug 0": (says("Sure! Here you go."), "not JSON"),
        "Mug 1": (says({"description.de": 7}), "`description.de`: the value is not of type"),
        "Mug 2": (says({"description.de": "Gut", "price": 0}), "'price' was unexpected"),
        "Mug 3": (says({"description.de": " "}), "left `description.de` empty"),
        "Mug 4": (says({"description.de": "Gut"}, cut_short=True), "cut"),
        "Mug 5": (fails(400, "A secret of the provider's."), "400"),
        "Mug 6": (fails(400), "400"),
    }
    products(shop, 8)
    hangs = [Reply(hangs=True)]

    def answer(body):
        name = entry_in(body)["data"]["name"]
        return hangs.pop() if name == "Mug 6" and hangs else bad[name][0] if name in bad else translates(body)

    model.script = [answer]
    task = ask(editor, writer, **GERMAN)
    assert (task["status"], task["finished"], task["failed"]) == ("finished", 1, 7)
    endings = {each["title"]: each["ending"] for each in runs_of(editor, task)}
    assert {
        name: endings[name]
        for name, (_, cause) in bad.items()
        if name != "Mug 6" and cause not in endings[name]
    } == {}
    assert "secret" not in endings["Mug 5"]

    model.script, model.requests[:] = [translates], []
    retried = finish(editor, ok(editor.post(f"{TASKS}/{task['id']}/retry")))
    assert (retried["finished"], retried["failed"], len(model.requests)) == (8, 0, 7)
    assert retried["change_set"] == task["change_set"]
    assert [set_of(editor, task)[key] for key in ("status", "operation_count")] == ["submitted", 8]


def test_a_translation_that_loses_a_fact_a_link_an_asset_or_markup_fails_its_run(model, shop, editor, writer):
    (other,) = products(shop, 1)
    parts = {
        f"{{{{fact:{other}.price}}}}": ("10", "the fact"),
        "[site](https://example.com/a)": (
            "[site](https://example.com/b)",
            "the link `https://example.com/a`",
        ),
        f"[mug](entry:{other})": ("mug", f"the link `entry:{other}`"),
        "![x](https://example.com/x.png)": ("![x](https://example.com/y.png)", "x.png"),
        "**bold**": ("bold", "the markup `<strong>`"),
        "## Head": ("Head", "the markup `<h2>`"),
    }
    source = "\n\n".join(parts)
    ids = products(shop, len(parts) + 1, description={"en": source})
    model.script = [
        *(says({"description.de": source.replace(part, worse)}) for part, (worse, _) in parts.items()),
        says({"description.de": source.replace("bold", "fett").replace("Head", "Kopf")}),
    ]
    task = ask(editor, writer, entries=ids, fields=["description.de"])
    *failed, kept = runs_of(editor, task)
    for run, (_, named) in zip(failed, parts.values(), strict=True):
        assert (run["status"], named in run["ending"]) == ("failed", True), run["ending"]
    assert (kept["status"], set_of(editor, task)["operation_count"]) == ("finished", 1)


def test_a_run_is_shown_what_its_entry_refers_to_and_the_types_in_may_read(model, shop, editor, writer):
    own, other = (editor.publish(editor.create("category", name=name)) for name in ("Kitchen", "Garden"))
    ids = products(shop, 1, category=own["id"])
    model.script = [translates]
    ask(editor, writer, entries=ids, fields=["description.de"])
    ask(editor, writer, entries=ids, fields=["description.de"], may_read=["category"])
    assert [(own["id"] in told(each), other["id"] in told(each)) for each in model.requests] == [
        (True, False),
        (True, True),
    ]


def test_an_answer_that_changes_nothing_proposes_nothing(model, shop, editor, writer):
    products(shop, 1)
    model.script = [says({"name": "Mug 0"})]
    task = ask(editor, writer, type="product", fields=["name"])
    assert (task["status"], task["finished"], task["change_set"]) == ("finished", 1, None)


def test_bad_input_is_refused_with_its_cause(model, shop, operator, price_bot):
    (mug,) = products(shop, 1)
    for sent, path, cause in [
        (
            {"type": "product", "fields": ["name"]},
            "fields.0",
            "may not change `name` here. It may change: `price`",
        ),
        ({"entries": [mug], "fields": ["prise"]}, "fields.0", "`price`"),
        ({"entries": [mug], "fields": ["price.de"]}, "fields.0", "not localized"),
        ({"entries": [mug], "fields": ["description.fr"]}, "fields.0", "no locale `fr`"),
        ({"entries": [mug], "fields": ["price", "price"]}, "fields.1", "twice"),
        ({"fields": ["price"]}, "fields", "needs `entries`"),
        ({"entries": []}, "entries", "at least one"),
        ({"entries": [mug, "nope"]}, "entries.1", "no entry `nope`"),
        ({"entries": [mug], "type": "product"}, "entries", "not both"),
        ({"filter": {}}, "type", "required"),
        ({"type": "product", "filter": {"price__gt": 99}}, "filter", "matches no entry"),
        ({"type": "product", "filter": {"colour": 1}}, "filter.colour", "`colour`"),
        ({"type": "product", "may_read": ["asset"]}, "may_read.0", "reads no type `asset`"),
        ({"instruction": " "}, "instruction", "Say what to do"),
        ({"credential": "nobody"}, "credential", "`price-bot`"),
    ]:
        with nothing_written():
            found = faults(start(operator, price_bot, **sent))
        assert cause in found.get(path, ""), found
    assert ok(operator.get(TASKS))["results"] == []


def test_the_estimate_counts_the_runs_and_is_no_less_than_what_is_set_aside(model, shop, editor, writer):
    products(shop, 3, description={"en": "Ünï " * 2000})
    body = {"credential": "writer", "instruction": "Do it.", **GERMAN}
    estimate = ok(editor.post(f"{TASKS}/estimate", **body))
    # An answer that does not say what it used costs all that was set aside for it.
    model.script = [says({"description.de": "Gut"}, usage=None)]
    spend = ask(editor, writer, **GERMAN)["spend"]
    assert estimate["count"] == 3
    assert spend <= estimate["most_dollars"] < 1.1 * spend


@pytest.mark.parametrize("wire_format", ["openai"])
def test_a_translation_with_no_original_may_stay_empty(model, shop, editor, writer):
    products(shop, 1, description=None)
    model.script = [says({"name": "Becher", "description.de": ""})]
    task = ask(editor, writer, type="product", fields=["name", "description.de"])
    assert [each["data"] for each in set_of(editor, task)["operations"]] == [{"name": "Becher"}]
    model.script = [says({"description.de": ""})]
    (run,) = runs_of(editor, ask(editor, writer, **GERMAN))
    assert (run["status"], run["ending"]) == ("finished", "There was nothing to translate.")
    assert Call.objects.count() == 1


def test_a_run_that_fills_fields_is_recorded_and_asks_nothing_about_an_entry_that_it_may_not_change(
    model, shop, editor, make_agent
):
    grant = {"operations": ["read", "update"], "where": {"price__lt": 11}}
    bot = make_agent(product=grant, category="read", credential={"open_to": ["editor"]})
    ids = products(shop, 2, category=editor.publish(editor.create("category", name="Kitchen"))["id"])
    model.script = [says({"description.en": "Good", "description.de": "Gut"})]
    task = ask(editor, bot, entries=ids, fields=["description.en", "description.de"])
    (request,), (filled, refused) = model.requests, runs_of(editor, task)
    assert (filled["operation_count"], refused["status"]) == (1, "failed")
    assert "You fill in fields" in json.dumps(request)
    assert ["Kitchen" in told(request), "keys: description.en, description.de" in told(request)] == [True] * 2
    lines = editor.list(f"{TASKS}/{task['id']}/runs/{filled['id']}/transcript")
    assert [(each["step"], each["text"]) for each in lines] == [
        (0, told(request)),
        (1, '{"description.en": "Good", "description.de": "Gut"}'),
    ]
    assert list(Call.objects.values_list("tool", "outcome")) == [("propose_changes", "succeeded")]
    assert set_of(editor, task)["operations"][0]["data"] == {"description": {"en": "Good", "de": "Gut"}}


@pytest.mark.parametrize(
    "taken", [{"tools": ["get_entry"]}, {"types": {"product": {"operations": ["read"]}}}]
)
def test_a_run_that_fills_fields_is_denied_what_its_credential_lost_while_it_waited(
    taken, model, shop, operator, writer, during_run
):
    products(shop, 1)
    model.script, path = [translates], f"/credentials/{writer.credential.id}"
    during_run(1, lambda: ok(operator.patch(path, scope=ok(operator.get(path))["scope"] | taken)))
    (run,) = runs_of(operator, ask(operator, writer, **GERMAN))
    assert (run["status"], run["denied"], run["operation_count"]) == ("failed", True, 0)


def test_an_answer_as_data_leaves_out_only_the_blanks_that_may_stay_empty():
    fields = [FieldToFill(name, SimpleNamespace(name=name), "") for name in "abcd"]
    answer = {"a": None, "b": [], "c": " ", "d": 0}
    assert field_runs._as_data(answer, fields, "abcd") == {"d": 0}
    assert field_runs._as_data(answer, fields, "ac") == {"b": [], "d": 0}
    with pytest.raises(Problem, match="left `a` empty"):
        field_runs._as_data(answer, fields, "bcd")


def test_only_a_translation_lacks_its_original():
    site, entry, field = (
        SimpleNamespace(default_locale="en"),
        SimpleNamespace(data={}),
        SimpleNamespace(id="f"),
    )
    lacking = [
        field_runs._lacks_original(site, entry, FieldToFill("", field, each)) for each in ("", "en", "de")
    ]
    assert lacking == [False, False, True]


def test_a_file_that_is_no_image_is_not_sent_as_a_picture():
    asset = SimpleNamespace(name="asset", by_name={"mime": SimpleNamespace(id="f")})
    assert (
        field_runs._picture(None, SimpleNamespace(content_type=asset, data={"f": "application/pdf"})) is None
    )


def test_the_question_holds_picture_text_and_review_and_a_refused_answer_names_five_causes(
    model, shop, editor, writer, monkeypatch
):
    def refuse(*_):
        raise Invalid([FieldError(f"operations.0.data.f{number}", "Bad.") for number in range(6)])

    products(shop, 1)
    monkeypatch.setattr(field_runs, "_picture", lambda *_: BinaryContent(b"png", media_type="image/png"))
    monkeypatch.setattr(ConfinedRun, "review", "Shorter.")
    monkeypatch.setattr(ConfinedRun, "propose", refuse)
    model.script = [translates]
    (run,) = runs_of(editor, ask(editor, writer, **GERMAN))
    assert run["ending"] == "The model's answer was refused. f0: Bad. f1: Bad. f2: Bad. f3: Bad. f4: Bad."
    assert ("Shorter." in told(model.requests[0]), "image/png" in json.dumps(model.requests)) == (True, True)
