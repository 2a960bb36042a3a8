import io
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from django.db import transaction
from PIL import Image

from cms.core.errors import Invalid
from cms.media import storage
from cms.schema.site_schema import get_site
from cms.transfer.actions import export_content
from cms.transfer.loading import record_store
from tests.api_client import nothing_written
from tests.transfer.import_shortcuts import OPERATOR, counts, data, edit, entries, noted, run
from tests.transfer.importer_runner import SAMPLES

pytestmark = pytest.mark.django_db
WORDPRESS = SAMPLES / "wordpress.xml"


@pytest.fixture(autouse=True)
def stored(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "stored"
    return lambda: [path for path in settings.MEDIA_ROOT.rglob("*") if path.is_file()]


def picture(width):
    Image.new("RGB", (width, 2)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


@pytest.mark.parametrize("name", ["shopify.csv", "wordpress.xml", "contentful.json", "blog"])
def test_every_format_imports_once_whatever_the_batches(monkeypatch, name):
    monkeypatch.setattr(record_store, "_BATCH_RECORDS", 1)
    created = run(SAMPLES / name, publish=True).total("created")
    with nothing_written():
        assert counts(run(SAMPLES / name, publish=True)) == (0, 0, created)
    assert created >= 4


def test_an_unpublished_product_keeps_its_variants_and_pictures_down():
    run(SAMPLES / "shopify.csv", publish=True)
    assert list(data("product", "handle", "live")) == ["mug"]
    assert list(data("variant", "options", "live")) == ["Blue / Small", "Blue / Large"]
    assert set(data("asset", "filename", "live")) == {"mug.png", "mug-side.png"}
    assert get_site(OPERATOR, "shop").types["product"].by_name["images"].kind.name == "file"


def test_a_reference_to_a_draft_waits_in_the_draft_until_that_is_published(saved):
    assert noted(run(WORDPRESS, publish=True))["draft_reference"] == 1
    about = entries("page", "title")["About"]["id"]
    assert (data("page", "title")["Visit"]["parent"], list(data("post", "title", "live"))) == (
        about,
        ["First firing"],
    )
    assert "parent" not in data("page", "title", "live")["Visit"]
    run(saved(WORDPRESS.read_text().replace(">draft<", ">publish<"), "blog.xml"), publish=True)
    assert data("page", "title", "live")["Visit"]["parent"] == about


def test_a_changed_translation_leaves_an_edit_of_another_locale(saved):
    assert noted(run(SAMPLES / "contentful.json"))["missing_reference"] == 1
    glaze = entries("blog_post", "reading_time")[4]
    assert f'src="asset:{next(iter(entries("asset")))}"' in glaze["data"]["body"]
    edit(glaze, title={"en": "Glazing"})
    run(saved((SAMPLES / "contentful.json").read_text().replace("Glasur", "Die Glasur"), "space.json"))
    assert data("blog_post", "reading_time")[4]["title"] == {"en": "Glazing", "de": "Die Glasur"}


def test_a_key_taken_out_of_front_matter_is_cleared(saved):
    run(saved("---\ntitle: A\nmood: low\n---\n", "site/a.md").parent)
    run(saved("---\ntitle: A\n---\n", "site/a.md").parent)
    assert data("page", "path") == {"a.md": {"path": "a.md", "slug": "a", "title": "A"}}


def test_a_zipped_folder_brings_its_pictures(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "site.zip", "w") as archive:
        archive.writestr("site/a.md", "![Kiln](kiln.png)")
        archive.writestr("site/kiln.png", picture(3))
    run(path, publish=True)
    (asset,) = entries("asset", view="live").values()
    assert (asset["data"]["width"], data("page", "path")["a.md"]["body"]) == (
        3,
        f"![Kiln](asset:{asset['id']})",
    )


def test_bytes_come_from_the_media_folder_later_and_then_stay(saved, tmp_path, stored):
    saved(picture(5), "uploads/2023/01/kiln.png")
    saved(picture(7), "uploads/2024/03/kiln.png")
    assert noted(run(WORDPRESS))["no_file"] == 1
    assert (counts(run(WORDPRESS, media=tmp_path / "uploads", dry_run=True))[1], stored()) == (1, [])
    run(WORDPRESS, media=tmp_path / "uploads")
    assert "no_file" not in noted(run(WORDPRESS, publish=True))
    asset = data("asset", "filename", "live")["kiln.png"]
    assert (asset["width"], asset["source_url"]) == (
        7,
        "https://kiln.example/wp-content/uploads/2024/03/kiln.png",
    )
    assert [path.read_bytes() for path in stored()] == [picture(7)]


def test_a_link_out_of_the_media_folder_is_not_followed(saved, tmp_path, stored):
    (tmp_path / "uploads").mkdir()
    (tmp_path / "uploads/kiln.png").symlink_to(saved(picture(3), "private.png"))
    assert (noted(run(WORDPRESS, media=tmp_path / "uploads"))["no_file"], stored()) == (1, [])


def test_a_file_cannot_claim_stored_bytes_by_their_hash(saved):
    with nothing_written(), pytest.raises(Invalid, match="taken from its file"):
        run(saved(f"filename,sha256\na.png,{'a' * 64}\n", "asset.csv"))


@pytest.fixture
def cdn(saved):
    """A loopback server that has one of the shop's three pictures, and the shop's file pointing at it."""
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

    handler = partial(Handler, directory=saved(picture(4), "cdn/files/mug.png").parents[1])
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        text = (SAMPLES / "shopify.csv").read_text()
        yield SimpleNamespace(
            asked=asked,
            shop=saved(text.replace("https://cdn.example", f"http://127.0.0.1:{server.server_port}")),
        )
        server.shutdown()


def test_nothing_is_fetched_unasked_in_a_dry_run_or_from_a_private_address(cdn, settings):
    assert noted(run(cdn.shop, fetch_media=True)) == {"not_fetched": 3}
    settings.REMIT_OUTBOUND_ALLOW = ["127.0.0.1"]
    run(cdn.shop)
    run(cdn.shop, fetch_media=True, dry_run=True)
    assert cdn.asked == []


def test_a_file_is_fetched_once_and_a_failure_is_reported(cdn, settings):
    settings.REMIT_OUTBOUND_ALLOW = ["127.0.0.1"]
    assert noted(run(cdn.shop, fetch_media=True)) == {"not_fetched": 2}
    assert counts(run(cdn.shop, fetch_media=True))[:2] == (0, 0)
    assert (cdn.asked.count("/files/mug.png?v=1"), data("asset", "filename")["mug.png"]["width"]) == (1, 4)


def test_a_zip_carries_the_files_of_every_version(saved, tmp_path, stored):
    with transaction.atomic():
        for width in (3, 4):
            run(WORDPRESS, media=saved(picture(width), "uploads/kiln.png").parent)
        export_content(OPERATOR, "shop", tmp_path / "shop.zip")
        for path in stored():
            path.unlink()
        assert len(export_content(OPERATOR, "shop", tmp_path / "bare.zip").missing_files) == 2
        transaction.set_rollback(True)
    run(tmp_path / "shop.zip")
    with storage.open_stored(storage.original_name(data("asset", "filename")["kiln.png"]["sha256"])) as file:
        assert (file.read(), len(stored())) == (picture(4), 2)
