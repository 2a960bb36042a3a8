import json

import pytest

from tests.transfer.importer_runner import read, refusal

CLEAN = "SKU,Name,Regular price,Released\nA-1,Café mug,1234.5,2024-01-02\nA-2,Plate,3,2024-03-25\n"
ROWS = [
    {"sku": "A-1", "name": "Café mug", "regular_price": 1234.5, "released": "2024-01-02"},
    {"sku": "A-2", "name": "Plate", "regular_price": 3, "released": "2024-03-25"},
]
SEMICOLONS = CLEAN.replace(",", ";")
HEADER, BODY = CLEAN.split("\n", 1)


def dated(first, second):
    return CLEAN.replace("2024-01-02", first).replace("2024-03-25", second)


SAVED_AS = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "declared separator": "sep=;\n" + SEMICOLONS,
    "space after separator": CLEAN.replace(",", ", "),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 unmarked": CLEAN.encode("utf-16-le"),
    "Windows-1252": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "split accents": CLEAN.replace("é", "e\u0301"),
    "decimal comma": SEMICOLONS.replace("1234.5", "1234,5"),
    "thousands point": SEMICOLONS.replace("1234.5", "1.234,50"),
    "thousands space": SEMICOLONS.replace("1234.5", "1\xa0234,5"),
    "thousands comma": CLEAN.replace("1234.5", '"1,234.50"'),
    "currency": CLEAN.replace("1234.5", "$1234.50").replace(",3,", ",$3,"),
    "day first": dated("02/01/2024", "25/03/2024"),
    "month first": dated("1/2/24", "3/25/24"),
    "dotted": dated("02.01.2024", "25.03.2024"),
    "month names": dated("2 Jan 2024", '"March 25, 2024"'),
    "shouted headers": " SKU ,NAME,REGULAR  PRICE ,RELEASED\n" + BODY,
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n  \n"),
    "empty last column": CLEAN.replace("\n", ",\n"),
    "title": "Spring range\n\n" + CLEAN,
    "padded title": "Spring range;;;\n" + SEMICOLONS,
    "title with a comma": "Spring range, final\n" + CLEAN,
    "export details": "Exported,2024-05-01\nShop,Kiln\n\n" + CLEAN,
    "group names": "Item,,Sales,\n" + CLEAN,
    "units": f"{HEADER}\n,,$,\n{BODY}",
    "totals": CLEAN + "Total,,1237.5,\n",
    "two files joined": f"{HEADER}\n" + BODY.replace("\n", f"\n{HEADER}\n", 1),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_file_gives_the_same_entries_however_it_was_saved(saved, way):
    assert read(saved(SAVED_AS[way]), key="sku").rows == ROWS


def test_fields_are_named_in_snake_case_and_labelled_with_their_headers(saved):
    result = read(saved("Is featured?,Weight (lbs),unitPrice,Größe,2024,Name,Name\n1,.5,2,a,b,c,d\n"))
    fields = result.types["product"]["fields"]
    assert [field["name"] for field in fields] == [
        *("is_featured", "weight_lbs", "unit_price", "grosse", "column_2024", "name", "name_2")
    ]
    assert fields[1]["label"] == "Weight (lbs)"


