"""No publish leaves a gap, or a cut value, where a live text cites a fact."""

import pytest

from tests.admin_client import signed_in
from tests.api_client import SHOP, nothing_written, ok, problem
from tests.change_sets import carry_out, propose, update


@pytest.fixture
def plan(editor):
    editor.define(
        "plan",
        {"name": "fee", "kind": "text"},
        {"name": "terms", "kind": "text", "localized": True},
        entity=True,
    )
    return editor.publish(editor.create("plan", fee="5 euros", terms={"en": "Monthly", "de": "Monatlich"}))


@pytest.fixture
def page(editor, plan):
    return editor.publish(editor.create("page", body=f"Fee is {{{{fact:{plan['id']}.fee}}}} by card."))


def refused(editor, entry):
    with nothing_written():
        response = editor.post(entry, "/publish", version=entry["version"], override="I am sure.")
    (finding,) = problem(response, 409, "checks_failed")["findings"]
    assert finding["check"] == "cited_fact"
    return finding["message"]


@pytest.mark.parametrize(("fee", "said"), [(None, "empty"), (" ", "empty"), ("x" * 501, "over 500")])
def test_a_cited_fact_is_not_cleared_or_made_too_long(editor, plan, page, fee, said):
    message = refused(editor, editor.update(plan, fee=fee))
    assert said in message
    assert page["id"] in message
    editor.publish(editor.update(plan, fee="x" * 500))


@pytest.mark.parametrize("fee", [None, "x" * 501])
def test_no_text_starts_to_cite_such_a_fact(editor, plan, fee):
    editor.publish(editor.update(plan, fee=fee))
    assert "`plan.fee`" in refused(editor, editor.create("page", body=f"{{{{fact:{plan['id']}.fee}}}}"))


def test_the_fact_and_its_citation_may_go_together(editor, plan, page):
    kept = propose(editor, update(plan, fee=None), update(page, title="Fees"))
    assert [each["check"] for each in kept["findings"]] == ["cited_fact"]
    carry_out(editor, update(plan, fee=None), update(page, body="It is free."))


def test_only_the_locales_that_show_it_count(editor, plan):
    editor.publish(
        editor.create("product", name="Mug", description={"de": f"{{{{fact:{plan['id']}.terms}}}}"})
    )
    editor.publish(editor.update(plan, terms={"en": None}))
    refused(editor, editor.update(plan, terms=None))


def test_an_agent_is_told_only_of_texts_that_it_may_read(make_agent, plan, page):
    for grants, is_named in (({}, False), ({"page": "read"}, True)):
        agent = make_agent(plan="read,update", **grants)
        proposed = propose(agent, update(ok(agent.get(plan)), fee=None))
        assert proposed["checks"] == "failed"
        assert (page["id"] in str(proposed)) is is_named


def test_a_narrow_publisher_is_not_told_of_a_fact_that_is_hidden_from_them(editor, plan, make_person):
    editor.publish(editor.update(plan, fee=None))
    page = editor.create("page", body=f"{{{{fact:{plan['id']}.fee}}}}")
    narrow = make_person("pages", name="nia", page="read,update,publish", rights=["override"])
    (finding,) = problem(narrow.post(page, "/publish", version=1), 409, "checks_failed")["findings"]
    assert (finding["check"], finding["entry"]) == ("withheld", None)
    shown = signed_in("nia").get(f"/admin/sites/shop/publish/?entry={page['id']}").text
    assert ("may not read stands in the way" in shown, "plan.fee" in shown, "would be empty" in shown) == (
        True,
        False,
        False,
    )


@pytest.mark.parametrize(
    ("locale", "text", "shown"),
    [
        ("en", "It is FACT.", "It is 12.50."),
        ("de", "Er kostet FACT €.", "Er kostet 12,50 €."),
        ("de", "[Für FACT €](/kasse/FACT) oder (FACT)", "[Für 12,50 €](/kasse/12.50) oder (12,50)"),
        ("de", "https://pay.example/FACT für FACT", "https://pay.example/12.50 für 12,50"),
        ("de", '<data value="FACT">FACT</data>', '<data value="12.50">12,50</data>'),
        ("de", '<p style="top: FACTpx">FACT</p> 1 <a FACT', '<p style="top: 12.50px">12,50</p> 1 <a 12,50'),
        (
            "de",
            "[Kasse](</kasse/FACT>) www.pay.example/FACT",
            "[Kasse](</kasse/12.50>) www.pay.example/12.50",
        ),
        ("de", "FACT/FACT\n\n[kasse]: /kasse/FACT", "12,50/12,50\n\n[kasse]: /kasse/12.50"),
        ("de", '[pay sum="FACT"]FACT', '[pay sum="12.50"]12,50'),
        pytest.param(
            "de",
            f'FACT <script type="application/ld+json">{" " * 600}{{"price": FACT}}</script> FACT',
            f'12,50 <script type="application/ld+json">{" " * 600}{{"price": 12.50}}</script> 12,50',
            id="a long script",
        ),
        ("de", "<STYLE>\na > b {top: FACTpx}</Style>FACT", "<STYLE>\na > b {top: 12.50px}</Style>12,50"),
        ("de", "`<script>` FACT `</script>` <style> FACT", "`<script>` 12,50 `</script>` <style> 12,50"),
    ],
)
def test_a_decimal_has_the_mark_of_the_texts_locale_except_in_an_address(editor, mug, locale, text, shown):
    cited = text.replace("FACT", f"{{{{fact:{mug['id']}.price}}}}")
    citing = editor.create("product", name="Jug", description={locale: cited})
    resolved = ok(editor.get(f"{SHOP}/entries/{citing['id']}/resolved"))
    assert resolved["data"]["description"] == {locale: shown}
