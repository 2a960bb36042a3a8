"""Files as phones, printers and drawing programs really save them."""

import struct
import subprocess
from functools import partial
from io import BytesIO
from types import SimpleNamespace

import pytest
from PIL import Image, ImageCms, ImageFile

from cms.media import images
from cms.media.filenames import clean_filename
from cms.media.metadata.removal import without_metadata
from cms.transfer.loading.media import MediaFolder
from tests.api_client import faults, ok, problem
from tests.concurrency import at_once
from tests.media.pictures import body, picture, upload


def rendition(editor, content, size="thumb"):
    return Image.open(BytesIO(body(editor.get(ok(upload(editor, content), 201), "/file", size=size))))


def test_a_large_phone_photo_is_taken_and_never_decoded_by_the_worker(editor, monkeypatch):
    exif = Image.Exif()
    exif[0x0112] = 6
    photo = picture(8160, 6144, "JPEG", 90, "L", exif=exif)
    monkeypatch.setattr(ImageFile.ImageFile, "load", lambda _: pytest.fail("decoded"))
    assert rendition(editor, photo).size == (181, 240)
    assert "damaged" in faults(upload(editor, photo[:9000]))["file"]


@pytest.mark.parametrize(("side", "progressive"), [(8100, True), (14_200, False)])
def test_only_a_jpeg_that_shrinks_while_it_is_decoded_has_the_higher_limit(editor, side, progressive):
    small = picture(16, 16, "JPEG", progressive=progressive)
    huge = small.replace(struct.pack(">BHH", 8, 16, 16), struct.pack(">BHH", 8, side, side))
    assert "pixels" in problem(upload(editor, huge), 413, "too_large")["detail"]


def test_a_decoder_that_was_killed_does_not_blame_the_picture(editor, monkeypatch):
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: subprocess.CompletedProcess([], -9, b"", b""))
    problem(upload(editor, picture(2000, 2000, mode="1", colour=0)), 503, "unavailable")


@pytest.mark.django_db(transaction=True)
def test_a_rendition_that_many_ask_for_at_once_is_made_once(editor, photo, monkeypatch):
    made, make = [], images.make_rendition
    monkeypatch.setattr(images, "make_rendition", lambda *given: made.append(1) or make(*given))
    answers = at_once(*[partial(editor.get, photo, "/file", size="large")] * 8)
    assert (len({body(each) for each in answers}), len(made)) == (1, 1)


def press_profile():
    """Of a press on which cyan prints middle grey, which no conversion without it would give."""
    ramp, corners = (
        bytes(range(256)),
        bytes([255, 128, 128]) + bytes([128, 128, 128]) * 14 + bytes([0, 128, 128]),
    )
    identity = struct.pack(">9i", *(65536 * (each % 4 == 0) for each in range(9)))
    table = b"mft1\0\0\0\0\x04\x03\x02\0" + identity + ramp * 4 + corners + ramp * 3
    header = struct.pack(">I4xI12s12x4s88x", 144 + len(table), 0x02100000, b"prtrCMYKLab ", b"acsp")
    return header + struct.pack(">I4sII", 1, b"A2B0", 144, len(table)) + table


@pytest.mark.parametrize(
    ("profile", "shown"),
    [(press_profile(), (119, 119, 119)), (b"damaged", (0, 255, 255))],
    ids=["sound", "damaged"],
)
def test_cmyk_is_converted_through_its_profile(editor, profile, shown):
    small = rendition(editor, picture(16, 16, "JPEG", (255, 0, 0, 0), "CMYK", icc_profile=profile))
    assert small.getpixel((8, 8)) == pytest.approx(shown, abs=6)
    assert not small.info.get("icc_profile")


@pytest.mark.parametrize("mode", ["RGB", "P"])
def test_an_rgb_profile_is_kept(editor, mode):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    assert rendition(editor, picture(8, 8, mode=mode, icc_profile=profile)).info["icc_profile"] == profile


def test_an_animated_avif_is_a_picture_and_is_delivered_moving(editor):
    moving = picture(64, 32, "AVIF", save_all=True, append_images=[Image.new("RGB", (64, 32), "red")])
    assert rendition(editor, moving).size == (64, 32)
    assert Image.open(BytesIO(without_metadata(moving, "image/avif"))).n_frames == 2


@pytest.mark.parametrize(
    ("mark", "codec"), [("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be"), ("", "utf-16-le"), ("", "latin-1")]
)
def test_an_svg_in_any_encoding_is_recognised_and_loses_its_metadata(editor, mark, codec):
    def drawing(private):
        return f"{mark}<?xml version='1.0'?><svg>{private}<text>Café</text></svg>".encode(codec)

    mime = ok(upload(editor, drawing("<metadata>Zoë</metadata>")), 201)["data"]["mime"]
    assert mime == "image/svg+xml"
    assert without_metadata(drawing("<metadata>Zoë</metadata>"), mime) == drawing("")


@pytest.mark.parametrize(
    "name",
    [
        "Screenshot 2026-03-25 at 9.30.00\u202fPM.png",
        "写真\u3000一.png",
        "نامه\u200cها.png",
        "👩\u200d🔬.png",
    ],
)
def test_a_name_keeps_its_spaces_and_joiners(editor, name):
    assert ok(upload(editor, picture(8, 8), name), 201)["data"]["filename"] == name
    assert clean_filename(f"a\u200db\u2028\u202e{name}") == f"ab{name}"


def test_an_import_finds_a_screenshot_in_its_media_folder(tmp_path):
    screenshot, shelved = tmp_path / "9.30.00\u202fPM.png", {}
    screenshot.touch()
    MediaFolder(tmp_path, SimpleNamespace(put=shelved.__setitem__))
    assert shelved == {screenshot.name: screenshot.resolve()}