@pytest.mark.parametrize(
    ("header", "cells", "kind", "values"),
    [
        ("Area", ["01234", "90210"], "text", None),
        ("Tracking", ["12345678901234567890", "1"], "text", None),
        ("Main reference number", ["1894.1031", "1956.137"], "text", None),
        ("Object", ["1930.500", "1959.1"], "text", None),
        ("Contact", ["+4930123", "+4930124"], "text", None),
        ("Part", ["12E3", "14E1"], "text", None),
        ("Zip", ["90210", "10001"], "text", None),
        ("Country", ["NO", "NO"], "text", None),
        ("Release", ["10.11.12", "1.2.10"], "text", None),
        ("Sale date", ["45376", "45377"], "date", ["2024-03-25", "2024-03-26"]),
        ("Visits per day", ["45376", "45377"], "integer", [45376, 45377]),
        ("Stock", ["-2", "0"], "integer", [-2, 0]),
        ("Price", ["20", "18"], "decimal", [20, 18]),
        ("Ratio", [".5", "1.25"], "decimal", [0.5, 1.25]),
        ("In stock?", ["1", "0"], "boolean", [True, False]),
        ("Active", ["TRUE", "no"], "boolean", [True, False]),
        ("Text", ["<p>a</p>", "b"], "html", None),
        (
            "Seen",
            ["2024-01-02 1:30 PM", "2024-01-03"],
            "datetime",
            ["2024-01-02T13:30:00+00:00", "2024-01-03T00:00:00+00:00"],
        ),
    ],
)
def test_a_kind_is_inferred_only_where_no_value_is_damaged(saved, header, cells, kind, values):
    result = read(saved(f"SKU,{header}\na,{cells[0]}\nb,{cells[1]}\n"))
    name = list(result.kinds)[1]
    assert (result.kinds[name], [row[name] for row in result.rows]) == (kind, values or cells)


@pytest.mark.parametrize(
    ("text", "flag", "option", "value"),
    [
        ("SKU,Sold\na,01/02/2024\n", "--date-order", {"date_order": "mdy"}, "2024-01-02"),
        ("SKU,Sold\na,01/02/2024\n", "--date-order", {"date_order": "dmy"}, "2024-02-01"),
        ("SKU;Sold\na;1.234\n", "--decimal", {"decimal": "comma"}, 1234),
        ('SKU,Sold\na,"1,234"\n', "--decimal", {"decimal": "comma"}, 1.234),
        ('SKU,Sold\na,"1,234"\n', "--kind sold=text", {"kinds": {"sold": "text"}}, "1,234"),
    ],
)
def test_an_ambiguous_cell_is_named_with_the_flag_that_settles_it(saved, text, flag, option, value):
    message = refusal(saved(text))
    assert message.startswith("row 2, column `Sold`")
    assert flag in message
    assert read(saved(text), **option).rows[0]["sold"] == value


def test_another_column_can_settle_a_convention(saved):
    rows = read(saved("SKU;Price;Sold;From;To\na;1,5;1.234;25/03/2024;01/04/2024\n")).rows
    assert (rows[0]["sold"], rows[0]["to"]) == (1234, "2024-04-01")


def test_a_price_that_is_no_number_is_asked_about(saved):
    path = saved("SKU,Price\na,1.5\nb,n/a\nc,2\n")
    assert refusal(path).startswith("row 3, column `Price`: `n/a`")
    assert [row["price"] for row in read(path, blanks=["n/a"]).rows] == [1.5, None, 2]


