"""WordPress exports (WXR 1.0 to 1.2): a type for each post type and taxonomy, and attachments as assets."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta, timezone
from email.utils import parsedate_to_datetime
from html import unescape
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from cms.core.errors import Invalid
from cms.schema.kinds.links import ASSET_TYPE
from cms.schema.path_pattern import with_placeholders
from cms.transfer.formats.wordpress_links import BlogAddresses
from cms.transfer.formats.wordpress_pages import PATHS, BlogItem, BlogPages
from cms.transfer.formats.wordpress_paragraphs import with_paragraphs
from cms.transfer.formats.wordpress_shortcodes import with_players
from cms.transfer.formats.wordpress_types import AUTHOR, COMMENT, WordPressTypes, term_field
from cms.transfer.formats.wordpress_xml import XmlElement, channel_elements
from cms.transfer.reading.dates import parse_date_or_datetime, to_aware_datetime
from cms.transfer.reading.encoding import read_start
from cms.transfer.reading.numbers import as_json, parse_number
from cms.transfer.reading.scratch_store import ScratchStore
from cms.transfer.reading.source import Reading, Record, Ref, Source, Spliced, file_name
from cms.wording import quoted

# Each kind of term: its taxonomy, then where its slug, name, description and parent are.
_TERMS = {
    "wp:category": (
        "category",
        "wp:category_nicename",
        "wp:cat_name",
        "wp:category_description",
        "wp:category_parent",
    ),
    "wp:tag": ("post_tag", "wp:tag_slug", "wp:tag_name", "wp:tag_description", ""),
    "wp:term": ("", "wp:term_slug", "wp:term_name", "wp:term_description", "wp:term_parent"),
}
_SHOP_NUMBERS = ("price", "regular_price", "sale_price", "stock")
_LEFT_OUT = "Email and IP addresses of authors and commenters were left out."
_NAMES_REMEMBERED = 10_000
_LISTED = ("category", "tag")
_FOLLOW_THEIR_PARENT = ("attachment", "product_variation")
# Post types whose content is CSS, JSON or PHP's serialized data.
_NOT_PROSE = re.compile(
    r"custom_css|customize_changeset|oembed_cache|wp_(?:global_styles|font_)|acf-|wpcf7_|wpforms"
)
_INLINE_TAG = re.compile(
    r"</?(?:a|b|i|u|s|em|strong|span|sub|sup|code|small|mark|del|ins|cite)(?:\s[^<>]*+)?>"
)


class _Post(NamedTuple):
    post_type: str
    held: str | None
    follows: str


def recognizes(path: Path) -> bool:
    return path.suffix.lower() in (".xml", ".wxr") or bool(re.match(r"<\?xml|<rss", read_start(path)))


def read(source: Source) -> Reading:
    blog = _Blog(source)
    return Reading(blog.types.definitions, blog.records(), whole=True)


class _Blog:
    def __init__(self, source: Source) -> None:
        self.source, self.notes, self.types = source, source.notes, WordPressTypes()
        self.address = ""
        # The authors and terms that posts have named, so that each is given once.
        self._named: dict[tuple[str, ...], Ref] = {}
        # By post type: its path, if it has one, and whether it is a tree.
        self._paths: dict[str, tuple[str, bool]] = {}

    def records(self) -> Iterator[Record]:
        with ScratchStore() as self.shelf, ScratchStore() as items:
            self.addresses = BlogAddresses(
                self.shelf, lambda post_id: self.shelf.first(post_id) and self._post(post_id)
            )
            self.pages = BlogPages(self.source, self.shelf)
            yield from self._survey(items)
            self.pages.place_pages()
            for members in items.values():
                yield from self._item(XmlElement(*members))

    def _survey(self, items: ScratchStore) -> Iterator[Record]:
        """Authors and terms, and enough of each post to refer to it from anywhere. Posts wait in `items`."""
        version = ""
        for element in channel_elements(self.source):
            where = f"line {element.line}"
            if element.name == "item":
                items.put("", tuple(element))
            if element.name == "wp:wxr_version":
                version = element.text.strip()
            elif element.name in ("link", "wp:base_blog_url"):
                self.address = re.sub(r"^https?:(//)?(www\.)?", "", element.text.strip()).rstrip("/")
                self.addresses.home = f"https://{self.address}/"
            elif element.name == "wp:author":
                yield self._author(element.get("wp:author_login"), where, element)
            elif element.name in _TERMS:
                yield self._declared_term(element, where)
            elif element.name == "item" and element.get("wp:post_id"):
                post_type = element.get("wp:post_type") or "post"
                self.shelf.put(element.get("wp:post_id"), _Post(post_type, _held(element), _follows(element)))
                self._remember_addresses(element)
                pattern, in_tree = self._path_of(post_type)
                if pattern:
                    self.pages.see(self._placed_item(element, self._key(element), pattern), in_tree=in_tree)
        if not re.fullmatch(r"\d+\.\d+", version):
            raise Invalid.at("", "This is no WordPress export: its `wp:wxr_version` is missing or not valid.")

    def _remember_addresses(self, item: XmlElement) -> None:
        post_id, post_type = item.get("wp:post_id"), item.get("wp:post_type")
        if post_type == "attachment":
            self.addresses.add_file(item.get("wp:attachment_url") or item.get("guid"), post_id)
        if post_type not in ("nav_menu_item", "revision", "product_variation"):
            self.addresses.add_post(item.get("link"), post_id)
            for url in _earlier_links(item):
                self.addresses.add_old_address(url, post_id)

    def _path_of(self, post_type: str) -> tuple[str, bool]:
        """A type that the site has already keeps the path that it has, or stays without one."""
        if post_type in PATHS and post_type not in self._paths:
            self._paths[post_type] = PATHS[post_type], post_type == "page"
            if known := self.source.known.get(post_type):
                renamed = with_placeholders(
                    known.get("path", ""), {known.get("aliases", {}).get("slug"): "slug"}
                )
                self._paths[post_type] = renamed, "tree" in known
        return self._paths.get(post_type, ("", False))

    def _key(self, item: XmlElement) -> str:
        if post_id := item.get("wp:post_id"):
            return f"{self.address}?p={post_id}"
        return item.get("guid") or item.get("link") or item.get("title")

    def _placed_item(self, item: XmlElement, key: str, pattern: str) -> BlogItem:
        name, title = unquote(item.get("wp:post_name")), _words(item.get("title"))
        post_id, parent_id = item.get("wp:post_id"), item.get("wp:post_parent")
        is_held, order = bool(_held(item)), int(_number(item.get("wp:menu_order")) or 0)
        return BlogItem(key, post_id, pattern, name, title, parent_id, is_held, _where(item), order)

    def _place(self, item: XmlElement, post_type: str, key: str, data: dict[str, Any]) -> None:
        pattern, in_tree = self._path_of(post_type)
        if not pattern:
            return
        if post_type not in self.source.known:
            self.types.give_path(self.types.named("post", post_type), pattern, in_tree=in_tree)
        if "{slug}" in pattern:
            placed = self._placed_item(item, key, pattern)
            place = self.pages.place(placed, in_tree=in_tree)
            data["slug"] = place.slug
            if in_tree:
                data |= {"parent": self._post(place.parent_id), "menu_order": self.pages.order_of(placed)}

    def _old_addresses(self, item: XmlElement, post_type: str) -> tuple[str, ...]:
        earlier = [each for each in _earlier_links(item) if not self.addresses.is_current(each)]
        post_id, names = item.get("wp:post_id"), ("p", "page_id") if post_type == "page" else ("p",)
        by_id = [f"{self.addresses.home or '/'}?{name}={post_id}" for name in names if post_id]
        return tuple(filter(None, [item.get("link"), *earlier, *by_id]))

    def _html(self, stored: str) -> str | Spliced:
        """A text as WordPress shows it."""
        return self.addresses.spliced(with_paragraphs(with_players(stored))) if stored else ""

    def _record(self, type_name: str, key: str, data: dict[str, Any], where: str, **more: Any) -> Record:
        data = {name: value for name, value in data.items() if value not in (None, "", [], {})}
        for name, value in data.items():
            targets = value if isinstance(value, list) else [value]
            if isinstance(targets[0], Ref):
                self.types.refer(type_name, name, targets[0].types[0], many=isinstance(value, list))
            else:
                self.types.use(type_name, name)
        return Record(type_name, key, data, where, **more)

    def _author(self, login: str, where: str, element: XmlElement | None = None) -> Record:
        data = {"login": login, "name": login}
        if element:
            data["name"] = unescape(element.get("wp:author_display_name")) or login
            data |= {name: element.get(f"wp:author_{name}") for name in ("first_name", "last_name")}
            if element.get("wp:author_email"):
                self.notes.add("personal_data", _LEFT_OUT)
        return self._record(self.types.named(AUTHOR), f"login={login}", data, where, repeats=True)

    def _declared_term(self, element: XmlElement, where: str) -> Record:
        taxonomy, slug, name, description, parent = _TERMS[element.name]
        taxonomy = taxonomy or element.get("wp:term_taxonomy") or "term"
        record = self._term(taxonomy, element.get(slug), element.get(name), where)
        data = record.data | {
            "description": unescape(element.get(description)),
            "meta": _meta(element, "wp:termmeta"),
        }
        if element.get(parent):
            data["parent"] = Ref.to(record.type, f"slug={_slug(element.get(parent))}")
        self.shelf.count(f"{record.type}:{record.key}")
        self.shelf.put(f"{taxonomy}:{element.get(name)}", record.data["slug"])
        return self._record(record.type, record.key, data, where, repeats=True)

    def _term(self, taxonomy: str, slug: str, name: str, where: str) -> Record:
        slug = _slug(slug or self.shelf.first(f"{taxonomy}:{name}") or name)
        data = {"name": unescape(name) or slug, "slug": slug}
        return Record(self.types.named("term", taxonomy), f"slug={slug}", data, where, repeats=True)

    def _post(self, post_id: str) -> Ref | None:
        if not post_id or post_id == "0":
            return None
        if not (post := self.shelf.first(post_id)):
            self.notes.add(
                "missing_reference", "A reference to what is not in the file was left out.", f"post {post_id}"
            )
            return None
        type_name = ASSET_TYPE if post.post_type == "attachment" else self.types.named("post", post.post_type)
        return Ref.to(type_name, f"{self.address}?p={post_id}")

    def _inherited(self, post_id: str) -> str | None:
        """Why an ancestor is held back: a variation's picture follows the variation, and that its product."""
        seen = set()
        while post_id and post_id not in seen and (post := self.shelf.first(post_id)):
            if post.held:
                return str(post.held)
            seen.add(post_id)
            post_id = post.follows
        return None

    def _item(self, item: XmlElement) -> Iterator[Record]:
        where, post_type = _where(item), item.get("wp:post_type") or "post"
        key, held, meta = self._key(item), _held(item), _meta(item, "wp:postmeta")
        if (times := self.shelf.count(key)) > 1:
            self.notes.add("repeated_id", "An item has the id of an earlier one. Both were kept.", where)
            key = f"{key}#{times}"
        held = held or self._inherited(_follows(item))
        if post_type == "attachment":
            post = self._attachment(item, key, meta, where, held)
        else:
            data = self._post_data(item, meta)
            yield from self._add_author_and_terms(item, data, where)
            self._place(item, post_type, key, data)
            post = self._record(self.types.named("post", post_type), key, data, where, held=held)
            post.addresses = self._old_addresses(item, post_type)
        post.published = post.data.get("date")
        yield post
        for number, comment in enumerate(item.all("wp:comment"), 1):
            yield self._comment(comment, post, number)

    def _add_author_and_terms(self, item: XmlElement, data: dict[str, Any], where: str) -> Iterator[Record]:
        if len(self._named) > _NAMES_REMEMBERED:
            self._named.clear()
        if login := item.get("dc:creator"):
            if (login,) not in self._named:
                yield (author := self._author(login, where))
                self._named[login,] = Ref.to(author.type, author.key)
            data[AUTHOR] = self._named[login,]
        for names in _terms_of(item):
            if names not in self._named:
                yield (term := self._term(*names, where))
                self._named[names] = Ref.to(term.type, term.key)
                if term.type in _LISTED and self.shelf.count(f"{term.type}:{term.key}") == 1:
                    message = (
                        f"A {quoted(term.type)} that only posts name, and the file does not list, was made."
                    )
                    self.notes.add("unlisted_term", message, term.data["slug"])
            ref = self._named[names]
            if ref not in (terms := data.setdefault(term_field(ref.types[0]), [])):
                terms.append(ref)

    def _post_data(self, item: XmlElement, meta: dict[str, Any]) -> dict[str, Any]:
        body, excerpt = item.raw("content:encoded"), item.raw("excerpt:encoded") or item.get("description")
        data: dict[str, Any] = {
            "title": _words(item.get("title")),
            "slug": unquote(item.get("wp:post_name")),
            "body": body if _NOT_PROSE.match(item.get("wp:post_type")) else self._html(body),
            # Themes put a one-line excerpt in a paragraph of their own.
            "excerpt": self._html(excerpt) if "\n" in excerpt.strip() else self.addresses.spliced(excerpt),
            "date": self._time(item, "wp:post_date") or _published(item),
            "modified": self._time(item, "wp:post_modified"),
            "status": item.get("wp:status"),
            "link": item.get("link"),
            "wordpress_id": _number(item.get("wp:post_id")),
            "menu_order": _number(item.get("wp:menu_order")) or None,
            "sticky": item.get("wp:is_sticky") == "1" or None,
            "password_protected": bool(item.get("wp:post_password")) or None,
            "parent": self._post(item.get("wp:post_parent")),
            "featured_image": self._post(str(meta.pop("_thumbnail_id", ""))),
        }
        if item.get("wp:post_type") in ("product", "product_variation"):
            gallery = str(meta.pop("_product_image_gallery", "")).split(",")
            data |= {
                "sku": str(meta.pop("_sku", "")),
                "gallery": list(filter(None, map(self._post, gallery))),
            }
            for name in _SHOP_NUMBERS:
                # A variable product has several prices, and those stay in `meta`.
                if (number := _number(meta.get(f"_{name}"))) is not None and (
                    name != "stock" or not number % 1
                ):
                    data[name] = number
                    del meta[f"_{name}"]
        return data | {"meta": meta}

    def _attachment(
        self, item: XmlElement, key: str, meta: dict[str, Any], where: str, held: str | None
    ) -> Record:
        url = item.get("wp:attachment_url") or item.get("guid")
        data = {
            "filename": file_name(url),
            "title": _words(item.get("title")),
            "alt": unescape(str(meta.pop("_wp_attachment_image_alt", ""))),
            "caption": _words(item.get("excerpt:encoded")),
            "description": with_paragraphs(item.get("content:encoded")),
            "source_url": url,
        }
        if data["description"]:
            self.types.describe_assets()
        if meta:
            self.notes.add("attachment_meta", "Attachments' other meta was skipped.", where, len(meta))
        return Record(
            ASSET_TYPE, key, {name: value or None for name, value in data.items()}, where, held=held
        )

    def _comment(self, comment: XmlElement, post: Record, number: int) -> Record:
        if comment.get("wp:comment_author_email") or comment.get("wp:comment_author_IP"):
            self.notes.add("personal_data", _LEFT_OUT)
        type_name, parent = self.types.named(COMMENT), comment.get("wp:comment_parent")
        key = f"{post.key}&comment={comment.get('wp:comment_id') or number}"
        data = {
            "post": Ref.to(post.type, post.key),
            "parent": Ref.to(type_name, f"{post.key}&comment={parent}") if parent not in ("", "0") else None,
            "author_name": unescape(comment.get("wp:comment_author")),
            "author_url": comment.get("wp:comment_author_url"),
            "comment_type": comment.get("wp:comment_type"),
            "date": self._time(comment, "wp:comment_date"),
            "body": self._html(comment.raw("wp:comment_content")),
            "meta": _meta(comment, "wp:commentmeta"),
        }
        held = post.held or (None if comment.get("wp:comment_approved") == "1" else "unapproved")
        times = self.shelf.count(key)
        return self._record(
            type_name, key if times == 1 else f"{key}#{times}", data, f"line {comment.line}", held=held
        )

    def _time(self, element: XmlElement, name: str) -> str | None:
        """The blog's own time, with its distance from GMT. A draft's time in GMT is all zeros, which is none."""
        local, gmt = (parse_date_or_datetime(element.get(tag)) for tag in (name, f"{name}_gmt"))
        if not gmt:
            return to_aware_datetime(local, self.source.options.timezone).isoformat() if local else None
        moment = to_aware_datetime(gmt)
        offset = to_aware_datetime(local or gmt) - moment
        # Plugins sometimes move only one of the two.
        is_a_zone = abs(offset) <= timedelta(hours=14) and not offset % timedelta(minutes=15)
        return (moment.astimezone(timezone(offset)) if is_a_zone else moment).isoformat()


