from django.core.files.uploadedfile import SimpleUploadedFile

from tests.admin_client import queries_for, signed_in
from tests.media.pictures import body, picture, upload

LIBRARY = "/admin/sites/shop/assets/"


def test_one_bad_file_does_not_turn_the_others_away(photo):
    client = signed_in("editor")
    files = [SimpleUploadedFile("empty.png", b""), SimpleUploadedFile("<b>jug.png", picture(9, 9))]
    page = client.post(LIBRARY, {"files": files}, follow=True).text
    assert "The file is empty" in page
    assert "&lt;b&gt;jug.png" in page
    assert "mug.png" not in client.get(LIBRARY, {"show": "no-alt"}).text
    assert "jug.png" not in client.get(LIBRARY, {"q": "teal"}).text
    assert body(client.get(f"{LIBRARY}{photo['id']}/file?size=small"))[8:12] == b"WEBP"


def test_the_library_takes_a_fixed_number_of_queries(editor, photo):
    client = signed_in("editor")
    few = queries_for(client, LIBRARY)
    for side in range(1, 5):
        upload(editor, picture(side, side))
    assert queries_for(client, LIBRARY) == few
