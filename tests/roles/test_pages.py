"""The pages for roles and members, and the admin under a narrow role."""

import re

import pytest

from cms.core.errors import Forbidden, Problem
from cms.core.ids import new_id
from cms.schema.site_schema import get_site
from cms.transfer.actions import import_content
from cms.transfer.loading.matching import readable_targets
from cms.transfer.loading.record_store import LoadedEntry
from cms.transfer.reading.source import Options, Ref
from tests.admin_client import queries_for, signed_in
from tests.api_client import SHOP, nothing_written, ok
from tests.change_sets import SETS, propose, release, update
from tests.conftest import SETUP
from tests.form_filling import Form

ADMIN = "/admin/sites/shop"


def entry_page(client, entry):
    return client.get(f"{ADMIN}/entries/{entry['id']}/")


def buttons(response):
    main = response.text.partition("<main")[2]
    labels = re.findall(r'<(?:button|a)\b[^>]*class="button[^>]*>(.*?)</(?:button|a)>', main, re.DOTALL)
    menus = {"Export"} if 'id="export"' in main else set()
    return {re.search(r"<span>(.*?)</span>|$", each)[1] for each in labels} | menus


def test_a_manager_makes_a_role_from_a_preset_and_gives_it(make_person, editor, operator):
    make_person("manager", site="shop")
    client = signed_in("manager")
    drawn = Form(client.get(f"{ADMIN}/roles/new/"), "role").send(preset="translator", do="preset")
    assert "only localized fields, in <code>de</code>" in drawn.text
    members = client.get(Form(drawn, "role").send(label="German", name="german").url)
    assert Form(members, "member").send(name="editor", role="german").status_code == 302
    assert ok(operator.get(f"{SHOP}/roles/german"))["types"]["product"]["locales"] == ["de"]
    assert ok(editor.get("/me"))["roles"] == {"shop": "german"}
    assert "There is no person" in Form(members, "member").send(name="nobody").text


def test_a_roles_form_asks_first_and_keeps_what_another_tab_saved(make_person, operator):
    make_person("legal", page="read", product="read")
    client = signed_in("operator")
    tab = Form(client.get(f"{ADMIN}/roles/legal/edit/"), "role")
    hidden = {"operations": ["read"], "read_fields": ["name"]}
    types = {"page": {"operations": ["read"]}, "product": hidden}
    ok(operator.patch(f"{SHOP}/roles/legal", label="Lawyers", types=types, rights=["export"]))
    with nothing_written():
        asked = tab.send({"types.page.operations": ["read", "approve"]})
    assert "approve entries of <code>page</code>" in asked.text
    Form(asked, "role").send(confirm=re.search(r'value="([0-9a-f]{64})"', asked.text)[1])
    role = ok(operator.get(f"{SHOP}/roles/legal"))
    assert (role["label"], role["rights"]) == ("Lawyers", ["export"])
    assert role["types"] == {"page": {"operations": ["read", "approve"]}, "product": hidden}


def test_a_button_that_a_role_may_not_press_is_not_there(make_person, editor, live_mug):
    def offered(name):
        client = signed_in(name)
        shown = buttons(entry_page(client, live_mug)) | buttons(client.get(f"{ADMIN}/content/product/"))
        wanted = {
            "Save draft",
            "Send for review",
            "Publish",
            "Delete",
            "Unpublish",
            "New entry",
            "Edit type",
            "Export",
        }
        return shown & wanted

    make_person("viewer"), make_person("author")
    assert offered("viewer") == set()
    assert offered("author") == {"Save draft", "Send for review", "New entry"}
    assert offered("editor") == {
        "Save draft",
        "Publish",
        "Delete",
        "Unpublish",
        "New entry",
        "Edit type",
        "Export",
    }