def _where(item: XmlElement) -> str:
    return f"line {item.line} ({quoted(item.get('title') or item.get('wp:post_type'))})"


def _earlier_links(item: XmlElement) -> list[str]:
    """Its permalink with each slug that it had before."""
    slugs = [
        each.get("wp:meta_value")
        for each in item.all("wp:postmeta")
        if each.get("wp:meta_key") == "_wp_old_slug"
    ]
    if not (slugs and (name := unquote(item.get("wp:post_name")))):
        return []
    before, found, after = unquote(item.get("link")).rpartition(f"/{name}")
    return [f"{before}/{slug}{after}" for slug in slugs if slug] if found and "//" in before else []


def _terms_of(item: XmlElement) -> Iterator[tuple[str, str, str]]:
    """Each one's taxonomy, slug and name."""
    categories = item.all("category")
    # WXR 1.0 lists each term twice, once without its slug.
    slugged = {each.text for each in categories if each.attributes.get("nicename")}
    for each in categories:
        slug, taxonomy = each.attributes.get("nicename", ""), each.attributes.get("domain") or "category"
        if slug or (each.text.strip() and each.text not in slugged):
            yield "post_tag" if taxonomy == "tag" else taxonomy, slug, each.text.strip()


def _words(html: str) -> str:
    """WordPress keeps a title as HTML."""
    return unescape(_INLINE_TAG.sub("", html))


