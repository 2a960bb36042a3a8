"""A second file never damages what the first one brought."""

import csv
import json
from datetime import date

import openpyxl
import pytest

from cms.core.errors import Invalid
from cms.definitions.actions import publish_revision
from cms.definitions.planning import plan_definition
from cms.schema.site_schema import get_site
from cms.transfer.actions import export_content
from cms.transfer.models import ImportedType
from tests.api_client import nothing_written
from tests.transfer.import_shortcuts import OPERATOR, counts, data, edit, entries, noted, run

pytestmark = pytest.mark.django_db
SUPPLIER = (
    "SKU,Name,Zip,EAN,Size,Born,Weight,Price,Stock\n"
    "007,Mug,01234,4012345678901,3/4,1925-03-25,1.125,$10,4\n"
    "A-2,Jug,90210,4012345678918,large,1980-01-13,2,$30,5\n"
)


def refused(path, **options):
    with nothing_written(), pytest.raises(Invalid) as raised:
        run(path, publish=True, **options)
    return raised.value.detail


def workbook(path, rows, hidden=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for number in hidden:
        book.active.row_dimensions[number].hidden = True
    book.save(path)
    return path


def live(by="sku", site="shop"):
    return set(entries("product", by, "live", site))


@pytest.mark.parametrize(
    ("was", "now", "words"),
    [
        ("01234", "1234", "row 2, column `Zip`: `1234` would replace `01234`"),
        ("007", "7", "row 2, column `SKU`: The key `7` looks like a spreadsheet's respelling of `007`"),
        ("4012345678901", "4.01235E+12", "row 2, column `EAN`: `4.01235E+12` would replace"),
        ("4012345678901", "5.01235E+12", "row 2, column `EAN`: `5.01235E+12` looks like"),
        ("3/4", "4-Mar", "row 2, column `Size`: `4-Mar` would replace `3/4`"),
        ("1925-03-25", "3/25/25", "row 2, column `Born`: `3/25/25` would replace `1925-03-25`"),
        ("1.125", "1125", "row 2, column `Weight`: `1125` would replace `1.125`"),
        ("Jug", "#N/A", "row 3, column `Name`: This would erase `Jug`. The cell holds `#N/A`"),
        (",5\n", ",#REF!\n", "row 3, column `Stock`: This would erase `5`"),
        (",$30,5\n", ",$3", "row 3, column `Stock`: The last row stops"),
        (",$30,5\n", "\n", "This would erase"),
        ("$30", "¥4500", "row 3, column `Price`: `¥4500` is not in the currency of `$10`"),
    ],
)
def test_a_suppliers_file_that_was_damaged_on_saving_is_refused(saved, was, now, words):
    run(saved(SUPPLIER), publish=True)
    assert words in refused(saved(SUPPLIER.replace(was, now)))


@pytest.mark.parametrize(
    ("was", "now", "name", "value"),
    [
        ("90210", "090210", "zip", "090210"),
        ("large", "4/3", "size", "4/3"),
        ("1980-01-13", "1/14/80", "born", "1980-01-14"),
        ("$30", "30 USD", "price", 30),
        (",5\n", ",5000", "stock", 5000),
        (",5\n", ",\n", "stock", None),
    ],
)
def test_a_suppliers_real_change_goes_through(saved, was, now, name, value):
    run(saved(SUPPLIER), publish=True)
    run(saved(SUPPLIER.replace(was, now)), publish=True)
    assert data("product", "sku", "live")["A-2"].get(name) == value


@pytest.mark.parametrize(("barcode", "words"), [("4.01235E+12", "would replace"), ("#N/A", "would erase")])
def test_a_shopify_file_that_was_damaged_on_saving_is_refused(saved, barcode, words):
    text = "Handle,Title,Option1 Name,Option1 Value,Variant SKU,Variant Price,Variant Barcode\nmug,Mug,Size,S,m,9,{}\n"
    run(saved(text.format("4012345678901")))
    assert words in refused(saved(text.format(barcode)))


def test_a_formulas_error_with_nothing_to_erase_is_left_out_each_time(saved):
    path = saved("SKU,Stock\na,#N/A\nb,2\n")
    assert [noted(run(path)) for _ in range(2)] == [{"formula": 1}] * 2
    assert data("product", "sku") == {"a": {"sku": "a"}, "b": {"sku": "b", "stock": 2}}


def test_a_formula_with_no_saved_result_erases_nothing(tmp_path):
    run(workbook(path := tmp_path / "product.xlsx", [["SKU", "Price"], ["a", 12]]))
    workbook(path, [["SKU", "Price"], ["a", "=6*2"]])
    assert "row 2, column `Price`: This would erase `12`. A formula has no saved result" in refused(path)


@pytest.mark.parametrize("name", ["product.csv", "product.json"])
def test_a_changed_row_without_a_key_stops_unless_rows_are_appended(saved, name):
    def file(*rows):
        as_json = json.dumps([{"Name": each, "Price": price} for each, price in rows])
        as_csv = "Name,Price\n" + "".join(f"{each},{price}\n" for each, price in rows)
        return saved(as_csv if name.endswith("csv") else as_json, name)

    run(file(("Mug", 12)), publish=True)
    assert counts(run(file(("Mug", 12), ("Jug", 30)), publish=True)) == (1, 0, 1)
    assert counts(run(file(("Jug", 30)), publish=True)) == (0, 0, 1)
    assert "--append" in refused(path := file(("Mug", 14), ("Jug", 30)))
    assert counts(run(path, key="Name", dry_run=True)) == (0, 1, 1)
    assert counts(run(path, append=True)) == (1, 0, 1)


@pytest.mark.parametrize(
    ("column", "held", "shown"),
    [
        ("Status", "inactive", "Active"),
        ("Status", "deleted", "published"),
        ("Status", "Not published", ""),
        ("Status", "0", "1"),
        ("Status", "Draft.", "ａｃｔｉｖｅ"),
        ("visible", "false", "true"),
        ("Is hidden", "yes", "no"),
    ],
)
def test_what_a_row_holds_back_stays_a_draft(saved, column, held, shown):
    run(saved(f"SKU,{column}\na,{held}\nb,{shown}\n"), publish=True)
    assert live() == {"b"}


def test_a_status_that_cannot_be_read_is_asked_about_once_and_unpublishes_nothing(saved):
    path = saved("SKU,Status\na,On sale\nb,Embargo\nc,active\n")
    assert "`On sale`, `Embargo`. Pass --live-status" in refused(path)
    run(path)
    run(path, publish=True, live_statuses=["on sale"])
    assert live() == {"a", "c"}
    run(saved("SKU,Status\na,Embargo\nb,Embargo\nc,active\nd,On sale\n"), publish=True)
    assert live() == {"a", "c", "d"}
    path = saved("SKU,Status\ne,Recalled\nb,Embargo\n")
    assert "mean live: `Recalled`." in refused(path)
    run(path, publish=True, live_statuses=["*"])
    assert live() == {"a", "b", "c", "d", "e"}


@pytest.mark.parametrize("number_format", [14, 22, 31, 57])
def test_a_workbooks_date_is_a_date_under_any_header(tmp_path, number_format):
    book = openpyxl.Workbook()
    for row in (["SKU", "Sold", "Price", "Order number"], ["a", 45376, 45376, 45376]):
        book.active.append(row)
    for cell in book.active[2][1:]:
        cell.number_format = "0"
        cell._style.numFmtId = number_format
    book.save(tmp_path / "product.xlsx")
    run(tmp_path / "product.xlsx")
    assert set(data("product", "sku")["a"].values()) == {"a", "2024-03-25"}


def test_a_hidden_row_is_held_back_and_unpublishes_nothing(tmp_path):
    path, rows = tmp_path / "product.xlsx", [["SKU", "Name"], ["a", "Mug"], ["b", "Jug"]]
    assert noted(run(workbook(path, rows, hidden=[3]), publish=True)) == {"held": 1}
    assert live() == {"a"}
    run(workbook(path, rows, hidden=[2]), publish=True)
    assert live() == {"a", "b"}


@pytest.mark.parametrize("name", ["product.csv", "product.jsonl"])
def test_only_what_was_live_in_an_export_goes_live_in_another_site(saved, tmp_path, name):
    run(saved("SKU,Name\na,Mug\nb,Jug\n"), publish=True)
    run(saved("SKU,Name\nc,Cup\n"))
    edit(entries("product", "sku")["b"], name="Unreviewed")
    export_content(OPERATOR, "shop", tmp_path / name, "product")
    run(tmp_path / name, "other")
    run(tmp_path / name, "other", publish=True)
    assert live(site="other") == {"a"}
    run(tmp_path / name, publish=True)
    assert live("name") == {"Mug", "Jug"}


def test_an_export_that_gives_no_status_is_asked_about(saved):
    assert "`none given`" in refused(saved("_id,_version,sku\ngone,1,a\n"))


def edited_export(saved, tmp_path, header, was, now, separator=",", other=""):
    """A one-row export in which the spreadsheet has put `now` for `was`, and a person has changed the name."""
    run(
        saved(f'SKU,Name,{header},Other\na,Mug,"{was}",{other}\n'),
        kinds={"Code": "text"} if header == "Code" else {},
    )
    export_content(OPERATOR, "shop", path := tmp_path / "product.csv", "product")
    with path.open(encoding="utf-8-sig") as file:
        names, row = csv.reader(file)
    row[3:5] = "Cup", now
    with path.open("w", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([names, row])
    return path


@pytest.mark.parametrize(
    ("header", "was", "now"),
    [
        ("Count", "4012345678901", "4.01235E+12"),
        ("Count", "4012345678901", "4,01E+12"),
        ("Count", "4012345678901234", "4012345678901230"),
        ("Born", "1957-03-25", "3/25/57"),
        ("Born", "1925-03-04", "3/4/25"),
        ("Born", "1957-03-25", "25.03.57"),
        ("Seen", "2024-03-25T10:30:15Z", "3/25/24 10:30"),
        ("Weight", "1.125", "1125"),
        ("Weight", "12.5", "12. Mai"),
        *(
            ("Code", *pair)
            for pair in [
                ("3/4", "4-Mar"),
                ("3/4", "03. Apr"),
                ("MARCH1", "1-Mar"),
                ("2024-03", "Mar-24"),
                ("12E3", "12000"),
                ("12E3", "1.20E+04"),
                ("10%", "10.00%"),
                ("10%", "10,00 %"),
                ("$5", "$5.00"),
                ("1,000", "1000"),
                (".5", "0.5"),
                ("1 1/2", "1.5"),
                ("9:30", "09:30:00 AM"),
                ("true", "WAHR"),
            ]
        ),
    ],
)
def test_a_respelled_cell_of_an_export_is_no_edit(saved, tmp_path, header, was, now):
    path = edited_export(saved, tmp_path, header, was, now)
    before = data("product", "sku")["a"]
    assert noted(run(path)).get("respelled") == 1
    assert data("product", "sku")["a"] == before | {"name": "Cup"}


@pytest.mark.parametrize(
    ("header", "was", "now", "value"),
    [
        ("Code", "7", "007", "007"),
        ("Code", "3/4", "4/3", "4/3"),
        ("Code", "10%", "11%", "11%"),
        ("Code", "$5", "€5", "€5"),
        ("Code", "12345678901234567890", "12345678901234567891", "12345678901234567891"),
        ("Code", "1.2.3", "1.3.2", "1.3.2"),
        ("Weight", "1.125", "1.13", 1.13),
        ("Weight", "1.5", "15", 15),
        ("Born", "1987-03-25", "3/26/87", "1987-03-26"),
        ("Born", "1987-03-04", "1987-04-03", "1987-04-03"),
        ("Born", "1987-03-04", "03.04.1987", "1987-04-03"),
    ],
)
def test_a_real_edit_of_an_export_goes_through(saved, tmp_path, header, was, now, value):
    run(edited_export(saved, tmp_path, header, was, now))
    assert data("product", "sku")["a"][header.lower()] == value


@pytest.mark.parametrize(
    ("header", "was", "now", "words"),
    [
        ("Count", "4012345678901", "5.01235E+12", "Format the column as text"),
        ("Code", "3/4", "5-Mar", "Format the column as text"),
        ("Code", "3/4", f"04/03/{date.today():%y}", "Format the column as text"),
        ("Born", "1957-03-25", "3/26/57", "--century"),
        ("Born", "1987-03-25", "4/5/87", "--date-order"),
        ("Weight", "12.5", "2,375", "--decimal"),
        ("Weight", "1.125", "1125", "would replace `1.125`"),
    ],
)
def test_a_doubtful_cell_of_an_export_stops_it(saved, tmp_path, header, was, now, words):
    message = refused(edited_export(saved, tmp_path, header, was, now, other="2.375"))
    assert message.startswith(f"row 2, column `{header.lower()}`")
    assert words in message


def revise(**changes):
    site = get_site(OPERATOR, "shop")
    document = site.types["product"].document()
    document["fields"] = [each | changes.get(each["name"], {}) for each in document["fields"]]
    publish_revision(
        OPERATOR, site, plan_definition(OPERATOR, site, document), author=OPERATOR.author, change_set="edit"
    )


@pytest.mark.parametrize("headers_are_remembered", [True, False])
@pytest.mark.parametrize("header", ["SKU,Name,Price,Cost", "sku,name,price,cost", "SKU,Name,Retail,Paid"])
def test_a_column_keeps_its_field_when_labels_are_swapped(saved, header, headers_are_remembered):
    run(saved("SKU,Name,Price,Cost\na,Mug,1,1\n"))
    *_, price, cost = header.title().split(",")
    revise(price={"label": price}, cost={"label": cost})
    ImportedType.objects.update(headers={})
    run(saved(f"{header}\na,Mug,30,11\n"))
    if not headers_are_remembered:
        # As the first release left it.
        ImportedType.objects.update(headers={})
    revise(price={"label": cost}, cost={"label": price})
    assert counts(run(saved(f"{header}\na,Mug,30,11\n"))) == (0, 0, 1)
    run(saved(f"{header}\na,Mug,31,11\n"))
    assert data("product", "sku")["a"] == {"sku": "a", "name": "Mug", "price": 31, "cost": 11}


def test_a_column_keeps_its_field_when_another_takes_its_name_and_an_export_goes_by_todays_names(
    saved, tmp_path
):
    run(saved("SKU,Price,Cost\na,30,11\n"))
    revise(price={"name": "retail", "renamed_from": "price"})
    revise(cost={"name": "price", "renamed_from": "cost"})
    run(saved("SKU,Price,Cost\na,31,12\n"))
    run(saved('[{"sku": "a", "price": 32, "cost": 12}]', "product.json"))
    assert data("product", "sku")["a"] == {"sku": "a", "retail": 32, "price": 12}
    for name in ("product.csv", "product.jsonl"):
        export_content(OPERATOR, "shop", tmp_path / name, "product")
        assert counts(run(tmp_path / name)) == (0, 0, 1)


def test_a_new_header_that_fits_two_fields_stops_the_import(saved):
    run(saved("SKU,Price,Cost\na,30,11\n"))
    revise(price={"label": "Amount"}, cost={"label": "Amount"})
    assert "column `Amount`: This header fits more than one field: `price`, `cost`" in refused(
        saved("SKU,Amount\na,5\n")
    )


def test_columns_with_one_header_keep_their_order(saved):
    for first in "ab":
        run(saved(f"SKU,Note,Note\na,{first},z\n"))
    assert data("product", "sku")["a"] == {"sku": "a", "note": "b", "note_2": "z"}
