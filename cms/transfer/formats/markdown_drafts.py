"""The ways in which a site generator is told not to show a page."""

import re
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import PurePosixPath
from typing import Any

from cms.core.errors import Invalid
from cms.transfer.formats.markdown_layout import DATED, SiteLayout
from cms.transfer.formats.markdown_settings import as_list
from cms.transfer.reading.field_names import snake_case
from cms.transfer.reading.name_hints import is_in_the_future
from cms.transfer.reading.statuses import read_status
from cms.wording import quoted

_STARTS = ("date", "pub_datetime", "publish_datetime", "published")
_HUGO_STARTS = ("publish_date", "publishdate", "pubdate", "pub_date", "published")
_HEXO_SKIPS = ("exclude", "ignore")
_NEVER = ("never", "false", False)
_ENDS = ("expiry_date", "expirydate", "unpublish_date", "unpublishdate")
# Pelican's header, MDX's exports and their like, which are no front matter.
_MARKER = re.compile(
    r"""^[\s#+:"']*+((?:(?:draft|hidden|private)["']?\s*+[:=]\s*+true|published["']?\s*+[:=]\s*+false"""
    r"|status:\s*+(?:draft|hidden|private|skip)))\b",
    re.IGNORECASE,
)
_HEAD_LINES = 20


class DraftRules:
    def __init__(self, layout: SiteLayout) -> None:
        # The imported folder may itself be the one for drafts.
        self._root_name, self._settings = layout.root.resolve().name, layout.settings
        # Patterns of paths, each with the front matter that its pages have unless they say otherwise.
        self._cascades: list[tuple[str, dict[str, Any]]] = []
        # Where no post has a date in its name, it is not Jekyll that reads them.
        self._has_undated_posts = not any(DATED.match(page.name) for page in layout.pages)
        self.see("hugo.toml", self._settings.hugo or {})

    def see(self, file: str, front_matter: dict[str, Any]) -> None:
        """Hugo hands a section's `cascade` down to its pages."""
        folder = PurePosixPath(file).parent
        for values in as_list(front_matter.get("cascade")):
            if isinstance(values, dict):
                target = values.get("target") or values.get("_target")
                path = target.get("path") if isinstance(target, dict) else None
                pattern = f"*{str(path).strip('/')}*" if path else (folder / "*").as_posix()
                self._cascades.append((pattern, {snake_case(name): each for name, each in values.items()}))

    def reason(self, file: str, data: dict[str, Any]) -> str | None:
        path = PurePosixPath(self._root_name, file)
        if "_drafts" in path.parts or (path.name[0] == "_" and not path.name.startswith("_index.")):
            return "draft"
        if skipped := self._skipped(in_project := self._settings.in_project(file)):
            return skipped
        said = _jekyll_defaults(self._settings.jekyll or {}, in_project)
        for pattern, values in self._cascades:
            said |= values if fnmatch(file, pattern) else {}
        said |= {name: value for name, value in data.items() if value is not None}
        # To Hugo, `date` counts only without a day of publishing, so a talk can be announced.
        is_announced = self._settings.hugo and any(
            is_in_the_future(said.get(name)) is False for name in _HUGO_STARTS
        )
        if any(is_in_the_future(said.get(name)) for name in _STARTS if not (is_announced and name == "date")):
            return "scheduled"
        if any(is_in_the_future(said.get(name)) is False for name in _ENDS):
            return "expired"
        build = said.get("build")
        # A page that is listed and not rendered still shows, as a part of others.
        if isinstance(build, dict) and all(build.get(key) in _NEVER for key in ("render", "list")):
            return "not rendered"
        return read_status(said).held

    def _skipped(self, path: PurePosixPath) -> str | None:
        """Why the generator would not read the file at all."""
        jekyll, hexo = self._settings.jekyll, self._settings.hexo
        hidden = {name for name in path.parts[:-1] if name[0] == "_" and name != "_posts"}
        if jekyll is not None:
            collections = jekyll.get("collections")
            names = collections if isinstance(collections, dict) else as_list(collections)
            hidden -= {f"_{name}" for name in names if isinstance(name, str)}
            hidden -= {each for each in hidden if each == jekyll.get("collections_dir")}
            if _is_listed(path, jekyll.get("include")) or path.name in as_list(jekyll.get("include")):
                return None
            if _is_listed(path, [*as_list(jekyll.get("exclude")), "vendor/bundle/"]):
                return "excluded in _config.yml"
            if "_posts" in path.parts and not DATED.match(path.stem) and not self._has_undated_posts:
                return "a post without a date in its name"
        if hexo and any(_is_listed(PurePosixPath(*path.parts[1:]), hexo.get(key)) for key in _HEXO_SKIPS):
            return "excluded in _config.yml"
        if hidden and (jekyll is not None or hexo is not None or path.parts[0] == "src"):
            return "in a folder whose name starts with `_`"
        if self._settings.hugo and _is_ignored_by_hugo(path, self._settings.hugo):
            return "in Hugo's `ignoreFiles`"
        return None


def unreadable_marker(data: dict[str, Any]) -> str | None:
    """A status that Remit does not know, or a line at the top of the text that looks like a draft's."""
    head = (data["body"] or "").partition("```")[0].split("\n", _HEAD_LINES)[:_HEAD_LINES]
    return read_status(data).unreadable or next(
        (found[1] for line in head if (found := _MARKER.match(line))), None
    )


def _is_listed(path: PurePosixPath, patterns: Any) -> bool:
    """A pattern is a glob, or the start of a path."""
    texts = (each.removeprefix("./").lstrip("/") for each in as_list(patterns) if isinstance(each, str))
    return any(each and (fnmatch(str(path), each) or str(path).startswith(each)) for each in texts)


def _is_ignored_by_hugo(path: PurePosixPath, settings: dict[str, Any]) -> bool:
    # Unlike `re`, it can give up on a pattern. Imported here, since it is slow to load.
    import regex

    for pattern in as_list(settings.get("ignorefiles")):
        try:
            if isinstance(pattern, str) and regex.search(pattern, f"/{path}", timeout=0.1):
                return True
        except (regex.error, TimeoutError):
            message = f"Remit cannot apply {quoted(pattern)}. Write it more simply, or remove it."
            raise Invalid.at("ignoreFiles", message) from None
    return False


def _jekyll_defaults(settings: dict[str, Any], path: PurePosixPath) -> dict[str, Any]:
    """Of the scopes that fit, the one with the longest path decides, and then one that names a type."""
    kind = next((name[1:] for name in path.parts[:-1] if name[0] == "_"), "pages")
    fitting = []
    for each in as_list(settings.get("defaults")):
        with suppress(AttributeError, KeyError, TypeError):
            scope = each.get("scope") or {}
            start = scope.get("path") or ""
            if scope.get("type", kind) == kind and (start in ("", ".", "/") or _is_listed(path, start)):
                fitting.append(((len(start), "type" in scope), each["values"]["published"]))
    return {"published": sorted(fitting, key=lambda each: each[0])[-1][1]} if fitting else {}
