"""A visitor gets a picture's pixels, orientation and colour, and nothing about where or by whom it was made."""

import base64
import random
import struct
from contextlib import suppress
from io import BytesIO
from xml.etree import ElementTree

import pytest
from PIL import Image, ImageCms, ImageOps, ImageSequence, PngImagePlugin

from cms.core.errors import NotFound
from cms.media.metadata.removal import without_metadata
from tests.api_client import SHOP, ok
from tests.media.pictures import body, upload

SECRET = b"Harbour Street"
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
XMP = b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><creator>%s</creator></x:xmpmeta>' % SECRET
GPS = 0x8825


def photo(kind, *, frames=1, **options):
    exif = Image.Exif()
    exif[0x0112], exif[0x013B] = 6, SECRET.decode()
    exif[GPS] = {1: "N", 2: (51.0, 30.0, 7.0), 18: SECRET.decode()}
    text = PngImagePlugin.PngInfo()
    text.add_text("Author", SECRET.decode())
    first, *others = (
        Image.frombytes("RGB", (48, 32), random.Random(n).randbytes(4608)) for n in range(frames)
    )
    options |= {"save_all": True, "append_images": others} if others else {}
    marks = {"exif": exif.tobytes(), "xmp": XMP, "comment": SECRET, "pnginfo": text, "icc_profile": PROFILE}
    first.save(encoded := BytesIO(), kind, **marks, **options)
    return encoded.getvalue()


def as_shown(content):
    picture = Image.open(BytesIO(content))
    frames = [ImageOps.exif_transpose(each).convert("RGBA") for each in ImageSequence.Iterator(picture)]
    return (
        [(each.size, each.tobytes()) for each in frames],
        picture.info.get("icc_profile"),
        picture.info.get("loop"),
    )


def box(name, *parts):
    return struct.pack(">I4s", 8 + len(b"".join(parts)), name) + b"".join(parts)


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("JPEG", {}),
        ("JPEG", {"progressive": True, "restart_marker_blocks": 1}),
        ("PNG", {}),
        ("PNG", {"frames": 2}),
        ("GIF", {"frames": 2, "loop": 3}),
        ("WEBP", {}),
        ("WEBP", {"frames": 2, "lossless": True}),
        ("AVIF", {}),
        ("JPEG2000", {}),
        ("TIFF", {}),
        ("TIFF", {"frames": 2}),
        ("TIFF", {"big_tiff": True}),
    ],
)
def test_metadata_goes_and_the_picture_stays(kind, options):
    original = photo(kind, **options)
    delivered = without_metadata(original, "")
    assert SECRET in original
    assert SECRET not in delivered
    assert not Image.open(BytesIO(delivered)).getexif().get_ifd(GPS)
    assert as_shown(delivered) == as_shown(original)


def test_what_a_phone_appends_to_a_photo_goes():
    assert without_metadata(photo("JPEG") + photo("JPEG"), "") == without_metadata(photo("JPEG"), "")


def test_a_videos_place_goes_and_nothing_moves():
    def video(place):
        return box(b"ftyp", b"isom") + box(b"moov", box(b"mvhd", b"times"), place) + box(b"mdat", b"frames")

    for place in (box(b"udta", box(b"\xa9xyz", SECRET)), box(b"meta", box(b"hdlr"), box(b"ilst", SECRET))):
        assert without_metadata(video(place), "") == video(box(b"free", bytes(len(place) - 8)))


def test_a_photoshop_file_keeps_its_profile():
    def document(*resources):
        blocks = b"".join(
            struct.pack(">4sH2xI", b"8BIM", number, len(data)) + data for number, data in resources
        )
        return (
            struct.pack(">4sH6xHIIHHII", b"8BPS", 1, 1, 1, 2, 8, 1, 0, len(blocks))
            + blocks
            + bytes(6)
            + b"ab"
        )

    assert without_metadata(document((1060, SECRET), (1039, b"colour")), "") == document((1039, b"colour"))


def test_a_drawing_loses_its_editors_notes_and_those_of_the_photos_in_it():
    drawing = b"""<svg xmlns:sodipodi="s" sodipodi:docname="%s.svg"><!-- %s --><metadata id="m">%s</metadata><metadata/>
    <title>A mug</title><image href="data:image/jpeg;base64,%s"/></svg>"""
    delivered = without_metadata(
        drawing % (SECRET, SECRET, XMP, base64.encodebytes(photo("JPEG"))), "image/svg+xml"
    )
    title, image = ElementTree.fromstring(delivered)
    assert SECRET not in delivered
    assert title.text == "A mug"
    assert base64.b64decode(image.get("href").partition(",")[2]) == without_metadata(photo("JPEG"), "")


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "GIF", "WEBP", "AVIF", "TIFF"])
def test_a_damaged_file_is_cleaned_or_refused(kind):
    whole, chance = photo(kind), random.Random(kind)
    for _ in range(100):
        damaged = bytearray(whole[: chance.choice([len(whole), chance.randrange(16, 500)])])
        damaged[chance.randrange(12, min(400, len(damaged)))] = chance.randrange(256)
        with suppress(NotFound):
            assert without_metadata(bytes(damaged), "")[:4] == whole[:4]


def test_visitors_get_no_metadata_or_name_and_editors_get_the_original(operator, client):
    original = photo("JPEG")
    asset = operator.publish(ok(upload(operator, original, "Smith divorce.JPG"), 201))
    ok(operator.patch(SHOP, delivery={"asset": {"public": True, "fields": ["alt"]}}))
    address = f"/api/v1/delivery/shop/asset/{asset['id']}/file"
    for query, name in (({}, ".jpg"), ({}, ".jpg"), ({"size": "thumb"}, "-thumb.webp")):
        response = client.get(address, query)
        assert response["Content-Disposition"] == f'inline; filename="{asset["id"]}{name}"'
        delivered = body(response)
        assert SECRET not in delivered
        frames, profile, _ = as_shown(delivered)
        assert (frames[0][0], profile) == ((32, 48), PROFILE)

    kept = operator.get(f"{SHOP}/entries/{asset['id']}/file")
    assert body(kept) == original
    # A cache that holds the original must not be told that it is still good.
    assert client.get(address, headers={"If-None-Match": kept["ETag"]}).status_code == 200
    ok(operator.patch(SHOP, delivery={"asset": {"public": True, "fields": ["filename"]}}))
    assert "Smith divorce.JPG" in client.get(address)["Content-Disposition"]