def test_a_column_kept_as_text_for_one_cell_is_reported(saved):
    assert read(saved("SKU,Stock\na,1\nb,few\nc,2\n")).notes["kept_as_text"].places == [
        "row 3, column `Stock`"
    ]


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        ("", {}, "nothing to import"),
        ('SKU,Name\na,"Mug\nb,Plate\n', {}, "row 2 (line 2): A quote opens here"),
        ("SKU,Name,Note\na,Mug,big, blue\nb,Cup,small\nc,Jug,\n", {}, "row 2: It has 4 cells"),
        ("SKU,Name\n,Mug\n", {"key": "SKU"}, "row 2, column `sku`: The key is empty"),
        ("SKU,Name\na,Mug\n", {"key": "SKUs"}, "Did you mean `SKU`?"),
        ("a,Mug,12.50\nb,Cup,3.00\n", {}, "--header-row"),
        ("SKU,Name\na,M\0ug\n", {}, "NUL"),
        ("SKU,Name\na,Кружка\n".encode("cp1251"), {"encoding": "utf-8"}, "line 2: This is not `utf-8`"),
        ("SKU,Name,Price\na,Mug,1\nb,Pl", {}, "row 3, column `Price`: The last row stops"),
        ("SKU,Born\na,3/25/55\n", {}, "row 2, column `Born`: `3/25/55` may be in 1955 or 2055"),
        ("SKU,Seen\na,2024-01-02 25:00 am\n", {"kinds": {"seen": "datetime"}}, "is not a date"),
        ("SKU,Seen\na,2024-01-02 13:00 am\n", {"kinds": {"seen": "datetime"}}, "is not a date"),
        (
            "SKU,Seen\na,2024-01-02 25:00 am\n",
            {},
            "row 2, column `Seen`: `2024-01-02 25:00 am` is not a date",
        ),
        (
            "SKU,Seen\na,3/25/2024 9:00\nb,3/26/2024 10:75\n",
            {},
            "row 3, column `Seen`: `3/26/2024 10:75` is not",
        ),
        ("SKU,Seen\na,2024-02-30\nb,2024-02-03\n", {}, "no such day. Correct it, or pass --kind seen=text"),
        ("SKU,Name\na,Café\n".encode() + b"b,Caf\xe9\n", {}, "line 3"),
        ("SKU;Size\na;1,5\nb;2.5\n", {}, "row 3, column `Size`: `2.5` is not written like `1,5`"),
    ],
)
def test_a_broken_file_is_refused_with_its_cause(saved, content, options, words):
    assert words in refusal(saved(content), **options)


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        (["2024-01-02", "2024-01-02 25:00 am"], {"kinds": {"seen": "text"}}),
        (["2024-01-02", "1990-00-00"], {}),
        (["2024-01-02", "2024-02-30", "2024-01-03", "spring"], {}),
        (["4711-13-45", "4712-20-10"], {}),
    ],
)
def test_what_only_resembles_a_date_stays_text(saved, cells, options):
    rows = "".join(f"k{number},{cell}\n" for number, cell in enumerate(cells))
    objects = json.dumps([{"sku": f"k{number}", "seen": cell} for number, cell in enumerate(cells)])
    for path in (saved(f"SKU,Seen\n{rows}"), saved(objects, "product.json")):
        assert [row["seen"] for row in read(path, **options).rows] == cells


def test_a_time_that_does_not_exist_stops_json_too(saved):
    path = saved('[{"sku": "a", "seen": "2024-01-02 25:00 am"}]', "product.json")
    assert "`2024-01-02 25:00 am` is not a date: there is no such time" in refusal(path)


def test_24_o_clock_is_the_end_of_the_day(saved):
    late, early = read(saved("SKU,Seen\na,2024-01-31 24:00\nb,2024-02-01 00:00\n")).rows
    assert late["seen"] == early["seen"]


WESTERN = [
    "Café mug",
    "Größe",
    "naïve",
    "£5",
    "Señor",
    "Þór",
    "½ cup",
    "20°C",
    "« Un café\xa0»",
    "Tasse à thé",
]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((text, "Windows-1252") for text in WESTERN),
        ("Wrocław", "Windows-1250"),
        ("Кружка", "Windows-1251"),
        ("Işık", "Windows-1254"),
        ("マグカップ", "CP932"),
    ],
)
def test_the_encoding_is_found_and_named_however_much_ascii_comes_first(saved, text, encoding):
    result = read(saved(f"SKU,Name\na,{'plain ' * 40_000}\nb,{text}\n", encoding=encoding))
    assert result.rows[1]["name"] == text
    assert encoding in result.notes["encoding"].message


def test_a_stated_encoding_wins(saved):
    assert (
        read(saved("SKU,Name\na,Wroc³aw\n", encoding="cp1252"), encoding="cp1252").rows[0]["name"]
        == "Wroc³aw"
    )


def test_a_two_digit_year_is_asked_about_only_if_it_lies_far_ahead(saved):
    rows = read(saved("SKU,Born\na,3/25/55\nb,3/25/85\nc,3/25/30\nd,3/25/2055\n"), century="1900").rows
    assert [row["born"][:4] for row in rows] == ["1955", "1985", "2030", "2055"]
    assert "--century" in refusal(saved('[{"born": "3/25/55"}]', "people.json"))


def test_a_row_that_says_it_is_not_public_is_held(saved):
    result = read(saved("SKU,Published,Status\na,1,\nb,-1,\nc,1,Draft\n"))
    assert [record.held for record in result.records] == [None, "unpublished", "draft"]
