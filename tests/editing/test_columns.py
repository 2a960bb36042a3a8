import pytest

from cms.editing.listing.columns import ListColumn
from cms.schema.field import Field


@pytest.mark.parametrize(
    ("kind", "text", "cell"),
    [
        ("html", "<p>Salt &amp; <b>pepper</b><script>run()</script></p><![ >", "Salt & pepper"),
        ("markdown", "Salt & **pepper**", "Salt & pepper"),
        ("text", "Salt &amp; **pepper**", "Salt &amp; **pepper**"),
    ],
)
def test_a_cell_shows_formatted_text_as_a_reader_sees_it(kind, text, cell):
    assert (
        ListColumn(Field.load({"id": "_body", "name": "body", "kind": kind})).text({"body": text}, {}) == cell
    )
