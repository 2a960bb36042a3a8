"""What a file's place in a site generator's folder says: its type, its slug and its language."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from django.conf.locale import LANG_INFO

from cms.core.errors import Invalid
from cms.schema.kinds.links import ASSET_TYPE
from cms.transfer.formats.markdown_settings import GeneratorSettings
from cms.transfer.reading.field_names import snake_case
from cms.transfer.reading.source import Source

MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdown", ".mkd", ".mkdn", ".mdx")
DATED = re.compile(r"(\d{4}-\d\d?-\d\d?)-(.+)")
# Outside a folder of posts, only this form makes a file a post.
_FULLY_DATED = re.compile(r"\d{4}-\d\d-\d\d-.")
_NOT_CONTENT = ("node_modules", "_site")
_POST_FOLDERS = {"_posts", "_drafts", "posts"}
# Where Astro, Hugo and Hexo keep content. `src/pages` is a section of its own.
_ROOTS = (("src", "content"), ("src", "data"), ("src",), ("content",), ("source",))
_TEMPLATE_FOLDERS = ("archetypes", "scaffolds", "themes")
_INDEXES = ("index", "_index")
_LANGUAGE = re.compile(r"([a-z]{2})(?:-([a-zA-Z]{2}|[a-zA-Z]{4}))?")


class SourcePage(NamedTuple):
    """One entry-to-be."""

    type: str
    # Its file's path, without the language.
    path: str
    # Its file's name, or a bundle's folder's.
    name: str
    # Its files' paths by locale. Without translations, the one locale is "".
    files: dict[str, str]


class SiteLayout:
    def __init__(self, source: Source) -> None:
        self._source = source
        self.root = source.path if source.path.is_dir() else source.path.parent
        self._is_project = any((self.root / name).is_dir() for name in ("content", "source"))
        files = list(self._content_files())
        tops = {inner.parts[0] for file in files if len((inner := _inside_root(file)).parts) > 1}
        languages = {top for top in tops if _locale(top)}
        # Hugo can also keep a folder for each language. One such name alone may be a section, such as `it`.
        self._language_folders = languages if len(languages) > 1 and languages == tops else set()
        self.settings = GeneratorSettings(self.root)
        self._hugo = self.settings.hugo or {}
        places = self._with_real_languages({file: self._without_language(file) for file in files})
        self._in_section = Counter(
            _inside_root(path).parts[0] for path in {path for path, _ in places.values()}
        )
        self.locales: list[str] = []
        self.pages = self._pages(places)

    def _content_files(self) -> Iterator[Path]:
        for path in self._files():
            relative = path.relative_to(self.root)
            if (shown := os.fsencode(relative).decode(errors="replace")) != str(relative):
                raise Invalid.at(shown, "Its name is not UTF-8. Rename it.")
            if self._is_project and relative.parts[0] in _TEMPLATE_FOLDERS:
                self._source.notes.add("template", "Themes and templates were skipped.", str(relative))
            elif path.suffix.lower() in MARKDOWN_SUFFIXES or self._is_html_post(path, relative):
                yield relative
            else:
                message = "Files that are not Markdown or posts come in only if a text shows them."
                self._source.notes.add("other_file", message, str(relative))

    def _files(self) -> Iterator[Path]:
        if self._source.path.is_file():
            yield self._source.path
        for folder, folders, names in os.walk(self._source.path):
            folders[:] = sorted(each for each in folders if each[0] != "." and each not in _NOT_CONTENT)
            yield from (Path(folder, name) for name in sorted(names) if not name.startswith("."))

    def _is_html_post(self, path: Path, relative: Path) -> bool:
        """Elsewhere, HTML with front matter is a template."""
        if path.suffix.lower() not in (".html", ".htm"):
            return False
        folders = {self.root.resolve().name, *relative.parts[:-1]}
        if folders & {"_posts", "_drafts"}:
            return True
        with path.open("rb") as file:
            has_front_matter = file.read(6).removeprefix(b"\xef\xbb\xbf").startswith((b"---", b"+++"))
        return has_front_matter and bool(folders & {"content", "posts"} or DATED.match(path.stem))

    def _without_language(self, file: Path) -> tuple[Path, str]:
        inner = _inside_root(file)
        if (top := inner.parts[0]) in self._language_folders:
            return Path(*file.parts[: -len(inner.parts)], *inner.parts[1:]), _locale(top)
        stem, _, last = file.stem.rpartition(".")
        return (file.with_stem(stem), _locale(last)) if stem and _locale(last) else (file, "")

    def _with_real_languages(self, places: dict[Path, tuple[Path, str]]) -> dict[Path, tuple[Path, str]]:
        """`socket.io.md` is not in Ido. The settings, a translation or an index file must bear a language out."""
        files_of = Counter(path for path, _ in places.values())
        real = {locale for path, locale in places.values() if files_of[path] > 1 or path.stem in _INDEXES}
        if isinstance(languages := self._hugo.get("languages"), dict):
            real |= {_locale(name.lower()) for name in languages}
        real |= set(map(_locale, self._language_folders))
        return {file: place if place[1] in real else (file, "") for file, place in places.items()}

    def _pages(self, places: dict[Path, tuple[Path, str]]) -> list[SourcePage]:
        pages: dict[tuple[str, str], SourcePage] = {}
        for file, (path, locale) in places.items():
            type_name = self._type_of(file, path)
            known = self._source.known_fields(type_name) if locale else {}
            if known and not known.get("body", known.get("title", {})).get("localized"):
                message = (
                    "A translation is an entry of its own, since its type is not localized on this site."
                )
                self._source.notes.add("translation", message, file.as_posix())
                path, locale = file, ""
            name = path.parent.name or "index" if path.stem in _INDEXES else path.stem
            page = pages.setdefault(
                (type_name, path.as_posix()), SourcePage(type_name, path.as_posix(), name, {})
            )
            page.files[locale] = file.as_posix()
        translated = {page.type for page in pages.values() if any(page.files)}
        if translated:
            self._name_locales([page for page in pages.values() if page.type in translated])
        return list(pages.values())

    def _name_locales(self, pages: list[SourcePage]) -> None:
        """A file that names no language is in the default one."""
        used = Counter(locale for page in pages for locale in page.files)
        default = _locale(str(self._hugo.get("defaultcontentlanguage")).lower()) or (
            "en" if {"", "en"} & used.keys() else used.most_common(1)[0][0]
        )
        for page in pages:
            if "" in page.files and default in page.files:
                raise Invalid.at(
                    page.files[""],
                    f"Its language is not known, and {page.files[default]} is the one in `{default}`. "
                    "Add the language to its name, or set `defaultContentLanguage` in hugo.toml.",
                )
            if "" in page.files:
                page.files[default] = page.files.pop("")
        self.locales = [default, *sorted(used.keys() - {"", default})]

    def _type_of(self, file: Path, path: Path) -> str:
        if self._source.options.type:
            return self._source.options.type
        # A site that has the file under its top folder's name keeps it there, or it would come in twice.
        by_top_folder = _type_named_by([name for name in file.parts[:-1] if name != "content"], file.stem)
        if by_top_folder not in ("page", "post") and "path" in self._source.known_fields(by_top_folder):
            return by_top_folder
        inner = _inside_root(path)
        if len(inner.parts) == 2 and inner.stem == "index" and self._in_section[inner.parts[0]] == 1:
            # A bundle: one page in a folder with its pictures.
            return "post" if by_top_folder == "post" else _type_named_by([], inner.parts[0])
        return _type_named_by([name for name in inner.parts[:-1] if name != "content"], inner.stem)


def day_of(dated: re.Match[str]) -> str:
    """Jekyll takes `2024-3-5` too."""
    return "-".join(part.zfill(2) for part in dated[1].split("-"))


def path_in_content(path: str) -> str:
    return _inside_root(Path(path)).as_posix()


def _inside_root(file: Path) -> Path:
    root = next((each for each in _ROOTS if file.parts[:-1][: len(each)] == each), ())
    return Path(*file.parts[len(root) :]) if root else file


def _type_named_by(folders: list[str], stem: str) -> str:
    if _POST_FOLDERS & set(folders) or (not folders and _FULLY_DATED.match(stem)):
        return "post"
    name = snake_case(folders[0], "section") if folders else "page"
    return {"pages": "page", ASSET_TYPE: "asset_page"}.get(name, name)


def _locale(name: str) -> str:
    """`pt-br` is `pt-BR`. Empty for what is no language, such as the `js` of `node.js.md`."""
    found = _LANGUAGE.fullmatch(name)
    if not found or found[1] not in {"zh", *LANG_INFO}:
        return ""
    region = found[2] or ""
    return found[1] + (region and f"-{region.upper() if len(region) == 2 else region.title()}")
