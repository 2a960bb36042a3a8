import hashlib
import struct
import zlib
from io import BytesIO

import pytest
from PIL import Image, ImageFile

from cms.core import limits
from cms.core.errors import Invalid
from cms.media.actions import NewAsset, upload_assets
from tests.api_client import SHOP, faults, nothing_written, ok, problem, refusal
from tests.media.pictures import body, picture, upload


def test_an_upload_is_measured_and_stored_once_by_its_hash(editor, photo, stored):
    digest = hashlib.sha256(picture()).hexdigest()
    measured = {"mime": "image/png", "size": len(picture()), "width": 1200, "height": 800, "sha256": digest}
    assert photo["data"] == {"filename": "mug.png", "alt": "A teal mug"} | measured
    assert ok(upload(editor, picture(), "copy.png"), 201)["id"] != photo["id"]
    assert stored() == [digest]
    assert body(editor.get(photo, "/file")) == picture()


@pytest.mark.parametrize(
    ("content", "mime"),
    [
        *((picture(8, 8, kind), f"image/{kind.lower()}") for kind in ("JPEG", "GIF", "WEBP", "AVIF")),
        (b"<!DOCTYPE html><script>alert(1)</script>", "text/html"),
        (b"\xef\xbb\xbf<?xml version='1.0'?>\n<!-- logo --><svg onload='alert(1)'/>", "image/svg+xml"),
        (b"%PDF-1.7\n", "application/pdf"),
        ("BMW sales für 2026".encode(), "text/plain"),
        (b"\x00\x01\x02", "application/octet-stream"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_the_kind_is_sniffed_whatever_the_name_and_header_say(editor, content, mime):
    assert ok(upload(editor, content, "mug.png"), 201)["data"]["mime"] == mime


@pytest.mark.parametrize("side", [8_100, 60_000])
def test_an_oversized_picture_is_refused_before_it_is_decoded(editor, stored, monkeypatch, side):
    small = picture(8, 8)
    header = b"IHDR" + struct.pack(">II", side, side) + small[24:29]
    bomb = small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:]
    monkeypatch.setattr(ImageFile.ImageFile, "load", lambda _: pytest.fail("decoded"))
    with nothing_written():
        assert "pixels" in problem(upload(editor, bomb), 413, "too_large")["detail"]
    assert stored() == []


def test_bad_uploads_name_their_fault_and_store_nothing(editor, stored, monkeypatch):
    with nothing_written():
        assert "damaged" in faults(upload(editor, picture(kind="JPEG")[:2000]))["file"]
        assert "empty" in faults(upload(editor, b""))["file"]
        assert "`alt`" in faults(upload(editor, picture(), altt="x"))["altt"]
        assert "data.colour" in faults(upload(editor, picture(), data='{"colour": "teal"}'))
        assert "data.sha256" in faults(upload(editor, picture(), data='{"sha256": "00"}'))
        assert "must be a file" in faults(upload(editor, picture(), file="text"))["file"]
        problem(editor.post(f"{SHOP}/assets", file="x"), 415, "unsupported_media_type")
        monkeypatch.setattr(limits, "UPLOAD_BYTES", 100)
        problem(upload(editor, picture()), 413, "too_large")
    assert stored() == []


def test_a_dry_run_or_a_refusal_stores_no_bytes(editor, make_agent, stored):
    reader, outsider = make_agent(asset="read"), make_agent(product="read")
    alt_only = make_agent(asset={"operations": ["read", "create"], "fields": ["alt"]})
    with nothing_written():
        assert ok(upload(editor, picture(), query="?dry_run=true"))["data"]["width"] == 1200
        assert refusal(upload(reader, picture()))["part"] == "operation"
        assert refusal(upload(outsider, picture()))["part"] == "type"
        assert refusal(upload(alt_only, picture()))["part"] == "fields"
    assert stored() == []


def test_an_idempotency_key_covers_the_bytes(make_agent):
    agent, key = make_agent(asset="read,create"), {"Idempotency-Key": "one"}
    first = ok(upload(agent, picture(), headers=key), 201)
    assert ok(upload(agent, picture(), headers=key), 201)["id"] == first["id"]
    problem(upload(agent, picture(colour="red"), headers=key), 409, "idempotency_conflict")


def test_a_filename_loses_its_path_and_hidden_characters(editor):
    asset = ok(upload(editor, picture(8, 8), filename="../..\\up/mu\u202eg\r\n.png"), 201)
    assert asset["data"]["filename"] == "mug.png"


def test_dimensions_and_renditions_are_upright_and_drop_metadata(editor):
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x010F: "A camera"})
    asset = ok(upload(editor, picture(1200, 600, "JPEG", exif=exif)), 201)
    assert (asset["data"]["width"], asset["data"]["height"]) == (600, 1200)
    small = Image.open(BytesIO(body(editor.get(asset, "/file", size="small"))))
    assert (small.format, small.size, dict(small.getexif())) == ("WEBP", (240, 480), {})
    assert Image.open(BytesIO(body(editor.get(asset, "/file", size="large")))).size == (600, 1200)


def test_a_batch_is_all_or_none_and_an_asset_may_wait_for_its_bytes(editor, shop, stored):
    good, waiting = (
        NewAsset("a.png", BytesIO(picture())),
        NewAsset("b.png", None, {"source_url": "//x/b.png"}),
    )
    with nothing_written(), pytest.raises(Invalid):
        upload_assets(editor.actor, shop, [good, NewAsset("c.png", None, {"alt": 1})])
    assert stored() == []
    later = {"id": upload_assets(editor.actor, shop, [good, waiting])[1].entry}
    assert "no file yet" in problem(editor.get(later, "/file"), 404, "not_found")["detail"]
    ok(upload(editor, picture(9, 9), to=later, base_version=1))
    assert body(editor.get(later, "/file")) == picture(9, 9)
