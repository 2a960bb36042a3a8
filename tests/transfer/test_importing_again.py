import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from cms.core.errors import ChecksFailed, Denied, Invalid
from cms.core.models import Site
from cms.definitions.actions import publish_revision
from cms.definitions.planning import plan_definition
from cms.entries.writes import Delete, Unpublish, Update
from cms.entries.writing import publish_checks
from cms.schema.site_schema import get_site
from cms.transfer.actions import import_content
from cms.transfer.loading import record_store
from tests.api_client import nothing_written
from tests.transfer.import_shortcuts import OPERATOR, counts, data, edit, entries, noted, run, write

pytestmark = pytest.mark.django_db
CATALOGUE = "SKU,Name,Price\nmug,Mug,12.5\njug,Jug,30\n"
DEARER = CATALOGUE.replace("12.5", "14")


@pytest.fixture
def imported(saved):
    run(saved(CATALOGUE), publish=True)
    return entries("product", "sku")


def test_an_import_makes_the_site_the_type_and_drafts(saved):
    report = run(saved(CATALOGUE))
    assert (report.new_site, counts(report)) == (True, (2, 0, 0))
    assert data("product", "sku")["mug"] == {"sku": "mug", "name": "Mug", "price": 12.5}
    assert entries("product", view="live") == {}
    assert get_site(OPERATOR, "shop").types["product"].key_field.name == "sku"


def test_the_same_file_again_writes_nothing_even_after_an_edit(saved, imported):
    edit(imported["mug"], price=9)
    with nothing_written():
        assert counts(run(saved(CATALOGUE), publish=True)) == (0, 0, 2)
        assert counts(run(saved("price;NAME; sku\n30,00;Jug;jug\n12,50;Mug;mug\n"), publish=True)) == (
            0,
            0,
            2,
        )


def test_only_what_changed_in_the_file_is_applied_and_goes_live(saved, imported):
    edit(imported["mug"], name="Half-written")
    report = run(saved(DEARER), publish=True)
    assert (counts(report), noted(report)) == ((0, 1, 1), {})
    assert data("product", "sku")["mug"] == {"sku": "mug", "name": "Half-written", "price": 14}
    assert data("product", "sku", "live")["mug"] == {"sku": "mug", "name": "Mug", "price": 14}


def test_a_field_changed_on_both_sides_keeps_the_edit_until_the_file_may_overwrite_it(saved, imported):
    edit(imported["mug"], price=9)
    path = saved(DEARER.replace("Mug", "Cup").replace("30", "31"))
    for _ in range(2):
        (note,) = run(path, publish=True).notes
        assert (note.kind, note.places) == ("kept_edit", ["row 2, field `price`"])
    assert data("product", "sku")["mug"] == {"sku": "mug", "name": "Cup", "price": 9}
    assert [(each["name"], each["price"]) for each in data("product", "sku", "live").values()] == [
        ("Cup", 12.5),
        ("Jug", 31),
    ]
    assert noted(run(path, publish=True, overwrite=True)) == {"overwritten": 1}
    assert data("product", "sku", "live")["mug"]["price"] == data("product", "sku")["mug"]["price"] == 14


def test_publishing_an_earlier_import_keeps_an_edit_that_has_gone_live_since(saved, imported):
    run(saved(DEARER))
    write(Update(imported["mug"]["id"], None, {"price": 9}, target="both"))
    assert noted(run(saved(DEARER), publish=True)) == {"kept_edit": 1}
    assert data("product", "sku", "live")["mug"]["price"] == 9


def test_a_value_that_is_stored_otherwise_than_it_was_spelled_is_no_edit(saved):
    for day in (1, 2, 3):
        assert "kept_edit" not in noted(run(saved(f"SKU,Seen\nmug,2024-01-0{day}T10:00:00+02:00\n")))
    assert data("product", "sku")["mug"]["seen"].startswith("2024-01-03")


def test_an_emptied_cell_clears_and_a_missing_column_or_row_does_not(saved, imported):
    assert noted(run(saved("SKU,Price,Colour\nmug,,Blue\n"))) == {"not_in_file": 1}
    assert data("product", "sku") == {
        "mug": {"sku": "mug", "name": "Mug", "colour": "Blue"},
        "jug": {"sku": "jug", "name": "Jug", "price": 30},
    }


def test_publishing_later_puts_live_the_file_and_not_an_unreviewed_draft(saved):
    run(saved(CATALOGUE))
    edit(entries("product", "sku")["mug"], name="Unreviewed")
    run(saved(DEARER))
    assert run(saved(DEARER), publish=True).total("published") == 2
    assert data("product", "sku", "live")["mug"] == {"sku": "mug", "name": "Mug", "price": 14}
    assert data("product", "sku")["mug"]["name"] == "Unreviewed"


def test_a_change_imported_as_a_draft_goes_live_when_the_file_is_published(saved, imported):
    run(saved(DEARER))
    assert data("product", "sku", "live")["mug"]["price"] == 12.5
    run(saved(DEARER), publish=True)
    assert entries("product", "sku")["mug"]["status"] == "live"


