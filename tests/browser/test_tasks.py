from concurrent.futures import ThreadPoolExecutor

from django.db import connections
from playwright.sync_api import expect

from cms.jobs.runner import run_due_jobs
from tests.agents.tasks.asking import products, translates


def run_jobs():
    """Playwright has an event loop running in this thread, and the gateway needs its own."""
    with ThreadPoolExecutor(1) as thread:
        thread.submit(run_due_jobs).result()
        thread.submit(connections.close_all)


def test_a_proposal_arrives_beside_the_form(
    model, shop, operator_page, make_agent, screenshots, check_accessibility
):
    page, model.script = operator_page, [translates]
    make_agent(name="writer", product="read,update")
    mug = products(shop, 3)[0]
    page.goto(f"/admin/sites/shop/entries/{mug}/")
    page.get_by_role("link", name="Ask an agent").click()
    page.get_by_label("What should it do?").fill("Translate into German.")
    page.get_by_text("Description (de)").click()
    page.get_by_role("button", name="See the cost").click()
    check_accessibility(page)
    screenshots(page, "ask")
    page.get_by_role("button", name="Start").click()
    expect(page.get_by_text("is working on the saved draft")).to_be_visible()
    run_jobs()
    expect(page.locator(".proposal-parts")).to_contain_text("Auf Deutsch: Text 0")
    check_accessibility(page)
    screenshots(page, "proposal")
    page.get_by_role("button", name="Accept into draft").click()
    expect(page.get_by_text("The proposal is in the draft.")).to_be_visible()

    page.goto("/admin/sites/shop/automations/")
    screenshots(page, "automations")
    page.locator("form", has=page.locator("[value=translate]")).get_by_role("button").click()
    check_accessibility(page)
    screenshots(page, "automation")
    page.get_by_role("button", name="Run on all 2").click()
    expect(page.get_by_text("The most it can cost")).to_be_visible()
    screenshots(page, "run-on-all")
    page.get_by_role("button", name="Start").click()
    expect(page.get_by_text("Waiting for the job worker.")).to_be_visible()
    run_jobs()
    expect(page.get_by_text("2 of 2 runs done")).to_be_visible()
    screenshots(page, "task")
    page.goto("/admin/sites/shop/new-automation/")
    expect(page.get_by_label("Schedule", exact=True)).to_be_hidden()
    page.get_by_label("Starts").select_option("cron")
    expect(page.get_by_label("Schedule", exact=True)).to_be_visible()
    screenshots(page, "new-automation")
