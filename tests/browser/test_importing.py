from tests.transfer.import_shortcuts import data


def test_an_editor_settles_a_files_dates_and_imports_it(shop, editor_page, check_accessibility, screenshots):
    page = editor_page
    page.goto("/admin/sites/shop/import/")
    content = "Code,Name,Sold\ntenmoku,Tenmoku,01/02/2024\nceladon,Céladon,03/04/2024\n".encode("cp1252")
    page.get_by_label("File to import").set_input_files(
        {"name": "glaze.csv", "mimeType": "text/csv", "buffer": content}
    )
    page.get_by_role("button", name="Preview").click()
    page.get_by_label("Date order").select_option("dmy")
    page.get_by_role("button", name="Preview").click()
    page.get_by_text("This writes 2 entries").wait_for()
    check_accessibility(page)
    screenshots(page, "import-preview")

    page.get_by_role("button", name="Import").click()

    page.get_by_text("2 written, 0 put live").wait_for()
    assert data("glaze", "code")["celadon"]["sold"] == "2024-04-03"
