import pytest

from tests.admin_client import signed_in
from tests.every_kind import AWKWARD, FIELDS
from tests.form_filling import Form


@pytest.fixture
def admin(editor):
    return signed_in("editor")


@pytest.fixture
def form_of(admin):
    return lambda entry: Form(admin.get(f"/admin/sites/shop/entries/{entry['id']}/"), "base_version")


@pytest.fixture
def workshop(editor, mug):
    editor.define("workshop", *FIELDS)
    return editor.create("workshop", **AWKWARD, product=mug["id"])
