from cms.transfer.actions import import_content
from tests.api_client import ok, refusal
from tests.conftest import SETUP

SITE = "/sites/learn"
LESSONS = f"{SITE}/types/lesson/entries"
UNTRANSLATED = {"data.title.fr__isnull": "true"}


def test_a_french_only_translator_fills_in_what_is_missing_and_is_undone(corpus, operator, make_agent):
    import_content(SETUP, "learn", corpus / "contentful/the-example-app.json")
    ok(operator.patch(SITE, locales=["en-US", "de-DE", "fr"]))
    grant = {"operations": ["read", "update"], "locales": ["fr"]}
    translator = make_agent(name="translator", lesson=grant, scope={"sites": ["learn"]})

    lessons = translator.list(LESSONS, **UNTRANSLATED)
    assert len(lessons) == 9
    for lesson in lessons:
        path = f"{SITE}/entries/{lesson['id']}"
        ok(translator.patch(path, base_version=lesson["version"], data={"title": {"fr": "Une leçon"}}))
    assert translator.list(LESSONS, **UNTRANSLATED) == []
    english = translator.patch(path, base_version="latest", data={"title": {"en-US": "A lesson"}})
    assert refusal(english) == {"part": "locales", "refused": ["en-US"], "allowed": ["fr"]}

    undo = ok(operator.post("/credentials/translator/undo", since="2h"))["change_set"]
    ok(operator.post(f"{SITE}/change-sets/{undo['id']}/publish", digest=undo["digest"]))
    assert [each["data"] for each in operator.list(LESSONS)] == [each["data"] for each in lessons]