def _held(item: XmlElement) -> str | None:
    if item.get("wp:post_password"):
        return "password-protected"
    status = item.get("wp:status") or "draft"
    if item.get("wp:post_type") == "revision":
        # Its status is `inherit`, but it holds an old text or an autosave.
        return "revision"
    if (
        status == "publish"
        and (gmt := parse_date_or_datetime(item.get("wp:post_date_gmt")))
        and to_aware_datetime(gmt) > datetime.now(UTC)
    ):
        return "scheduled"
    return None if status in ("publish", "inherit") else {"future": "scheduled"}.get(status, status)


def _follows(item: XmlElement) -> str:
    """The id of the post without which this one is not public, if there is one."""
    inherits = item.get("wp:post_type") in _FOLLOW_THEIR_PARENT or item.get("wp:status") == "inherit"
    return item.get("wp:post_parent") if inherits else ""


def _meta(element: XmlElement, name: str) -> dict[str, Any]:
    values: dict[str, list[str]] = {}
    for each in element.all(name):
        if each.raw("wp:meta_value"):
            values.setdefault(each.get("wp:meta_key"), []).append(each.raw("wp:meta_value"))
    return {key: several[0] if len(several) == 1 else several for key, several in values.items()}


def _published(item: XmlElement) -> str | None:
    try:
        return to_aware_datetime(parsedate_to_datetime(item.get("pubDate"))).isoformat()
    except ValueError:
        return None


def _number(text: object) -> int | float | None:
    number = parse_number(text.strip(), ".") if isinstance(text, str) and "," not in text else None
    return None if number is None else as_json(number)


def _slug(text: str) -> str:
    return "-".join(unquote(text).lower().split())
