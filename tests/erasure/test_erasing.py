import os
import subprocess
import sys
from io import BytesIO
from pathlib import Path

import pytest
from allauth.account.models import EmailAddress
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import CommandError
from django_tasks_db.models import DBTaskResult
from PIL import Image

from agents.incidents.models import Incident
from agents.runner.models import Line, Run
from cms.core.models import Event, Site
from cms.erasure.jobs import finish_erasure
from cms.erasure.patterns import TextPattern
from cms.people.users import User
from cms.project.integrity_check import find_faults
from cms.signin.jobs import mail_reset_link
from tests.admin_client import signed_in
from tests.agents.tasks.asking import ask, products
from tests.api_client import SHOP, faults, nothing_written, ok, problem
from tests.change_sets import at, carry_out, propose, release, update
from tests.commands import remit
from tests.form_filling import Form
from tests.model_stub import says

ADDRESS = "zyxquel_w@example.org"
ERASE = f"{SHOP}/erase"


def upload(caller, name, content, site="shop"):
    headers = {"Authorization": f"Bearer {caller.token}"}
    file = ContentFile(content, name=name)
    return ok(caller.client.post(f"/api/v1/sites/{site}/assets", {"file": file}, headers=headers), 201)


def picture(comment):
    buffer = BytesIO()
    Image.new("RGB", (900, 600), "teal").save(buffer, "JPEG", comment=comment)
    return buffer.getvalue()


def counts(places):
    return {place["where"]: place["count"] for place in places}


@pytest.fixture
def erase(operator, monkeypatch, django_capture_on_commit_callbacks):
    # No database is compacted inside a test's transaction. `test_sqlite_…` does that for real.
    monkeypatch.setattr("cms.erasure.jobs.compact_database", lambda: None)
    monkeypatch.setattr("cms.erasure.jobs.empty_write_ahead_log", lambda: True)

    def erase(send=None, **body):
        with django_capture_on_commit_callbacks(execute=True):
            answer = send() if send else ok(operator.post(ERASE, **body))
        assert list(find_faults()) == []
        return answer

    return erase


def test_long_values_are_rewritten_and_removed_for_one_entry_alone(operator, erase, traces):
    text = {"en": f"Mail {ADDRESS}. " + "Sturdy. " * 300, "de": "Quorblat. " * 300}
    mug, cup = (operator.create("product", name=name, description=text) for name in ("Mug", "Cup"))
    operator.update(operator.publish(mug), price=3)
    assert "entries_longvalue" in traces("zyxquel")

    erase(text=ADDRESS)
    assert traces("zyxquel") == set()
    erased = text | {"en": text["en"].replace(ADDRESS, "[erased]")}
    assert operator.data(mug, view="live")["description"] == erased
    assert operator.update(ok(operator.get(mug)), price=None)["status"] == "live"

    erase(entry=mug["id"])
    assert operator.data(cup)["description"] == erased
    erase(entry=cup["id"])
    assert traces("quorblat") == set()


