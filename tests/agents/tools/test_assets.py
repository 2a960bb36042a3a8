import base64
import json
from io import BytesIO

import pytest
from django.core.files.storage import default_storage
from PIL import Image

from cms.media.storage import original_name
from tests.api_client import nothing_written
from tests.mcp_client import answer, call, refused
from tests.media.pictures import picture


@pytest.fixture
def agent(make_agent):
    return make_agent(asset="read,create", product="read")


def mug_photo(colour):
    content = picture(2000, 1000, colour=colour)
    return {"filename": "mug.png", "content_base64": base64.b64encode(content).decode()}


def test_an_uploaded_picture_comes_back_at_a_size_for_a_model(agent, make_agent):
    asset = answer(agent, "upload_asset", **mug_photo("teal"), data={"alt": "A mug"})
    assert (asset["data"]["alt"], asset["data"]["width"]) == ("A mug", 2000)

    result = call(agent, "get_entry", id=asset["id"], image=True)

    shown = Image.open(BytesIO(base64.b64decode(result["content"][1]["data"])))
    assert (shown.size, shown.get_format_mimetype()) == ((960, 480), result["content"][1]["mimeType"])
    assert "structuredContent" not in result
    assert json.loads(result["content"][0]["text"]) == answer(agent, "get_entry", id=asset["id"])
    assert refused(make_agent(product="read"), "get_entry", id=asset["id"], image=True)["part"] == "type"


def test_a_dry_run_stores_no_file(agent):
    with nothing_written():
        asset = answer(agent, "upload_asset", **mug_photo("orchid"), dry_run=True)
    assert not default_storage.exists(original_name(asset["data"]["sha256"]))


def test_bad_base64_is_named_but_only_to_one_who_may_upload(agent, make_agent):
    upload = {"filename": "a.txt", "content_base64": "data:text/plain;base64,é"}
    assert refused(agent, "upload_asset", **upload)["errors"][0]["path"] == "content_base64"
    assert refused(make_agent(product="read"), "upload_asset", **upload, type="product")["part"] == "type"


def test_only_an_asset_has_a_picture(agent, mug):
    assert "Only an `asset`" in refused(agent, "get_entry", id=mug["id"], image=True)["detail"]