@pytest.mark.parametrize("role", ["viewer", "author", "manager", "narrow"])
def test_no_link_of_the_sidebar_leads_to_a_refusal(make_person, mug, role):
    make_person(role, **({"page": "read,approve"} if role == "narrow" else {"site": "shop"}))
    client = signed_in(role)
    links = set(re.findall(r'href="(/admin/[^"]*)"', client.get("/admin/").text))
    assert f"{ADMIN}/content/page/" in links
    if role == "manager":
        links |= set(re.findall(r'href="(/admin/[^"]*)"', client.get(f"{ADMIN}/settings/").text))
    assert {link for link in links if client.get(link).status_code >= 400} == set()


WRITING = {"Notifications", "Review", "Calendar", "Content health", "Tasks"}
EDITING = WRITING | {"Incidents", "Types", "Import", "Deleted entries"}
SETTINGS = {"General", "Members", "Roles", "Checks", "Delivery", "Approval rules", "Webhooks", "Activity"}


@pytest.mark.parametrize(
    ("role", "grants", "expected"),
    [
        ("viewer", {}, set()),
        ("auditor", {}, {"Events", "Calls"}),
        ("legal", {"page": "read,approve"}, {"Notifications", "Review", "Calendar"}),
        ("german", {"product": {"operations": ["read", "update"], "locales": ["de"]}}, WRITING),
        ("author", {}, WRITING),
        ("editor", {}, EDITING),
        ("manager", {}, EDITING | SETTINGS),
    ],
)
def test_the_sidebar_has_only_what_a_role_uses(make_person, role, grants, expected):
    make_person(role, **grants)
    links = signed_in(role).get("/admin/account/").wsgi_request.frame.links
    assert {each.label for each in links if each.section.name != "CONTENT"} == {"Home"} | expected


def test_a_translator_changes_and_sends_only_their_locale(make_person, editor, live_mug):
    readable = ["name", "price", "description"]
    make_person(
        "german", product={"operations": ["read", "update"], "locales": ["de"], "read_fields": readable}
    )
    editor.update(live_mug, price=99, cost=1)
    page = entry_page(signed_in("german"), live_mug)
    assert re.findall(r'disabled aria-label="(.*?), read-only"', page.text) == [
        "Name",
        "Price",
        "Description (en)",
    ]
    refused = Form(page, "entry-form").send({"data.name": "Becher", "data.description.de": "Gut"}, do="save")
    assert refused.status_code == 400
    assert "Gut</textarea>" in refused.text
    Form(page, "entry-form").send({"data.description.de": "Gut"}, do="publish")
    (sent,) = editor.list(SETS, status="submitted")
    ok(release(editor, sent))
    assert editor.data(live_mug, view="live") == live_mug["data"] | {"description": {"de": "Gut"}}


def test_an_author_from_whom_a_field_is_hidden_sends_a_new_entry_for_review(make_person, editor):
    make_person("writer", product={"operations": ["read", "create", "update"], "read_fields": ["name"]})
    Form(signed_in("writer").get(f"{ADMIN}/content/product/new/"), "entry-form").send(
        {"data.name": "Jug"}, do="publish"
    )
    (sent,) = editor.list(SETS, status="submitted")
    assert ok(release(editor, sent))["status"] == "published"


def test_a_publisher_who_writes_nothing_publishes_from_the_admin(make_person, editor, mug):
    make_person("publisher", product="read,publish")
    client = signed_in("publisher")
    assert buttons(entry_page(client, mug)) >= {"Publish…"}
    page = client.get(f"{ADMIN}/publish/?entry={mug['id']}")
    assert 'id="confirm-publish"' in page.text
    Form(page, "entry").send(do="confirm")
    assert ok(editor.get(mug))["status"] == "live"


def test_a_narrow_reviewers_sidebar_counts_what_they_see(make_person, editor, mug):
    make_person("lead", product={"operations": ["read", "approve"], "read_fields": ["price"]})
    client = signed_in("lead")

    def count():
        links = client.get(f"{ADMIN}/deleted-entries/").wsgi_request.frame.links
        return next(each.count for each in links if each.label == "Review")

    propose(editor, update(mug, cost=1))
    assert count() == 0
    propose(editor, update(mug, price=1))
    assert count() == 1


