"""The formatted editor in Chromium: how soon a long post is ready, and what an edit does to real texts.

    uv run python -m tests.bench.formatted_editor [CORPUS]

It fails if a post of 10,000 words takes over twice as long as an empty form to be ready to type in. With the folder
of public test files, it instead changes one word in every block of every body, and fails if anything is lost.
"""

import os
import secrets
import shutil
import statistics
import sys
import threading
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from tests.bench.in_process import BENCH, Shop, application, within

# isort: split
from django.conf import settings
from django.core.servers.basehttp import ThreadedWSGIServer, WSGIRequestHandler
from playwright.sync_api import sync_playwright

from cms.definitions.actions import define_types
from cms.entries.actions import write_entries
from cms.entries.models import Entry
from cms.entries.reading.snapshots import load_snapshots
from cms.entries.writes import Create
from cms.schema.kinds import FIELD_KINDS
from cms.schema.site_schema import get_site
from cms.schema.values import leaves_of, parts_by_locale
from cms.transfer.actions import import_content
from tests.admin_client import signed_in
from tests.prose_edits import edit_each_block

ROUNDS = int(os.environ.get("ROUNDS", 9))
KINDS = ("markdown", "html")
SOURCES = {
    "WordPress": ("wxr/*.xml", "wxr/small/*"),
    "Shopify": ("csv/shopify-*",),
    "Jekyll": ("markdown/jekyll",),
    "Hugo": ("markdown/hugo",),
    "Contentful": ("contentful/*",),
}
HARMLESS = {"bodies", "only the word changed", "own block respelled", "edited as source"}
SENTENCE = "Wash the **glazed** mug by hand, and dry it with a [soft cloth](https://example.com/) before it goes away. "
SECTION = "## On care\n\n" + (SENTENCE * 5 + "\n\n") * 4 + "- Wash it well\n- Dry it well\n\n"
POST = SECTION * 29
# The page's own clock, from the start of its request until the frame that shows the editor is drawn.
NOTE_WHEN_READY = """window.ready = new Promise((resolve) => new MutationObserver(() => {
  if (!document.querySelector("[data-mode=formatted]")) return;
  requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
}).observe(document, {subtree: true, attributeFilter: ["data-mode"]}))"""


class QuietHandler(WSGIRequestHandler):
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass


@contextmanager
def signed_in_page(name):
    server = ThreadedWSGIServer(("127.0.0.1", 0), QuietHandler)
    server.set_app(application)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url, cookie = f"http://127.0.0.1:{server.server_port}", settings.SESSION_COOKIE_NAME
    session = {"name": cookie, "value": signed_in(name).cookies[cookie].value, "url": url}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        context = browser.new_context(base_url=url)
        context.add_cookies([session])
        context.add_init_script(NOTE_WHEN_READY)
        yield context.new_page()
    server.shutdown()


def bodies_in(path):
    slug = f"s{secrets.token_hex(4)}"
    import_content(BENCH, slug, path)
    site = get_site(BENCH, slug)
    ids = list(Entry.objects.filter(content_type__site__slug=slug).values_list("id", flat=True))
    for entry in load_snapshots(BENCH, site, ids).values():
        for field in entry.content_type.fields.present_in(entry.data):
            for _, part in parts_by_locale(field, entry.data[field.id]):
                yield from (
                    (leaf.kind.name, text) for leaf, text in leaves_of(field, part) if leaf.kind.is_formatted
                )


def is_ready_soon(page, admin, posts):
    met = []
    for kind, post in posts.items():
        times = {f"{admin}/content/{kind}/new/": [], f"{admin}/entries/{post}/": []}
        for _ in range(ROUNDS + 1):
            for address, taken in times.items():
                page.goto(address)
                taken.append(page.evaluate("ready"))
        empty, long = (statistics.median(taken[1:]) for taken in times.values())
        print(f"{kind}: an empty form {empty:.0f} ms, {len(POST.split()):,} words {long:.0f} ms")
        met.append(within(f"{kind}, the post against an empty form", long / empty, 2))
    return all(met)


def loses_nothing(page, admin, corpus):
    page.goto(f"{admin}/content/both/new/")
    harmed = False
    for source, bodies in corpus.items():
        counts = Counter(bodies=len(bodies))
        for kind, text in bodies:
            counted, inexact = edit_each_block(
                page.locator(f"#field-{kind} .prose-editor"), FIELD_KINDS[kind], text
            )
            counts += counted
            for verdict, before, after in inexact:
                print(f"  {verdict}: {before!r}\n    as {after!r}", file=sys.stderr)
        print(f"{source}: {dict(counts)}")
        harmed |= bool(counts.keys() - HARMLESS)
    return not harmed


def main(folder=None):
    shop = Shop(0)
    shop.operator()
    types = [{"name": kind, "fields": [{"name": "body", "kind": kind}]} for kind in KINDS]
    both = {"name": "both", "fields": [{"name": kind, "kind": kind} for kind in KINDS]}
    site = define_types(BENCH, shop.site, [*types, both])
    texts = {"markdown": POST, "html": FIELD_KINDS["markdown"].export_html(POST)}
    written = write_entries(BENCH, site, [Create(kind, {"body": text}) for kind, text in texts.items()])
    posts = {kind: each.entry for kind, each in zip(texts, written, strict=True)}
    corpus = {
        source: sorted(
            {body for each in patterns for path in Path(folder).glob(each) for body in bodies_in(path)}
        )
        for source, patterns in (SOURCES.items() if folder else ())
    }
    with signed_in_page(site.slug) as page:
        admin = f"/admin/sites/{site.slug}"
        return loses_nothing(page, admin, corpus) if folder else is_ready_soon(page, admin, posts)


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]))
