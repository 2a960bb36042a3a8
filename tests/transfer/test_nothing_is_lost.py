import openpyxl
import pytest
from openpyxl.comments import Comment

from tests.transfer.import_shortcuts import data, noted, run

pytestmark = pytest.mark.django_db


def test_html_that_a_blog_left_as_elements_stays_in_its_body(saved):
    body = 'a <b>raw <i>one</i></b><br/><a href="/?a=1&amp;b">tail</a>'
    item = f"<item><content:encoded>{body}</content:encoded><title>A</title></item>"
    run(saved(f"<rss><channel><wp:wxr_version>1.2</wp:wxr_version>{item}</channel></rss>", "blog.xml"))
    assert data("post", "title")["A"]["body"] == f"<p>{body}</p>".replace("<br/>", "<br>")


def test_a_workbooks_links_and_comments_are_reported(tmp_path):
    book = openpyxl.Workbook()
    for row in (["SKU", "Name"], ["mug", "Mug"], ["jug", "Jug"]):
        book.active.append(row)
    book.active["B2"].hyperlink = book.active["B3"].hyperlink = "https://example.com/"
    book.active["A2"].comment = Comment("Check this", "editor")
    book.save(tmp_path / "product.xlsx")
    assert noted(run(tmp_path / "product.xlsx")) == {"cell_link": 2, "cell_comment": 1}
