import pytest

from cms.core import limits
from tests.api_client import SHOP, faults, nothing_written, ok, problem

PRODUCTS = f"{SHOP}/types/product/entries"


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b'{"data": {', "Malformed JSON at line 1"),
        (b'{"data": {"name": "a", "name": "b"}}', "Duplicate key `name`"),
        (b'{"data": {"cost": NaN}}', "NaN"),
        (b'{"data": {"cost": -Infinity}}', "Infinity"),
        (b'{"data": {"cost": 1e999}}', "out of range"),
        (b'{"data": {"cost": 1e-999}}', "out of range"),
        (b'{"data": {"cost": 1.00000000000000000001}}', "more digits"),
        (b'{"data": {"cost": 9007199254740993}}', "must stay within"),
        (b'{"data": {"cost": ' + b"9" * 5000 + b"}}", "too many digits"),
        (b'{"data": {"name": "a\\u0000"}}', "NUL"),
        (b'{"data": {"name": "\\ud800"}}', "lone surrogate"),
        (b'{"data": {"\\udc00": 1}}', "lone surrogate"),
        (b'{"data": {"name": "\xff"}}', "UTF-8"),
        (b'{"data": {"nme": "a"}}', "Did you mean `name`"),
        (b'{"data": {}, "mesage": ""}', "Did you mean `message`"),
        (b'{"data": []}', "object"),
        (b"[]", "object"),
        (b"", "required"),
    ],
    ids=lambda each: str(each)[:40],
)
def test_a_bad_body_names_the_cause(editor, body, cause):
    with nothing_written():
        assert cause in problem(editor.send("POST", PRODUCTS, body=body), 400, "invalid")["detail"]


@pytest.mark.parametrize(
    ("path", "status"),
    [
        *[("/entries/7", 404), ("/entries/00000000-0000-0000-0000-000000000000", 404), ("/entries/%00", 400)],
        *[("/entries/%ff", 404), ("/types/nothing", 404), ("/types/a%00", 400), ("/nowhere", 404)],
        *[
            ("/types?limit=1&limit=2", 400),
            ("/types?dry_run=true", 400),
            ("/types/product/entries?data.name=%00", 400),
        ],
        *[
            ("/entries/MUG/versions/9", 404),
            ("/entries/MUG/versions/x", 404),
            ("/entries/MUG/versions/" + "9" * 30, 404),
        ],
    ],
)
def test_a_bad_address_is_a_problem(editor, mug, path, status):
    problem(
        editor.get(SHOP + path.replace("MUG", mug["id"])), status, {400: "invalid", 404: "not_found"}[status]
    )


def test_a_wrong_method_or_format_says_what_is_taken(editor):
    response = editor.send("DELETE", PRODUCTS)
    assert (problem(response, 405, "method_not_allowed")["allowed"], response["Allow"]) == (
        ["GET", "POST", "HEAD"],
        "GET, POST, HEAD",
    )
    xml = editor.client.post(
        f"/api/v1{PRODUCTS}", "<a/>", "text/xml", headers={"Authorization": f"Bearer {editor.token}"}
    )
    problem(xml, 415, "unsupported_media_type")


def test_a_trailing_slash_makes_no_difference(editor, mug):
    assert ok(editor.get(mug, "/")) == ok(editor.get(mug))
    ok(editor.post(f"{PRODUCTS}/", data={}), 201)


def test_an_entry_holds_two_megabytes_and_no_more(editor):
    page = editor.create("page", body="x" * (limits.ENTRY_BYTES - len('{"body":""}')))
    with nothing_written():
        assert (
            problem(editor.patch(page, data={"title": "x"}), 413, "too_large")["limit"] == limits.ENTRY_BYTES
        )
        problem(
            editor.post(f"{SHOP}/types/page/entries", data={"body": "é" * (limits.ENTRY_BYTES // 2)}),
            413,
            "too_large",
        )


def test_a_request_over_the_limit_is_refused_unread(editor):
    response = editor.send("POST", PRODUCTS, body=b"{" * (limits.REQUEST_BYTES + 1))
    assert problem(response, 413, "too_large")["limit"] == limits.REQUEST_BYTES


@pytest.mark.parametrize(("depth", "status"), [(30, 201), (31, 413), (100_000, 413)])
def test_nesting_stops_at_32(editor, depth, status):
    editor.define("sample", {"name": "any", "kind": "json"})
    body = b'{"data": {"any": ' + b"[" * depth + b"]" * depth + b"}}"
    assert editor.send("POST", f"{SHOP}/types/sample/entries", body=body).status_code == status


def test_a_mistyped_dry_run_does_not_write(editor):
    with nothing_written():
        assert "dry_run" in faults(
            editor.send("POST", PRODUCTS, body={"data": {}}, query={"dry_run": "ture"})
        )
        assert "dryrun" in faults(editor.send("POST", PRODUCTS, body={"data": {}}, query={"dryrun": "true"}))
