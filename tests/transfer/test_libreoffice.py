"""Round trips through a real spreadsheet program, set to English and to German."""

import shutil
import subprocess

import pytest

from cms.core.errors import Invalid
from cms.transfer.actions import export_content
from tests.api_client import nothing_written
from tests.transfer.import_shortcuts import OPERATOR, counts, data, noted, run

pytestmark = [
    pytest.mark.django_db,
    pytest.mark.skipif(not shutil.which("soffice"), reason="It needs LibreOffice."),
]
CODES = [
    "3/4",
    "12E3",
    "10%",
    "007",
    "1.10",
    "9:30",
    "true",
    "1-2",
    "$5",
    "1 1/2",
    "1.2.3",
    "(5)",
    "1,000",
    "2024-03-25",
]
CODES += [
    "12345678901234567890",
    "+49 30 1",
    "=1+1",
    "MARCH1",
    "3.4.",
    "5 €",
    "1.234,50",
    "25.03.57",
    "3/25/57",
]
CATALOGUE = "SKU,Name,Code,Count,Born,Weight,Seen,Sold out\n" + "".join(
    f's{number},Mug {number},"{code}",4012345678901,1957-03-25,{(1.125, 12.5, 0.125)[number % 3]},'
    "2024-03-25T10:30:15Z,false\n"
    for number, code in enumerate(CODES)
)
SUPPLIER = "SKU,Name,Zip\na,Mug,01234\n"
SETTINGS = """<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Setup/L10N"><prop oor:name="ooSetupSystemLocale"><value>{}</value></prop></item>
</oor:items>"""


def convert(folder, locale, to, *paths):
    """Opens the files as Excel does, taking whatever looks like a number or a date for one, and saves them."""
    profile = folder / "profile"
    (profile / "user").mkdir(parents=True, exist_ok=True)
    (profile / "user/registrymodifications.xcu").write_text(SETTINGS.format(locale))
    options = [
        f"-env:UserInstallation={profile.as_uri()}",
        "--headless",
        "--infilter=CSV:44,34,76,1,,0,false,true",
    ]
    command = ["soffice", *options, "--convert-to", to, "--outdir", folder, *paths]
    subprocess.run(command, check=True, capture_output=True, timeout=120)


@pytest.mark.parametrize(("locale", "separator", "sign"), [("en-US", ",", "FALSE"), ("de-DE", ";", "1125")])
def test_a_file_saved_by_libreoffice_damages_nothing(saved, tmp_path, locale, separator, sign):
    run(saved(CATALOGUE), publish=True, kinds={"Code": "text"})
    run(supplier := saved(SUPPLIER, "supplier.csv"))
    export_content(OPERATOR, "shop", export := tmp_path / "product.csv", "product")
    export.write_bytes(export.read_bytes().replace(b'"Mug 0"', b'"Cup"'))
    expected = data("product", "sku")
    expected["s0"]["name"] = "Cup"

    folder = tmp_path / "saved"
    convert(folder, locale, f"csv:Text - txt - csv (StarCalc):{ord(separator)},34,76", export, supplier)
    convert(folder, locale, "xlsx", export, supplier)
    assert f"{separator}{sign}{separator}" in (folder / "product.csv").read_text()
    for suffix, edits in ((".csv", 1), (".xlsx", 0)):
        report = run(folder / f"product{suffix}", publish=True)
        assert data("product", "sku") == data("product", "sku", "live") == expected
        assert counts(report) == (0, edits, len(CODES) - edits)
        assert noted(report)["respelled"] >= 5
        with nothing_written(), pytest.raises(Invalid, match="`1234` would replace `01234`"):
            run(folder / f"supplier{suffix}")