def test_an_address_is_in_no_table_or_file_afterwards(operator, make_agent, erase, traces):
    bot = make_agent(product="read,create,update", credential={"description": f"Ask {ADDRESS}"})
    mug = operator.create("product", name="Mug", sku=ADDRESS, tags=[ADDRESS, "blue"])
    text = {"en": "Mail zyxquel\\_w@example.org [now](mailto:ZYXQUEL_W%40example.org).", "de": ADDRESS}
    mug = operator.publish(operator.update(mug, description=text))
    ok(operator.delete(operator.create("page", title=ADDRESS)))
    body = {"data": {"name": "Cup"}, "message": f"For {ADDRESS}"}
    ok(
        bot.send("POST", f"{SHOP}/types/product/entries", body=body, headers={"Idempotency-Key": ADDRESS}),
        201,
    )
    bot.patch(mug, data={ADDRESS: 1})
    waiting = propose(bot, update(ok(operator.get(mug)), name=f"Mug of {ADDRESS}"))
    ok(operator.post(at(waiting), "/comments", text=f"Is {ADDRESS} right?"), 201)
    operator.define("note", {"name": "to", "kind": "text", "help": f"Such as {ADDRESS}", "default": ADDRESS})
    run = Run.objects.create(credential=bot.credential, task=f"Write to {ADDRESS}")
    Line.objects.create(run=run, step=1, arguments=f'{{"q": "Hi\\n{ADDRESS}"}}')
    mail_reset_link.enqueue(ADDRESS)
    photo = upload(operator, "photo.jpg", picture(f"By {ADDRESS}"))
    upload(operator, "list.csv", f"name,mail\nZ,{ADDRESS}\n".encode())
    kept = upload(operator, f"{ADDRESS}.jpg", picture("By nobody"))
    assert operator.get(f"{SHOP}/entries/{photo['id']}/file", size="medium").status_code == 200
    default_storage.save("imports/1-waiting", ContentFile(ADDRESS.encode()))
    before = traces("zyxquel")
    assert {
        "media",
        "search_fieldwords",
        "core_idempotencyrecord",
        "django_tasks_database_dbtaskresult",
    } < before

    with nothing_written():
        found = ok(operator.send("POST", ERASE, body={"text": ADDRESS}, query={"dry_run": "true"}))
    assert traces("zyxquel") == before
    versions = next(place for place in found["erased"] if place["where"] == "Versions")
    assert mug["id"] in {each["entry"] for each in versions["examples"]}

    done = erase(text=ADDRESS)
    assert traces("zyxquel") == set()
    assert (counts(done["erased"]), done["left"]) == (counts(found["erased"]), [])
    assert not list(Path(default_storage.location).rglob(f"{photo['data']['sha256']}*"))
    live = operator.data(mug, view="live")
    assert live["description"]["en"] == "Mail [erased] [now](mailto:[erased])."
    assert (live["tags"], live["sku"]) == (["[erased]", "blue"], f"erased-{mug['id'][-12:]}")
    assert operator.get(f"{SHOP}/entries/{kept['id']}/file").status_code == 200
    problem(operator.get(f"{SHOP}/entries/{photo['id']}/file"), 404, "not_found")
    ok(release(operator, waiting))
    assert operator.data(mug, view="live")["name"] == "Mug of [erased]"
    assert Event.objects.get(name="site.erased").details == {
        "erased": "text",
        "records": sum(counts(done["erased"]).values()),
    }
    assert not DBTaskResult.objects.filter(task_path=finish_erasure.module_path).exists()


def test_what_is_left_still_fits_its_field(operator, erase):
    inner = [{"name": "mail", "kind": "email"}, {"name": "says", "kind": "text"}]
    operator.define(
        "card",
        {"name": "slug", "kind": "slug"},
        {"name": "more", "kind": "json"},
        {"name": "people", "kind": "group", "many": True, "fields": inner},
    )
    card = operator.create(
        "card",
        slug="zyxquel-page",
        more={"Zyxquel": 1},
        people=[{"mail": "zyxquel@example.org", "says": "I am Zyxquel"}],
    )
    erase(text="zyxquel")
    own, data = f"erased-{card['id'][-12:]}", operator.data(card)
    assert data == {
        "slug": f"{own}-page",
        "more": {"[erased]": 1},
        "people": [{"mail": f"{own}@example.org", "says": "I am [erased]"}],
    }
    erase(text=f"{own}@example.org")
    assert operator.data(card)["people"] == [{"says": "I am [erased]"}]


@pytest.mark.parametrize(
    ("text", "before", "after"),
    [
        ("Ann", "Ann, ANN's planning", "[erased], [erased]'s planning"),
        ("Zoë Lee", "Zoe\u0308\nLee zo&euml;&nbsp;lee ?q=Zo%C3%AB%20Lee", "[erased] [erased] ?q=[erased]"),
        ("山田太郎", "私は山田太郎です", "私は[erased]です"),
        ("a.b&c", "axb&c a.b&amp;c", "axb&c [erased]"),
        (
            "0190",
            "0190 asset:01900000-0000-7000-8000-000000000000",
            "[erased] asset:01900000-0000-7000-8000-000000000000",
        ),
        ("erased", "[erased] erased", "[erased] [erased]"),
    ],
)
def test_spellings(text, before, after):
    assert TextPattern.of_text(text).replace(before) == after


def test_settings_and_other_sites_are_listed_or_left_alone(operator, make_agent, erase, traces):
    ok(operator.post("/sites", slug="other"), 201)
    theirs = upload(operator, f"{ADDRESS}.txt", ADDRESS.encode(), site="other")
    upload(operator, "ours.txt", ADDRESS.encode())
    make_agent(product={"operations": ["read"], "read_where": {"name": ADDRESS}})
    User.objects.update(email=ADDRESS)
    left = counts(erase(text=ADDRESS)["left"])
    assert left == {"People's accounts": 1, "Credentials": 1, "Files that another asset or site has too": 1}
    assert ok(operator.get(f"/sites/other/entries/{theirs['id']}"))["data"] == theirs["data"]


