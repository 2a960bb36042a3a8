"""What the source's readers could not see, an import does not put live."""

import json
from pathlib import Path

import pytest

from tests.transfer.import_shortcuts import data, entries, noted, run

pytestmark = pytest.mark.django_db
SAMPLES = Path(__file__).parent / "samples"


@pytest.fixture
def space(saved):
    def import_with(minutes, **about):
        document = json.loads((SAMPLES / "contentful.json").read_text())
        glaze = document["entries"][0]
        glaze["sys"] |= about
        glaze["fields"]["readingTime"]["en"] = minutes
        return run(saved(json.dumps(document), "space.json"), publish=True)

    return import_with


def minutes(view):
    return set(data("blog_post", "reading_time", view)) - {None}


@pytest.mark.parametrize(
    "about", [{"version": 3}, {"fieldStatus": {"*": {"en": "published", "de": "draft"}}}]
)
def test_a_contentful_entry_with_unpublished_edits_waits_until_they_are_published(space, about):
    assert noted(space(9, **about))["changed_since_published"] == 1
    assert (minutes("draft"), minutes("live")) == ({9}, set())
    space(10, version=5, publishedVersion=4)
    assert minutes("live") == {10}


def test_unpublished_edits_in_contentful_leave_up_what_is_live(space):
    space(4)
    space(9, version=3)
    assert (minutes("draft"), minutes("live")) == ({9}, {4})
    space(9, version=4, publishedVersion=3)
    assert minutes("live") == {9}
    space(9, version=5, publishedVersion=None)
    assert minutes("live") == set()


def test_wordpress_revisions_and_whatever_hangs_from_a_draft_stay_drafts(saved):
    posts = [
        (1, "post", "publish", 0),
        (2, "revision", "inherit", 1),
        (3, "product", "draft", 0),
        (4, "product_variation", "publish", 3),
        (5, "attachment", "inherit", 4),
        (6, "lesson", "inherit", 3),
        (7, "attachment", "inherit", 7),
        (8, "attachment", "inherit", 1),
    ]
    # The last one has no file.
    urls = {number: f"<guid>https://blog.example/{number}.png</guid>" for number in (5, 7)}
    items = "".join(
        f"<item><title>{number}</title><wp:post_id>{number}</wp:post_id><wp:post_type>{kind}</wp:post_type>"
        f"<wp:status>{status}</wp:status><wp:post_parent>{parent}</wp:post_parent>"
        f"{urls.get(number, '')}</item>"
        for number, kind, status, parent in posts
    )
    head = '<rss xmlns:wp="http://wordpress.org/export/1.2/"><channel><wp:wxr_version>1.2</wp:wxr_version>'
    report = run(saved(f"{head}{items}</channel></rss>", "blog.xml"), publish=True)
    assert {title for name in report.types for title in entries(name, "title", "live")} == {"1", "7"}
    assert "Not published, since the asset has no file." in [each.message for each in report.notes]


@pytest.mark.parametrize("path", ["_drafts", "_drafts/idea.md"])
def test_the_drafts_folder_holds_drafts_even_when_it_is_what_is_imported(path):
    report = run(SAMPLES / "blog" / path, publish=True)
    assert (report.total("created"), report.total("published")) == (1, 0)


def test_a_row_that_awaits_review_or_a_password_stays_a_draft(saved):
    run(saved("SKU,Status\na,Pending\nb,Password protected\nc,publish\n"), publish=True)
    assert list(data("product", "sku", "live")) == ["c"]


@pytest.mark.parametrize(
    ("column", "cell"),
    [("Status", "Pending review"), ("Post password", "pw"), ("Published at", "2099-01-01")],
)
def test_each_format_holds_back_what_has_a_password_or_is_still_to_come(saved, column, cell):
    files = {
        "row.csv": f"ID,Date,{column}\nheld,2099-01-01,{cell}\nshown,2099-01-01,\n",
        "object.json": json.dumps([{"id": "held", column: cell}, {"id": "shown", "date": "2099-01-01"}]),
        "text.md": f"---\n{column}: {cell}\n---\nText",
    }
    reports = [run(saved(text, name), publish=True) for name, text in files.items()]
    assert [(noted(each)["held"], each.total("published")) for each in reports] == [(1, 1), (1, 1), (1, 0)]


def test_a_wordpress_post_dated_ahead_stays_a_draft_whatever_its_status(saved):
    dated = "<wp:status>publish</wp:status><wp:post_date_gmt>2099-01-01 00:00:00</wp:post_date_gmt>"
    blog = f"<rss><channel><wp:wxr_version>1.2</wp:wxr_version><item><title>A</title>{dated}</item></channel></rss>"
    report = run(saved(blog, "blog.xml"), publish=True)
    assert (report.total("created"), report.total("published")) == (1, 0)
