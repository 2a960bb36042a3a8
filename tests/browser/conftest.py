"""Chromium on a live server. Any console error or breach of the content security policy fails the test."""

import os
import shutil
from pathlib import Path

import pytest
from django.conf import settings
from django.contrib.auth.models import User
from django.db import connection, connections
from django.test import Client

from tests.proofs import EFFORT

WIDE = {"width": 1440, "height": 900}
PHONE = {"width": 390, "height": 844}
_QUIET_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]


# Playwright keeps an event loop running, which no other test expects, so it stops after each module.
@pytest.fixture(scope="module")
def browser():
    if connection.vendor != "sqlite" and EFFORT == 1:
        pytest.skip("A browser meets PostgreSQL only in the long run. The pages' other tests run on both.")
    found = filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"]))
    if (program := next(found, None)) is None:
        pytest.skip("The browser tests need `chromium` on PATH.")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=20_000)
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")
        browser = playwright.chromium.launch(executable_path=program, args=_QUIET_FLAGS)
        yield browser
        browser.close()
        connections.close_all()


@pytest.fixture
def open_page(request, browser, live_server, transactional_db):
    """`open_page(role)` is a new browser window, signed in as the person named after that role."""
    contexts, errors = [], []

    def note_console_error(message):
        # Chromium logs an error for a page that answers 4xx on purpose, such as a form with a mistake in it.
        refused = "status of 4" in message.text and "/static/" not in message.location["url"]
        if message.type == "error" and not refused:
            errors.append(f"{message.text} ({message.location['url']})")

    def open_page(role=None):
        context = browser.new_context(base_url=live_server.url, viewport=WIDE)
        context.set_default_timeout(20_000)
        contexts.append(context)
        if role in request.fixturenames:
            request.getfixturevalue(role)  # It adds the person, and would find the name taken later.
        if role:
            session = {
                "name": settings.SESSION_COOKIE_NAME,
                "value": _session_of(role),
                "url": live_server.url,
            }
            context.add_cookies([session])
        page = context.new_page()
        page.on("console", note_console_error)
        page.on("pageerror", lambda error: errors.append(str(error)))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []


def _session_of(role):
    user, _ = User.objects.get_or_create(username=role)
    if not user.memberships.exists():
        user.memberships.create(role=role)
    client = Client()
    client.force_login(user)
    return client.cookies[settings.SESSION_COOKIE_NAME].value


@pytest.fixture
def editor_page(open_page):
    return open_page("editor")


@pytest.fixture
def operator_page(open_page):
    return open_page("operator")


@pytest.fixture
def check_accessibility():
    """`check_accessibility(page)` fails on a serious or critical axe-core finding."""
    from axe_playwright_python.sync_playwright import Axe

    def check(page):
        # Preloading copies stylesheets into the page, which the content security policy refuses.
        options = {"resultTypes": ["violations"], "preload": False}
        violations = Axe().run(page, options=options).response["violations"]
        findings = [
            f"{violation['id']}: {node['html'][:200]} {node['failureSummary']}"
            for violation in violations
            if violation["impact"] in ("serious", "critical")
            for node in violation["nodes"][:3]
        ]
        assert findings == [], page.url

    return check


@pytest.fixture
def screenshots():
    """`screenshots(page, name)` checks that the page fits a phone.

    If REMIT_SCREENSHOTS names a folder, it saves the page there: light and dark, wide and at phone width.
    """
    folder = os.environ.get("REMIT_SCREENSHOTS")

    def take(page, name):
        for size, viewport in (("phone", PHONE), ("wide", WIDE)):
            page.set_viewport_size(viewport)
            page.evaluate("scrollTo(0, 0)")
            for scheme in ("dark", "light") if folder else ():
                page.emulate_media(color_scheme=scheme)
                page.screenshot(path=Path(folder, f"{name}-{size}-{scheme}.png"), full_page=True)
            width = page.evaluate("document.documentElement.scrollWidth")
            assert width <= viewport["width"], f"{name} scrolls sideways at {size} width"

    return take
