"""A folder of Markdown with front matter, as Jekyll, Hugo and their kin keep one."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from cms.core import limits
from cms.core.errors import Invalid
from cms.schema.kinds.links import ASSET_TYPE
from cms.transfer.reading import front_matter, name_hints
from cms.transfer.reading.encoding import detect_encoding
from cms.transfer.reading.field_inference import FieldInferrer
from cms.transfer.reading.field_names import comparable_name, snake_case
from cms.transfer.reading.record_keys import keyed_definition
from cms.transfer.reading.source import Document, Reading, Record, Ref, Source, Spliced
from cms.transfer.reading.statuses import reason_not_to_publish
from cms.wording import quoted

_SUFFIXES = (".md", ".markdown", ".mdown", ".mkd", ".mdx")
_NOT_CONTENT = ("node_modules", "_site")
_DATED = re.compile(r"(\d{4}-\d\d-\d\d)-(.+)")
_IMAGE = re.compile(r"(?s:^```.*?^```)|`[^`\n]*`|!\[([^\]\n]*)\]\(([^()\s]+)", re.MULTILINE)
_LISTS = {"category": "categories", "categories": "categories", "tag": "tags", "tags": "tags"}
_FIXED: dict[str, Document] = {
    "path": {"label": "Path", "kind": "text"},
    "slug": {"label": "Slug", "kind": "text"},
    "title": {"label": "Title", "kind": "text"},
    "body": {"label": "Body", "kind": "markdown"},
    "categories": {"label": "Categories", "kind": "text", "many": True},
    "tags": {"label": "Tags", "kind": "text", "many": True},
}


def recognizes(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in _SUFFIXES


def read(source: Source) -> Reading:
    root = source.path if source.path.is_dir() else source.path.parent
    shapes: dict[str, FieldInferrer] = {}
    for path in _files(source):
        relative = path.relative_to(root)
        if (shown := os.fsencode(relative).decode(errors="replace")) != str(relative):
            raise Invalid.at(shown, "Its name is not UTF-8. Rename it.")
        if path.suffix.lower() not in _SUFFIXES:
            source.notes.add(
                "other_file", "Files that are not Markdown come in only if a text shows them.", str(relative)
            )
            continue
        type_name = source.options.type or _type_of(relative)
        shape = shapes.get(type_name) or shapes.setdefault(
            type_name, FieldInferrer(source, type_name, _FIXED)
        )
        shape.see(_document(source, path, relative), relative.as_posix())
    if not shapes:
        raise Invalid.at("", f"There is no Markdown file in {quoted(source.path.name)}.")
    key = snake_case(source.options.key or "path")
    definitions = [keyed_definition(name, shape.fields(), key) for name, shape in shapes.items()]
    return Reading(definitions, _records(source, root, shapes, key), whole=True)


def _files(source: Source) -> Iterator[Path]:
    if source.path.is_file():
        yield source.path
    for folder, folders, names in os.walk(source.path):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in _NOT_CONTENT)
        yield from (Path(folder, name) for name in sorted(names) if not name.startswith("."))


def _type_of(relative: Path) -> str:
    folders = [name for name in relative.parts[:-1] if name != "content"]
    if {"_posts", "_drafts", "posts"} & set(folders) or (not folders and _DATED.match(relative.stem)):
        return "post"
    name = snake_case(folders[0], "section") if folders else "page"
    return {"pages": "page", ASSET_TYPE: "asset_page"}.get(name, name)


def _document(source: Source, path: Path, relative: Path) -> dict[str, Any]:
    where = relative.as_posix()
    if path.stat().st_size > limits.ENTRY_BYTES:
        raise Invalid.at(where, f"It is longer than the {limits.ENTRY_BYTES:,} bytes that an entry holds.")
    text = path.read_text(detect_encoding(Source(path, source.options), where=where))
    matter, body = front_matter.split(text, where)
    stem = relative.parent.name or "index" if relative.stem in ("index", "_index") else relative.stem
    dated = _DATED.match(stem)
    document: dict[str, Any] = {"path": where, "slug": dated[2] if dated else stem}
    for key, value in matter.items():
        if plural := _LISTS.get(key.lower()):
            document[plural] = list(dict.fromkeys([*document.get(plural, []), *_terms(value, key, dated)]))
        elif comparable_name(key) in ("path", "body"):
            document[f"front_matter_{key}"] = value
        elif comparable_name(key) == "password":
            document["password_protected"] = bool(value)
        else:
            document["slug" if comparable_name(key) == "slug" else key] = value
    if dated and not any(comparable_name(key) == "date" for key in matter):
        document["date"] = dated[1]
    return document | {"body": body or None}


def _terms(value: Any, key: str, jekyll: object) -> list[str]:
    if isinstance(value, list):
        return [str(item) for item in value if item is not None]
    text = "" if value is None else str(value)
    if key.lower() not in _LISTS.values():
        return [text] if text else []
    # Jekyll parts a list at its spaces.
    parts = text.split() if jekyll and "," not in text else text.split(",")
    return [part.strip() for part in parts if part.strip()]


def _records(source: Source, root: Path, shapes: dict[str, FieldInferrer], key: str) -> Iterator[Record]:
    for path in _files(source):
        if path.suffix.lower() not in _SUFFIXES:
            continue
        relative = path.relative_to(root)
        where, type_name = relative.as_posix(), source.options.type or _type_of(relative)
        detect_encoding(source, path, where)
        data = shapes[type_name].convert(_document(source, path, relative), where)
        if data.get(key) in (None, ""):
            raise Invalid.at(where, f"It has no {quoted(key)}, which --key names.")
        held = _held(data, root.resolve().name / relative)
        if data["body"]:
            data["body"], assets = _with_pictures(data["body"], path, root, held)
            yield from assets
        yield Record(type_name, f"{key}={data[key]}", data, where, held=held)


def _held(data: dict[str, Any], path: Path) -> str | None:
    """`path` starts with the imported folder, which may itself be the one for drafts."""
    if "_drafts" in path.parts:
        return "draft"
    if name_hints.is_in_the_future(data.get("date")):
        return "scheduled"
    if any(name_hints.is_in_the_future(data.get(name)) is False for name in ("expiry_date", "expirydate")):
        return "expired"
    return reason_not_to_publish(data)


def _with_pictures(body: str, path: Path, root: Path, held: str | None) -> tuple[str | Spliced, list[Record]]:
    """Pictures that lie in the folder become assets, which the text then embeds."""
    parts: list[str | Ref] = []
    assets, done, root = [], 0, root.resolve()
    for match in _IMAGE.finditer(body):
        if not match[2] or "//" in match[2] or "\0" in (link := unquote(match[2])):
            continue
        places = (root / link[1:], root / "static" / link[1:]) if link[0] == "/" else (path.parent / link,)
        found = (place.resolve() for place in places if os.path.isfile(place))
        if file := next((place for place in found if place.is_relative_to(root)), None):
            key = file.relative_to(root).as_posix()
            data = {"filename": file.name, "alt": match[1] or None}
            assets.append(Record(ASSET_TYPE, key, data, key, held=held, repeats=True, file=file))
            parts += [body[done : match.start(2)] + "asset:", Ref.to(ASSET_TYPE, key)]
            done = match.end(2)
    return (Spliced((*parts, body[done:])) if parts else body), assets
