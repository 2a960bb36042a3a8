import json
import re
import shlex

import httpx
import pytest

from cms.core.actor import Role, System
from cms.core.errors import DuplicateValue
from cms.entries.models import Entry
from cms.people.actions import add_person
from cms.people.tokens import create_token
from cms.project.demo.seeding import link_to_example_site, prepare_demo
from cms.schema.site_schema import get_site
from cms.sites.actions import update_site
from tests.admin_client import signed_in
from tests.api_client import Caller, nothing_written, ok
from tests.servers import free_port, wait_until


def paste(line):
    _, _, method, address, _, header, _, body = shlex.split(line)
    return httpx.request(method, address, headers=[header.split(": ")], json=json.loads(body), timeout=60)


def test_the_printed_calls_work_and_publishing_changes_both_pages(start_remit):
    prepare_demo()
    entries = Entry.objects.count()
    demo = start_remit("demo", "--port", str(free_port()))
    wait_until(lambda: "both show the new price" in demo.output)
    assert Entry.objects.count() == entries

    price, rename = map(paste, re.findall(r"^curl -X .*", demo.output, re.M))
    assert (price.json()["changed"], price.json()["live_version"]) == (["price"], 1)
    assert (rename.status_code, rename.json()["refused"]) == (403, ["name"])

    pages = re.search(r"Then (\S+) and (\S+)", demo.output).groups()
    assert all("€18.00" in httpx.get(page, timeout=60).text for page in pages)
    person, sets = Caller(create_token(System("test"), "demo")[1]), "/sites/demo/change-sets"
    assert pages[0].startswith(ok(person.get("/sites/demo"))["website_url"] + "/en/")
    prices = next(each for each in person.list(sets) if each["title"] == "Spring prices")
    preview = ok(person.post(f"{sets}/{prices['id']}/preview"))["token"]
    assert "€19.50" in httpx.get(pages[1], params={"preview": preview}, timeout=60).text
    ok(person.post(f"{sets}/{prices['id']}/publish", digest=prices["digest"]))
    assert all("€19.50" in httpx.get(page, timeout=60).text for page in pages)


def test_each_step_of_the_tour_opens_and_nobody_else_is_shown_it(db):
    prepare_demo()
    link_to_example_site("http://127.0.0.1:8001")
    add_person(System("test"), "ada", Role.OPERATOR, None)
    assert "two-minute tour" not in signed_in("ada").get("/admin/").text
    client = signed_in("demo")
    steps = re.search(r'class="items steps">(.*?)</ol>', client.get("/admin/").text, re.S)[1]
    agent, review, trail, undo = (client.get(each).text for each in re.findall('href="(/.*?)"', steps))
    assert "it may change only <code>price</code>" in agent
    assert "goes from 22.00 to 2.40" in review
    assert "Harbour mug" in trail
    # The price stands below a large picture, so the link scrolls to it.
    assert "/breakfast-table#:~:text=Harbour%20mug" in steps
    assert "Undo demo-price-bot" in undo


def test_the_demo_never_takes_over_someones_login(db):
    add_person(System("test"), "demo", Role.EDITOR, "a long enough password")
    with nothing_written(), pytest.raises(DuplicateValue):
        prepare_demo()


def test_the_demo_refuses_an_installation_with_a_site(shop):
    with nothing_written(), pytest.raises(DuplicateValue, match="people or sites of its own"):
        prepare_demo()


def test_a_demo_that_was_added_to_still_opens_and_keeps_its_own_front_end(db):
    first = prepare_demo()
    add_person(System("test"), "ada", Role.EDITOR, "a long enough password")
    assert prepare_demo().product["id"] == first.product["id"]

    def addresses_after_start(origin):
        link_to_example_site(origin)
        now = get_site(System("test"), "demo").presentation
        return now.website_url, now.preview_url.partition("{")[0]

    for origin in ("http://127.0.0.1:8001", "http://127.0.0.1:9001"):
        assert addresses_after_start(origin) == (origin, origin)
    own = {"preview_url": "http://127.0.0.1:3000{path}?preview={token}"}
    update_site(System("test"), get_site(System("test"), "demo"), own)
    assert addresses_after_start("http://127.0.0.1:8001")[1] == "http://127.0.0.1:3000"
