import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from django.core.management import call_command

from tests.api_client import SHOP, Caller, faults, nothing_written, ok
from tests.mcp_client import answer, refused
from tests.media.pictures import picture


@pytest.fixture
def files(settings):
    """A server of pictures on loopback, with the paths that it was asked for in `asked`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            self.send_response(302 if self.path == "/moved" else 200)
            self.send_header("Location", "/mug.png")
            self.end_headers()
            self.wfile.write(picture(4, 3))

    settings.REMIT_OUTBOUND_ALLOW = ["127.0.0.1"]
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.host = [], f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def uploader(make_agent, files):
    return make_agent(asset="read,create", credential={"upload_hosts": [files.host]})


def test_a_file_is_fetched_from_a_listed_host(uploader, files):
    url = f"http://{files.host}/a/blue%20mug.png?v=2"
    by_rest = uploader.client.post(
        f"/api/v1{SHOP}/assets", {"url": url}, headers={"Authorization": f"Bearer {uploader.token}"}
    )
    for asset in (answer(uploader, "upload_asset", url=url), ok(by_rest, 201)):
        assert (asset["data"]["filename"], asset["data"]["width"]) == ("blue mug.png", 4)
        assert b"".join(uploader.get(asset, "/file").streaming_content) == picture(4, 3)


def test_no_request_goes_to_a_host_that_is_not_listed(make_agent, uploader, files):
    scope = {"sites": ["shop"], "types": {"asset": {"operations": ["read", "create"]}}}
    task = Caller(ok(uploader.post("/me/tokens", scope=scope), 201)["token"])
    other_port = make_agent(asset="read,create", credential={"upload_hosts": ["127.0.0.1"]})
    for caller in (make_agent(asset="read,create"), other_port, task):
        assert refused(caller, "upload_asset", url=f"http://{files.host}/mug.png")["part"] == "host"
    assert files.asked == []


def test_a_listed_host_is_still_under_the_address_rule(uploader, files, settings):
    settings.REMIT_OUTBOUND_ALLOW = []
    assert (
        "private address" in refused(uploader, "upload_asset", url=f"http://{files.host}/mug.png")["detail"]
    )
    assert files.asked == []


def test_a_redirect_is_not_followed(uploader, files):
    with nothing_written():
        assert "Redirects" in refused(uploader, "upload_asset", url=f"http://{files.host}/moved")["detail"]
    assert files.asked == ["/moved"]


@pytest.mark.parametrize("host", ["*", "https://cdn.invalid", "cdn.invalid/pictures", ""])
def test_a_credential_lists_only_plain_hosts(operator, host):
    assert (
        "host alone" in faults(operator.post("/credentials", name="a", upload_hosts=[host]))["upload_hosts.0"]
    )


def test_the_command_line_sets_and_clears_the_hosts(price_bot, capsys):
    name = price_bot.credential.name
    call_command("credential", "update", name, "--upload-hosts", "CDN.example.com, example.org")
    assert "`cdn.example.com`, `example.org`" in capsys.readouterr().out
    assert ok(price_bot.get("/me"))["upload_hosts"] == ["cdn.example.com", "example.org"]
    call_command("credential", "update", name, "--upload-hosts", "")
    assert ok(price_bot.get("/me"))["upload_hosts"] == []
