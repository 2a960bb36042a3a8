"""boto3 against a bucket on loopback that, like S3 without `s3:ListBucket`, answers 403 for a missing key."""

import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from cms.media.files import AssetFile
from cms.project.environment import file_storage
from tests.api_client import ok, problem
from tests.media.pictures import body, picture, upload

TEXT = b"0123456789" * 60_000


class Bucket(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_PUT(self):
        content = self.rfile.read(int(self.headers["Content-Length"]))
        if not self.server.refuses:
            self.server.objects[self.path] = content
        self.answer(403 if self.server.refuses else 200, b"")

    def do_GET(self):
        if self.server.refuses or (content := self.server.objects.get(self.path)) is None:
            self.answer(403, b"")
        elif part := re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", "")):
            self.answer(206, content[int(part[1]) : int(part[2]) + 1])
        else:
            self.answer(200, content)

    do_HEAD = do_GET

    def answer(self, status, content):
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Connection", "close")
        self.send_header("ETag", '"one"')
        self.end_headers()
        if self.command == "GET":
            self.server.sent += len(content)
            self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def bucket(settings, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Bucket) as server:
        server.objects, server.sent, server.refuses = {}, 0, False
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        for name, value in {
            "REMIT_S3_BUCKET": "media",
            "REMIT_S3_REGION": "us-east-1",
            "REMIT_S3_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "AWS_ACCESS_KEY_ID": "dummy",
            "AWS_SECRET_ACCESS_KEY": "dummy",
            "AWS_EC2_METADATA_DISABLED": "true",
            "no_proxy": "127.0.0.1",
        }.items():
            monkeypatch.setenv(name, value)
        settings.STORAGES = settings.STORAGES | {"default": file_storage()}
        yield server
        server.shutdown()


def test_only_what_is_asked_for_is_fetched(editor, bucket):
    asset = ok(upload(editor, TEXT, "digits.txt"), 201)
    assert editor.send("HEAD", asset, "/file")["Content-Length"] == str(len(TEXT))
    assert body(editor.send("GET", asset, "/file", headers={"Range": "bytes=3-4"}), 206) == b"34"
    assert bucket.sent == 2
    AssetFile(asset["data"]["sha256"], "text/plain", "digits.txt", with_metadata=False).open().close()
    assert bucket.sent < 100
    assert body(editor.get(asset, "/file")) == TEXT


def test_renditions_need_no_listing_and_a_real_refusal_is_an_outage(editor, bucket):
    asset = ok(upload(editor, picture()), 201)
    assert body(editor.get(asset, "/file", size="thumb"))[8:12] == b"WEBP"
    bucket.refuses = True
    problem(upload(editor, TEXT), 503, "unavailable")
    problem(editor.get(asset, "/file", size="thumb"), 503, "unavailable")
