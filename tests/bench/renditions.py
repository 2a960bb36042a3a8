"""Eight visitors ask two workers for one new rendition: the wait, and each process's memory. Linux only.

uv run pytest -s tests/bench/renditions.py
"""

import re
import time
from functools import partial
from io import BytesIO
from pathlib import Path

import httpx
import pytest
from PIL import Image

from tests.api_client import SHOP
from tests.concurrency import at_once


def megabytes(pid):
    """Now and at the peak, for a process and all below it."""
    status = Path(f"/proc/{pid}/status").read_text()
    yield tuple(int(re.search(rf"{name}:\s+(\d+)", status)[1]) // 1024 for name in ("VmRSS", "VmHWM"))
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in children.read_text().split():
            yield from megabytes(child)


@pytest.mark.parametrize(("kind", "size"), [("PNG", (7000, 7000)), ("JPEG", (16_320, 12_240))])
def test_one_new_rendition(start_server, editor, kind, size):
    server, photo = start_server(workers=2), BytesIO()
    Image.linear_gradient("L").resize(size).convert("RGB").save(photo, kind)
    headers = {"Authorization": f"Bearer {editor.token}"}
    send = partial(httpx.request, headers=headers, timeout=120, trust_env=False)
    shop = f"{server.url}/api/v1{SHOP}"
    at_once(*[partial(send, "GET", f"{shop}/types")] * 8)
    print(f"\n{kind} {size}, MB before: {list(megabytes(server.process.pid))}")
    asset = send("POST", f"{shop}/assets", files={"file": ("photo", photo.getvalue())}).json()
    start = time.monotonic()
    answers = at_once(*[partial(send, "GET", f"{shop}/entries/{asset['id']}/file?size=large")] * 8)
    print(f"{time.monotonic() - start:.1f} s, MB after: {list(megabytes(server.process.pid))}")
    assert {each.status_code for each in answers} == {200}
