"""The shop's pictures, drawn so that none has to be shipped."""

from io import BytesIO

from PIL import Image, ImageDraw

_SIZE = (1600, 1200)
# The body's box, and whether it has a handle.
_FORMS = {
    "mug": ((540, 400, 1000, 940), True),
    "cup": ((600, 620, 960, 940), True),
    "jug": ((560, 240, 980, 940), True),
    "bowl": ((380, 600, 1220, 940), False),
    "plate": ((260, 810, 1340, 940), False),
    "vase": ((650, 200, 950, 940), False),
}


def draw_pot(form: str, glaze: str) -> BytesIO:
    (left, top, right, bottom), has_handle = _FORMS[form]
    picture = Image.new("RGB", _SIZE, "#f1ebe1")
    pen, height = ImageDraw.Draw(picture), bottom - top
    pen.rectangle((0, 860, *_SIZE), "#dccfbb")
    pen.ellipse((left - 40, bottom - 40, right + 40, bottom + 36), "#c5b59d")
    if has_handle:
        handle = (right - 120, top + height * 0.18, right + 170, top + height * 0.72)
        pen.ellipse(handle, outline=glaze, width=46)
    radius = min(height * 0.48, 70 if has_handle else 145)
    for foot, colour in ((bottom, "#b98a62"), (bottom - min(50, height // 6), glaze)):
        pen.rounded_rectangle(
            (left, top, right, foot), int(radius * 0.8), colour, corners=(False, False, True, True)
        )
    pen.ellipse((left, top - 36, right, top + 36), "#faf6ee", outline=glaze, width=12)
    encoded = BytesIO()
    picture.reduce(2).save(encoded, "PNG")
    return encoded
