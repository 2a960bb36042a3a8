"""Folders as Astro, Hexo, Hugo and Jekyll keep them."""

import pytest

from cms.core.errors import Invalid
from cms.schema.kinds import FIELD_KINDS
from tests.transfer.import_shortcuts import counts, data, entries, noted, run
from tests.transfer.importer_runner import SAMPLES, read, refusal

pytestmark = pytest.mark.django_db
REPORTED = SAMPLES / "reported"


@pytest.fixture
def folder(saved, tmp_path):
    def save(files):
        for name, text in files.items():
            saved(text, f"site/{name}")
        return tmp_path / "site"

    return save


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("astro", {("blog", "later", "scheduled"), ("docs", "how", None)}),
        ("hexo", {("post", "secret", "unpublished")}),
        ("bundles", {("page", "plain", None), ("page", "kiln-day", None), ("page", "glaze-day", None)}),
        ("jekyll-html", {("post", "one", None), ("post", "two", None)}),
    ],
)
def test_each_generators_folder_gives_its_types_slugs_and_drafts(name, expected):
    assert {(each.type, each.data["slug"], each.held) for each in read(REPORTED / name).records} == expected


@pytest.mark.parametrize("text", ["title: A\ntags:\n- b\n---\nOne.", '"title": "A"\n;;;\nOne.'])
def test_hexos_front_matter_needs_no_opening_fence(saved, text):
    (page,) = read(saved(text, "a.md")).rows
    assert (page["title"], page["body"]) == ("A", "One.")


def test_an_underlined_heading_is_no_front_matter(saved):
    assert read(saved("Note: read this\n---\nOne.", "a.md")).rows[0]["body"].startswith("Note")


def test_translations_are_one_entry():
    run(REPORTED / "hugo-languages", publish=True)
    titles = {slug: each["title"] for slug, each in data("post", "slug", "live").items()}
    assert titles == {"kiln": {"en": "Kiln", "de": "Ofen"}, "glaze": {"de": "Glasur"}}
    assert counts(run(REPORTED / "hugo-languages", publish=True)) == (0, 0, 2)


def test_a_translation_that_is_a_draft_is_in_the_draft_only(folder):
    files = {"hugo.toml": 'defaultContentLanguage = "de"', "content/de/posts/a.md": "Eins"}
    run(folder(files | {"content/en/posts/a.md": "---\ndraft: true\n---\nOne"}), publish=True)
    assert data("post", "slug")["a"]["body"] == {"de": "Eins", "en": "One"}
    assert data("post", "slug", "live")["a"]["body"] == {"de": "Eins"}
    run(folder({"content/en/posts/a.md": "One"}), publish=True)
    assert data("post", "slug", "live")["a"]["body"] == {"de": "Eins", "en": "One"}


def test_a_name_that_only_looks_like_a_languages_is_left_alone(folder):
    result = read(folder({"socket.io.md": "A", "node.js.md": "B"}))
    assert ([each["slug"] for each in result.rows], result.locales) == (["node.js", "socket.io"], [])


def test_a_file_whose_language_cannot_be_told_is_named(folder):
    assert "defaultContentLanguage" in refusal(folder({"a.md": "Eins", "a.en.md": "One"}))


@pytest.mark.parametrize(
    "files",
    [
        {"src/content/blog/_a.md": "A"},
        {"blog/a.md": "A", "blog/_index.md": "---\ncascade:\n  draft: true\n---\n"},
        {"blog/a.md": "---\nbuild:\n  render: never\n  list: never\n---\n"},
        {
            "_posts/a.md": "A",
            "_config.yml": "defaults:\n- scope: {type: posts}\n  values: {published: false}",
        },
    ],
)
def test_a_page_can_be_held_back_by_its_name_or_its_section(folder, files):
    assert all(each.held for each in read(folder(files)).records)


JEKYLL = {"_posts/2024-3-5-shown.md": "A", "_config.yml": "title: Clay"}
HEXO = {"source/_posts/shown.md": "A", "_config.yml": "title: Clay"}
HUGO = {"content/blog/shown.md": "A"}
PAGES_OFF = "defaults:\n- scope: {path: '', type: pages}\n  values: {published: false}"


