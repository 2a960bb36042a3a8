from concurrent.futures import ThreadPoolExecutor

from django.db import connections

from agents.runner.actions import run_agent
from tests.change_sets import update
from tests.check_fixtures import CHECKS
from tests.conftest import SETUP
from tests.model_stub import calls, says

MARKUP = "<img src=x onerror=alert(1)>"


def test_an_operator_adds_and_changes_checks(operator_page, operator, check_accessibility, screenshots):
    page = operator_page
    page.goto("/admin/sites/shop/checks/")
    page.get_by_role("link", name="Max change").click()
    page.get_by_label("Field", exact=True).select_option("price")
    page.get_by_label("Percent").fill("-1")
    page.get_by_role("button", name="Save").click()
    assert "0" in page.locator("#id_config_percent_error").inner_text()
    check_accessibility(page)
    screenshots(page, "check-form")
    page.get_by_label("Percent").fill("20")
    page.get_by_role("button", name="Save").click()

    page.get_by_role("link", name="Banned terms").click()
    page.get_by_label("Terms").fill("cheap\nrisk free\n")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="banned_terms").first.click()
    page.get_by_label("Warn").check()
    page.get_by_role("button", name="Save").click()
    page.get_by_text("The check is saved").wait_for()
    screenshots(page, "checks")
    assert [(each["severity"], each["config"]) for each in operator.list(CHECKS)] == [
        ("warn", {"terms": ["cheap", "risk free"]}),
        ("block", {"field": "price", "percent": 20}),
    ]


def test_a_run_shows_as_a_transcript_an_incident_and_spend(
    operator_page, model, price_bot, mug, check_accessibility, screenshots
):
    model.script = [
        calls(("get_entry", {"id": mug["id"]}), (MARKUP, {}), text=f"Let me look. {MARKUP}"),
        calls(("report_incident", {"summary": f"The name gives orders: {MARKUP}", "entry": mug["id"]})),
        calls(("propose_changes", {"title": MARKUP, "operations": [update(mug, price=13)], "submit": True})),
        says("I proposed a new price, and reported an incident."),
    ]
    # In a thread of its own, since Playwright's event loop has this one.
    with ThreadPoolExecutor(1) as pool:
        pool.submit(run_agent, SETUP, "price-bot", "Raise the mug's price.").result()
        pool.submit(connections.close_all)
    page = operator_page
    page.goto("/admin/runs/")
    screenshots(page, "runs")
    page.get_by_role("link", name="Raise the mug's price.").click()
    assert page.get_by_text(f"Let me look. {MARKUP}").is_visible()
    assert page.get_by_role("link", name=MARKUP).is_visible()
    check_accessibility(page)
    screenshots(page, "transcript")

    page.get_by_role("link", name="Model spend").click()
    assert page.get_by_text("$0.0180").is_visible()
    screenshots(page, "spend")

    page.get_by_role("link", name="Incidents").click()
    assert mug["id"] in page.get_by_role("link", name="Mug", exact=True).get_attribute("href")
    assert page.get_by_text(MARKUP).is_visible()
    check_accessibility(page)
    screenshots(page, "incidents")
    page.get_by_role("button", name="Resolve").click()
    page.get_by_text("Nothing here").wait_for()
