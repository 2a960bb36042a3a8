import csv
import io
import zipfile
from datetime import datetime

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from openpyxl import load_workbook

from tests.admin_client import signed_in
from tests.every_kind import AWKWARD, FIELDS

SITE = "/admin/sites/shop"


@pytest.fixture
def client(editor, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    return signed_in("editor")


def export(client, type_name, ending, query=""):
    return client.post(f"{SITE}/content/{type_name}/export/?{query}", {"format": ending}).getvalue()


def preview(client, name, content, **options):
    sent = {"file": SimpleUploadedFile(name, content), "do": "preview", **options}
    context = client.post(f"{SITE}/import/", sent).context
    if "report" not in context:
        return str(context["form"].errors)
    return {
        name: (each.created, each.updated, each.unchanged) for name, each in context["report"].types.items()
    }


def test_an_export_holds_what_the_list_matches_in_its_order(client, editor):
    for name, price in (("Cup", 5), ("Jug", 20), ("Pot", 30)):
        editor.create("product", name=name, price=price)
    text = export(client, "product", "csv", "data.price__gte=10&sort=-data.price&status=&locale=de&limit=200")
    assert [row["name"] for row in csv.DictReader(io.StringIO(text.decode("utf-8-sig")))] == ["Pot", "Jug"]
    assert client.post(f"{SITE}/content/product/export/?data.prize=1").status_code == 400


def test_in_a_workbook_text_stays_text_and_comes_back_unchanged(client, editor):
    kinds = {"text": "text", "amount": "decimal", "day": "date", "count": "integer"}
    editor.define("note", *({"name": name, "kind": kind} for name, kind in kinds.items()))
    texts = ["=1+1", "007", "#N/A", "-5", "1/2", "TRUE", "'=A1", "_x0041_", "a\x0bb", "a\r\nb", " a "]
    for text in texts:
        editor.create("note", text=text, amount=-1.5, day="2026-03-01", count=2**53 - 1)
    content = export(client, "note", "xlsx")
    rows = list(load_workbook(io.BytesIO(content)).active.iter_rows(min_row=2))
    assert {row[2].data_type for row in rows} == {"s"}
    assert [row[2].value for row in rows[:6]] == texts[:6]
    assert [cell.value for cell in rows[0][3:6]] == [-1.5, datetime(2026, 3, 1), str(2**53 - 1)]
    assert preview(client, "note (1).xlsx", content) == {"note": (0, 0, len(texts))}


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_every_kind_comes_back_unchanged_under_a_dated_name(client, editor, mug, ending):
    editor.define("workshop", *FIELDS)
    editor.create("workshop", **AWKWARD, product=mug["id"])
    assert preview(client, f"2026-03-01.{ending}", export(client, "workshop", ending)) == {
        "workshop": (0, 0, 1)
    }


def test_a_text_that_excel_would_cut_stops_the_export(client, editor):
    editor.create("product", name="Saga", description={"en": "a" * 32_768})
    response = client.post(f"{SITE}/content/product/export/", {"format": "xlsx"})
    assert response.status_code == 400
    assert "Saga" in response.text
    assert "Export as CSV" in response.text


def test_an_operator_downloads_the_site_from_its_settings(operator, mug):
    client = signed_in("operator")
    assert f"{SITE}/export/" in client.get(f"{SITE}/settings/").text
    names = zipfile.ZipFile(io.BytesIO(client.post(f"{SITE}/export/").getvalue())).namelist()
    assert any(name.startswith("content/product") for name in names)


def test_a_file_goes_to_the_type_whose_fields_it_matches(client, editor):
    fields = [{"name": name, "kind": "text"} for name in ("code", "colour", "finish")]
    editor.define("glaze", *fields)
    table, objects = (
        b"Code,Colour,Finish\na,red,matt\n",
        b'[{"code": "a", "colour": "red", "finish": "matt"}]',
    )
    new = (1, 0, 0)
    assert (
        preview(client, "stock-2026-03-01.csv", table)
        == preview(client, "v2.json", objects)
        == {"glaze": new}
    )
    assert preview(client, "stock.csv", table, new_type="slip") == {"slip": new}
    assert preview(client, "stock.csv", table, type="category") == {"category": new}
    assert "not both" in preview(client, "stock.csv", table, type="glaze", new_type="slip")
    # Two of a product's many fields are no reason to think that these are products.
    assert preview(client, "fees.csv", b"name,price\nPostage,3\n") == {"fees": new}
    assert preview(client, "products_0301.csv", b"name,price\nCup,3\n") == {"product": new}
    editor.define("slip", *fields)
    assert "more than one type" in preview(client, "stock.csv", table)
    assert preview(client, "slips-march.csv", table) == {"slip": new}