@pytest.mark.parametrize(
    "files",
    [
        JEKYLL | {"_posts/idea.md": "A"},
        JEKYLL | {"_unused/idea.md": "A"},
        JEKYLL | {"notes/idea.md": "A", "_config.yml": "exclude: [notes/]"},
        JEKYLL | {"idea.md": "A", "_config.yml": "exclude: ['id*.md']"},
        JEKYLL | {"idea.md": "A", "_config.yml": PAGES_OFF},
        {"_docs/shown.md": "A", "_old/idea.md": "A", "_config.yml": "collections: {docs: {output: true}}"},
        HEXO | {"source/_old/idea.md": "A"},
        HEXO | {"source/notes/idea.md": "A", "_config.yml": "exclude:\n- notes/**"},
        {"src/content/blog/shown.md": "A", "src/content/blog/_old/idea.md": "A"},
        HUGO | {"content/blog/idea.md": "A", "hugo.toml": "ignoreFiles = ['blog/id.a\\.md$']"},
        HUGO | {"content/x/idea.md": "A", "hugo.yaml": "cascade:\n- {draft: true, target: {path: /x/**}}"},
        {
            "content/blog/shown.md": "---\ndate: 2099-01-01\npublishDate: 2020-01-01\n---\n",
            "content/blog/idea.md": "---\ndate: 2099-01-01\n---\n",
            "hugo.toml": "title = 'Talks'",
        },
    ],
)
def test_what_the_generator_leaves_out_is_held_back_and_nothing_else(folder, files):
    held = {each.data["slug"]: bool(each.held) for each in read(folder(files)).records}
    assert held == {"shown": False, "idea": True}


def test_a_post_s_name_may_spell_its_day_without_zeros(folder):
    assert read(folder(JEKYLL)).rows[0]["date"] == "2024-03-05"


@pytest.mark.parametrize(
    "text",
    [
        *(f"---\n{line}\n---\nA" for line in ("draft: maybe", "private: members", "deleted: 2024-03-25")),
        "Title: A\nStatus: draft\n\nA",
    ],
)
def test_a_marker_that_cannot_be_read_stops_publishing(saved, text):
    with pytest.raises(Invalid, match="--live-status"):
        run(saved(text, "a.md"), publish=True)


def test_an_html_post_renders_as_it_was_written(folder):
    html = "Hi *you*\n\n    <p>Two</p>\n\n<pre>a\n\n    b</pre>"
    (post,) = read(folder({"_posts/2024-01-01-a.html": html, "index.html": "---\n---\n{{ a }}"})).rows
    rendered = FIELD_KINDS["markdown"].to_html(post["body"])
    assert rendered == "<div>\nHi *you*\n    <p>Two</p>\n<pre>a\n\n    b</pre>\n</div>\n"


def test_links_between_pages_become_links_to_entries(folder):
    links = ["b.md#top", "/posts/b/", "{% post_url b %}", '{{< ref "b.md#top" >}}', "gone.md"]
    text = " ".join(f"[B]({link})" for link in links) + " `[B](b.md)`"
    report = run(folder({"posts/a.md": text, "posts/b.md": "---\ndraft: true\n---\n"}), publish=True)
    b = f"entry:{entries('post', 'slug')['b']['id']}"
    expected = f"[B]({b}#top) [B]({b}) [B]({b}) [B]({b}#top) [B](gone.md) `[B](b.md)`"
    assert (data("post", "slug", "live")["a"]["body"], noted(report)) == (expected, {"held": 1})


@pytest.mark.parametrize(("name", "type_name"), [("astro", "src"), ("hugo-languages", "post")])
def test_a_type_that_has_the_files_already_keeps_them_as_they_are(saved, name, type_name):
    paths = [str(each.relative_to(REPORTED / name)) for each in (REPORTED / name).rglob("*.md")]
    run(saved("\n".join(["path,body", *(f"{path},Old" for path in paths)])), type=type_name, key="path")
    assert counts(run(REPORTED / name)) == (0, len(paths), 0)
