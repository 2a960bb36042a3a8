from io import BytesIO

import pillow_heif
from PIL import Image

from tests.api_client import ok
from tests.media.pictures import body, upload


def test_a_phones_heic_gets_upright_renditions(editor):
    photo, encoded = Image.new("RGB", (480, 320), "teal"), BytesIO()
    sideways = Image.Exif()
    sideways[0x0112] = 6
    pillow_heif.from_pillow(photo).save(encoded, exif=sideways.tobytes())
    asset = ok(upload(editor, encoded.getvalue(), "IMG_1.HEIC"), 201)
    assert asset["data"].items() >= {"mime": "image/heic", "width": 320, "height": 480}.items()
    thumb = Image.open(BytesIO(body(editor.get(asset, "/file?size=thumb"))))
    assert (thumb.format, thumb.size) == ("WEBP", (160, 240))
    assert editor.get(asset, "/file")["Content-Disposition"].startswith("attachment")
