"""Small files to upload."""

from io import BytesIO

from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

from tests.api_client import SHOP


def picture(width=1200, height=800, kind="PNG", colour="teal", mode="RGB", **options):
    encoded = BytesIO()
    Image.new(mode, (width, height), colour).save(encoded, kind, **options)
    return encoded.getvalue()


def upload(caller, content, name="mug.png", *, to=None, query="", headers=None, **parts):
    """To the asset `to`, or as a new one."""
    path = f"{SHOP}/entries/{to['id']}/file" if to else f"{SHOP}/assets"
    return caller.client.post(
        f"/api/v1{path}{query}",
        {"file": SimpleUploadedFile(name, content, "image/png"), **parts},
        headers={"Authorization": f"Bearer {caller.token}"} | (headers or {}),
    )


def body(response, status=200):
    assert response.status_code == status, response.getvalue()
    return response.getvalue()