def test_what_a_person_deleted_or_unpublished_stays_so(saved, imported):
    write(Delete(imported["jug"]["id"]), Unpublish(imported["mug"]["id"]))
    assert noted(run(saved(DEARER), publish=True)) == {"deleted": 1, "left_as_draft": 1}
    assert (list(entries("product", "sku")), entries("product", view="live")) == (["mug"], {})


def test_live_follows_the_sources_own_status(saved):
    for status, price, live in (("active", 1, [1]), ("draft", 2, []), ("active", 3, [3])):
        run(saved(f"SKU,Status,Price\nmug,{status},{price}\n"), publish=True)
        assert [each["price"] for each in data("product", "sku", "live").values()] == live


def test_a_renamed_field_is_still_filled_and_a_dropped_one_stays_away(saved, imported):
    site = get_site(OPERATOR, "shop")
    document = site.types["product"].document()
    sku, _, price = document["fields"]
    document |= {"title_field": None, "fields": [sku, price | {"name": "amount", "renamed_from": "price"}]}
    revised = plan_definition(OPERATOR, site, document)
    publish_revision(OPERATOR, site, revised, author=OPERATOR.author, change_set="rename")
    assert noted(run(saved(DEARER))) == {"skipped_field": 2}
    assert data("product", "sku")["mug"] == {"sku": "mug", "amount": 14}


def test_an_entry_made_by_hand_is_found_by_its_key_and_not_published(saved, editor, mug):
    report = run(saved('SKU,Price,Description,Tags\nMUG,14,Holds tea,"blue, small"\n'), publish=True)
    assert (counts(report), noted(report)) == ((0, 1, 0), {"left_as_draft": 1})
    assert editor.data(mug) == mug["data"] | {
        "price": 14,
        "description": {"en": "Holds tea"},
        "tags": ["blue", "small"],
    }


def test_another_key_finds_the_same_entries(saved, imported):
    edit(imported["mug"], price=9)
    assert counts(run(saved(CATALOGUE), key="Name")) == (0, 0, 2)


def test_rows_without_a_key_are_not_imported_twice(saved):
    path = saved("Note,Mood\nRain,low\nRain,low\n", "diary.csv")
    assert [counts(run(path)) for _ in range(2)] == [(2, 0, 0), (0, 0, 2)]


@pytest.mark.parametrize(
    ("last_row", "words"),
    [
        ("a,Again,1", "row 5: Its key, `sku=a`, is also that of row 2"),
        ("d,Dear,-1", "row 5, field `price`: The least allowed is 0"),
        ("d,Dear,much", "row 5, column `Price`: `much` is not a number"),
    ],
)
def test_a_failed_import_writes_nothing(saved, shop, monkeypatch, last_row, words):
    monkeypatch.setattr(record_store, "_BATCH_RECORDS", 2)
    with nothing_written(), pytest.raises(Invalid, match=words):
        run(saved(f"SKU,Name,Price,Colour\na,A,1,red\nb,B,2,\nc,C,3,\n{last_row},\n"), publish=True)


def test_a_dry_run_reports_as_the_import_would_and_writes_nothing(saved):
    with nothing_written():
        preview = run(saved(CATALOGUE), dry_run=True, publish=True).document()
    assert not Site.objects.exists()
    assert preview["types"]["product"]["samples"][0]["data"]["name"] == "Mug"
    assert preview | {"dry_run": False} == run(saved(CATALOGUE), publish=True).document()


def test_an_import_passes_the_same_checks_as_any_way_to_live(saved, monkeypatch):
    def no_jugs(batch, change_set):
        yield publish_checks.Finding("style", "No jugs.", batch.touched[-1].id)

    monkeypatch.setattr(publish_checks, "GUARDS", [no_jugs])
    with nothing_written(), pytest.raises(ChecksFailed) as raised:
        run(saved(CATALOGUE), publish=True)
    assert "`style` on row 3: No jugs." in raised.value.detail
    assert run(saved(CATALOGUE), publish=True, override="They sell.").total("published") == 2


def test_an_agent_may_not_import(saved, make_agent):
    agent = make_agent(product="read,create,update").actor
    with nothing_written(), pytest.raises(Denied):
        import_content(agent, "shop", saved(CATALOGUE))


def test_queries_do_not_grow_with_the_rows_of_a_batch(saved):
    def queries(site, rows):
        with CaptureQueriesContext(connection) as captured:
            run(saved("SKU,Price\n" + "".join(f"s{n},{n}\n" for n in range(rows))), site, publish=True)
        return len(captured)

    assert queries("small", 20) == queries("large", 200)


def test_what_a_file_gave_is_remembered_when_its_field_becomes_localized_and_back(saved, imported):
    edit(imported["mug"], name="Best mug")
    for localized, jug in ((True, "Pitcher"), (False, "Ewer")):
        site = get_site(OPERATOR, "shop")
        document = site.types["product"].document()
        document["fields"][1]["localized"] = localized
        revised = plan_definition(OPERATOR, site, document)
        publish_revision(OPERATOR, site, revised, author=OPERATOR.author, change_set="localize")
        report = run(saved(CATALOGUE.replace("Jug", jug)), overwrite=True)
        assert (counts(report), noted(report)) == ((0, 1, 1), {})
        names = [each["name"] for each in data("product", "sku").values()]
        assert names == [{"en": each} if localized else each for each in ("Best mug", jug)]
