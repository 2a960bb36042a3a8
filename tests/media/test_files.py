import pytest

from cms.entries.reading.snapshots import find_entry
from cms.media.files import asset_picture
from cms.schema.asset_type import MEASURED_FIELDS
from tests.api_client import SHOP, faults, nothing_written, ok, problem, refusal
from tests.media.pictures import body, picture, upload


def test_an_agent_can_see_the_picture_and_write_only_its_alt_text(shop, make_agent, photo):
    agent = make_agent(asset={"operations": ["read", "update"], "fields": ["alt"]})
    assert body(agent.get(photo, "/file")) == picture()
    content, mime = asset_picture(agent.actor, shop, find_entry(agent.actor, shop, photo["id"]))
    assert (content[8:12], mime) == (b"WEBP", "image/webp")
    assert ok(agent.put(photo, data=photo["data"] | {"alt": "A mug"}))["changed"] == ["alt"]
    assert refusal(upload(agent, picture(9, 9), to=photo, base_version="latest"))["allowed"] == ["alt"]


def test_the_file_needs_read_on_the_asset_and_on_its_hash(make_agent, photo):
    assert refusal(make_agent(product="read").get(photo, "/file"))["part"] == "type"
    words_only = make_agent(asset={"operations": ["read"], "read_fields": ["alt"]})
    assert "hidden" in problem(words_only.get(photo, "/file"), 404, "not_found")["detail"]


def test_knowing_a_hash_gives_nothing(editor, photo):
    other = ok(upload(editor, picture(9, 9)), 201)
    stolen = {name: photo["data"][name] for name in MEASURED_FIELDS}
    with nothing_written():
        assert "data.sha256" in faults(editor.post(f"{SHOP}/types/asset/entries", data=stolen))
        assert "data.sha256" in faults(editor.patch(other, data=stolen))
        assert list(faults(editor.patch(other, data={"mime": "text/html"}))) == ["data.mime"]


def test_each_version_keeps_its_file_and_can_be_reverted_to(editor, photo):
    editor.publish(photo)
    ok(upload(editor, b"plain words", "notes.txt", to=photo, base_version=1))
    assert "width" not in editor.data(photo)
    assert body(editor.get(photo, "/file")) == b"plain words"
    assert (
        body(editor.get(photo, "/file", view="live"))
        == body(editor.get(photo, "/file", version=1))
        == picture()
    )
    assert "Only a picture" in faults(editor.get(photo, "/file", size="thumb"))["size"]
    ok(editor.post(photo, "/revert", version=1))
    assert body(editor.get(photo, "/file")) == picture()


@pytest.mark.parametrize(
    ("content", "served_as"),
    [(b"<html><script>1</script>", "application/octet-stream"), (b"<svg onload='1'/>", "image/svg+xml")],
)
def test_html_and_svg_are_downloaded_and_sandboxed(editor, content, served_as):
    response = editor.get(ok(upload(editor, content, 'a"b.html'), 201), "/file")
    assert body(response) == content
    assert (response["Content-Type"], response["X-Content-Type-Options"]) == (served_as, "nosniff")
    assert response["Content-Disposition"].startswith("attachment;")
    assert response["Content-Security-Policy"].endswith("sandbox")


def test_a_file_answers_ranges_and_etags(editor, photo):
    def get(**headers):
        return editor.send("GET", photo, "/file", headers=headers)

    assert body(get(Range="bytes=2-9"), 206) == picture()[2:10]
    assert body(get(Range="bytes=-4"), 206) == picture()[-4:]
    assert get(Range="bytes=999999-").status_code == 416
    assert get(If_None_Match=get()["ETag"]).status_code == 304


def test_a_wrong_size_or_entry_is_explained(editor, photo, mug):
    assert "`thumb`" in faults(editor.get(photo, "/file", size="4000"))["size"]
    assert "Only an `asset`" in problem(editor.get(mug, "/file"), 404, "not_found")["detail"]


@pytest.mark.parametrize(
    "revise",
    [
        lambda field: None,
        lambda field: field | {"name": "hash", "renamed_from": "sha256"},
        lambda field: field | {"kind": "slug"},
        lambda field: field | {"default": "0" * 64},
    ],
)
def test_the_types_own_fields_cannot_be_revised_away(operator, revise):
    asset = ok(operator.get(f"{SHOP}/types/asset"))
    fields = [revise(each) if each["name"] == "sha256" else each for each in asset["fields"]]
    revised = asset | {"fields": [each for each in fields if each]}
    assert "built into" in faults(operator.put(f"{SHOP}/types/asset", **revised))["fields"]


def test_a_team_can_add_fields_to_assets(operator):
    asset = ok(operator.get(f"{SHOP}/types/asset"))
    asset["fields"].append({"name": "credit", "kind": "text"})
    ok(operator.put(f"{SHOP}/types/asset", **asset))
    assert ok(upload(operator, picture(8, 8), data='{"credit": "Studio"}'), 201)["data"]["credit"] == "Studio"