def test_an_entry_goes_with_its_history_and_quotations(operator, make_agent, mug, erase, traces):
    bot = make_agent(product="read,update")
    secret = operator.publish(operator.create("product", name="Zyxquel Weir", sku="W-77"))
    sale = carry_out(operator, update(secret, price=5), update(mug, price=6))
    revert = ok(operator.post(at(sale), "/revert"), 201)
    waiting = propose(bot, update(ok(operator.get(secret)), price=7), update(ok(operator.get(mug)), cost=1))
    ok(operator.post(at(waiting), "/comments", text="Zyxquel Weir objects, Mug is fine"), 201)
    run = Run.objects.create(credential=bot.credential, task="Tidy up")
    Line.objects.create(run=run, step=1, text=f'{{"id": "{secret["id"]}", "name": "Zyxquel Weir"}}')
    Incident.objects.create(
        site=Site.objects.get(), credential=bot.credential, entry_id=secret["id"], summary="zyxquel"
    )

    erase(entry=secret["id"])
    assert (traces("zyxquel"), traces(secret["id"])) == (set(), {"runner_line"})
    problem(operator.get(secret), 404, "not_found")
    assert operator.list(at(waiting), "/comments")[0]["text"] == "[erased] objects, Mug is fine"
    browser = signed_in("operator")
    for each in (sale, revert, waiting):
        assert browser.get(f"/admin/sites/shop/change-sets/{each['id']}/").status_code == 200
    ok(release(operator, revert))
    assert operator.data(mug)["price"] == 12.5
    operator.create("product", name="Another", sku="W-77")


def test_an_asset_s_file_stays_while_another_has_it(operator, erase, traces):
    first = upload(operator, "a.txt", b"zyxquel")
    ok(operator.post("/sites", slug="other"), 201)
    upload(operator, "b.txt", b"zyxquel", site="other")
    erase(entry=first["id"])
    assert traces("zyxquel") == {"media"}
    erase(lambda: remit("site", "remove", "other", "--confirm", "other"))
    assert traces("zyxquel") == set()


def test_refusals_write_nothing(operator, editor, live_mug):
    page = operator.create("page", featured=[live_mug["id"]])
    with nothing_written():
        assert editor.post(ERASE, text=ADDRESS).status_code == 403
        assert "3 letters" in faults(operator.post(ERASE, text=" a. "))["text"]
        assert faults(operator.post(ERASE)) == faults(operator.post(ERASE, text="Mug", entry=page["id"]))
        problem(operator.post(ERASE, entry="nothing"), 404, "not_found")
        problem(operator.post(ERASE, entry=live_mug["id"]), 409, "entry_in_use")
    ok(operator.delete(page))
    ok(operator.post(f"{SHOP}/approval-rules", name="legal", approvals=1), 201)
    with nothing_written():
        problem(operator.post(ERASE, entry=live_mug["id"]), 409, "approval_required")


def test_the_page_erases_only_what_it_showed(operator, traces):
    operator.create("page", title=f"<b>{ADDRESS}</b>")
    shown = Form(signed_in("operator").get("/admin/sites/shop/erase/"), "text").send(text=ADDRESS)
    assert f"&lt;b&gt;{ADDRESS}" in shown.text
    operator.create("page", title=ADDRESS)
    again = Form(shown, "text").send(confirm=shown.context["seal"])
    assert "Nothing was erased" in again.text
    assert traces(ADDRESS)
    Form(again, "text").send(confirm=again.context["seal"])
    assert traces(ADDRESS) == set()


def test_a_type_goes_once_it_is_empty_and_unnamed(operator, make_agent, erase, traces):
    page, bot = operator.create("page", title="zyxquel"), make_agent(name="bot", page="read")
    carry_out(operator, update(page, body="Hello"))

    def refusal(name):
        with nothing_written():
            return problem(operator.delete(f"{SHOP}/types/{name}"), 409, "entry_in_use")["detail"]

    assert "1 entry" in refusal("page")
    assert "a field of `product`" in refusal("category")
    ok(operator.delete(page))
    assert "the credential `bot`" in refusal("page")
    ok(operator.post(f"/credentials/{bot.credential.id}/revoke"))
    assert faults(operator.delete(f"{SHOP}/types/asset"))
    assert erase(lambda: ok(operator.delete(f"{SHOP}/types/page"))) == {"removed": "page", "entries": 1}
    assert traces("zyxquel") == set()
    operator.define("page", {"name": "title", "kind": "text"})