def test_an_export_holds_only_what_the_role_reads(make_person, editor, mug):
    editor.create("product", name="Hidden")
    limits = {"read_fields": ["name"], "read_where": {"name": "Mug"}}
    make_person("buyer", product={"operations": ["read"], **limits}, rights=["export"])
    table = signed_in("buyer").post(f"{ADMIN}/content/product/export/").getvalue().decode()
    assert "Mug" in table
    assert not re.search("Hidden|MUG|sku", table)


def test_an_import_needs_all_of_its_type(make_person, editor, mug, tmp_path):
    """Otherwise its counts of rows that match, or are unchanged, would tell what is hidden."""
    (file := tmp_path / "product.csv").write_text("sku,price\nMUG,14\n")
    part = make_person(
        product={"operations": ["read", "update"], "read_fields": ["sku", "price"]},
        page="read,create",
        rights=["import"],
    )
    with nothing_written(), pytest.raises(Forbidden, match="all of `product`"):
        import_content(part.actor, "shop", file, Options(key="sku"))
    whole = make_person(product={"operations": ["read", "update"], "fields": ["price"]}, rights=["import"])
    import_content(whole.actor, "shop", file, Options(key="sku"))
    assert editor.data(mug)["price"] == 14


def test_an_import_that_brings_files_needs_all_of_the_assets(make_person, operator, shop, tmp_path):
    (file := tmp_path / "shopify.csv").write_text(
        "Handle,Title,Option1 Value,Image Src\nmug,Mug,Blue,https://cdn.example/mug.png\n"
    )
    import_content(SETUP, "shop", file)
    narrow = make_person(
        product="read,create,update",
        variant="read,create,update",
        asset={"operations": ["read", "create", "update"], "read_where": {"alt": "Ours"}},
        rights=["import"],
    )
    with nothing_written(), pytest.raises(Forbidden, match="all of `asset`"):
        import_content(narrow.actor, "shop", file)


def test_only_whoever_may_publish_says_which_statuses_mean_live(make_person, shop, tmp_path):
    """The answer is remembered, and would decide for the next person who imports."""
    (file := tmp_path / "note.csv").write_text("id,status\n1,Embargo\n")
    import_content(SETUP, "shop", file)
    writer = make_person(note="read,create,update", rights=["import"]).actor
    with nothing_written(), pytest.raises(Forbidden):
        import_content(writer, "shop", file, Options(live_statuses=["Embargo"]))
    with pytest.raises(Problem, match="cannot tell whether"):
        import_content(SETUP, "shop", file, Options(publish=True))


def test_a_narrow_role_costs_no_more_queries(make_person, operator, mug):
    make_person("writer", product={"operations": ["read", "update"], "read_fields": ["name"]})
    for path in (f"{ADMIN}/content/product/", f"{ADMIN}/entries/{mug['id']}/"):
        assert queries_for(signed_in("writer"), path) <= queries_for(signed_in("operator"), path)


def test_to_an_import_a_hidden_entry_is_one_that_does_not_exist(make_person, editor, tmp_path):
    code = {"name": "code", "kind": "text", "unique": True}
    editor.define("maker", code)
    editor.define("part", code, {"name": "maker", "kind": "reference", "to": ["maker"]}, key_field="code")
    shown, hidden = (editor.create("maker", code=each)["id"] for each in ("open", "secret"))
    narrow = make_person(
        part="read,create,update",
        maker={"operations": ["read"], "read_where": {"code": "open"}},
        rights=["import"],
    ).actor

    def load(maker):
        (file := tmp_path / "part.csv").write_text(f"code,maker\nP,{maker}\n")
        import_content(narrow, "shop", file, Options())

    said = []
    for maker in (hidden, new_id()):
        with nothing_written(), pytest.raises(Problem) as refusal:
            load(maker)
        said.append(refusal.value.detail.replace(maker, ""))
    assert said[0] == said[1]
    load(shown)
    # Another system's export names an entry by the key under which it was imported.
    by_key = {Ref(("maker",), each): LoadedEntry(each, False) for each in (shown, hidden)}
    assert [each.key for each in readable_targets(narrow, get_site(narrow, "shop"), by_key)] == [shown]