def test_a_site_goes_after_its_name_is_typed(operator, make_agent, make_person, live_mug, erase, traces):
    bot = make_agent(name="bot", product="read,update")
    make_person("legal", page="read")
    ok(operator.post(at(carry_out(operator, update(live_mug, name="zyxquel"))), "/revert"), 201)
    Run.objects.create(credential=bot.credential, task="zyxquel")
    browser, path = signed_in("operator"), "/admin/sites/shop/remove/"
    assert "still named by the credential" in browser.get(path).text
    ok(operator.post(f"/credentials/{bot.credential.id}/revoke"))
    with nothing_written():
        assert (
            "to confirm. Nothing was removed" in Form(browser.get(path), "confirm").send(confirm="shoe").text
        )
        with pytest.raises(CommandError):
            remit("site", "remove", "shop", "--confirm", "")
    erase(lambda: Form(browser.get(path), "confirm").send(confirm="shop"))
    assert (Site.objects.count(), traces("zyxquel")) == (0, set())
    for each in ("", "events/", "all-sites/", f"credentials/{bot.credential.id}/overview/"):
        assert browser.get(f"/admin/{each}").status_code == 200


SCRIPT = """
import django, pathlib, sys
django.setup()
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from cms.core.commands import CLI
from cms.core.database_setup import prepare_database
from cms.definitions.actions import define_types
from cms.entries.actions import write_entries
from cms.entries.writes import Create, Update
from cms.sites.actions import create_site

def holding():
    return [each.name for each in settings.REMIT_HOME.glob("remit.sqlite3*") if b"zyxquel" in each.read_bytes()]

prepare_database()
connection.cursor().execute("PRAGMA secure_delete=OFF")
site = define_types(CLI, create_site(CLI, {"slug": "a"}), [{"name": "n", "fields": [{"name": "t", "kind": "text"}]}])
made = write_entries(CLI, site, [Create("n", {"t": "zyxquel@example.org, " * 900}) for _ in range(5)])
write_entries(CLI, site, [Update(each.entry, each.version, {"t": "gone"}) for each in made])
assert holding()
call_command("erase", "--site", "a", "--text", "zyxquel@example.org")
assert not holding(), holding()
"""


def test_sqlite_keeps_nothing_in_free_pages_or_its_log(tmp_path):
    environment = {key: value for key, value in os.environ.items() if key != "DATABASE_URL"}
    environment |= {"REMIT_HOME": str(tmp_path), "DJANGO_SETTINGS_MODULE": "cms.project.settings"}
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT], env=environment, capture_output=True, text=True, check=False
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert "Versions: 5" in done.stdout


def test_a_tasks_transcripts_go_with_their_entry_and_lose_an_erased_text(
    model, shop, operator, make_agent, erase, traces
):
    gone, _ = products(shop, 2, tags=[ADDRESS])
    model.script = [says({"name": "Only the model said this", "extra": 1}), says({"name": f"For {ADDRESS}"})]
    ask(
        operator,
        make_agent(product="read,update"),
        type="product",
        fields=["name"],
        instruction=f"Ask {ADDRESS}.",
    )
    assert traces("Only the model said this")
    assert {"tasks_task", "runner_line"} <= traces(ADDRESS)

    ok(operator.delete({"id": gone}))
    erase(entry=gone)
    assert traces("Only the model said this") == set()
    erase(text=ADDRESS)
    assert traces(ADDRESS) == set()


def test_a_colleague_who_is_forgotten_and_erased_leaves_no_trace(operator, make_person, mug, traces):
    leaver = make_person("editor", name="zyxquel")
    User.objects.filter(username="zyxquel").update(email=ADDRESS, last_name="Zyxquel")
    EmailAddress.objects.create(user_id=leaver.actor.user_id, email=ADDRESS)
    carry_out(leaver, update(mug, price=9))
    assert "The account is now former-" in remit("user", "forget", "zyxquel")
    assert leaver.get("/me").status_code == 401
    assert ok(operator.post(ERASE, text="zyxquel"))["left"] == []
    assert traces("zyxquel") == set()
    with pytest.raises(CommandError, match="last operator"):
        remit("user", "forget", "operator")
