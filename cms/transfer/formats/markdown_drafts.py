"""The ways in which a site generator is told not to show a page."""

import re
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath
from typing import Any

import yaml

from cms.transfer.reading.name_hints import is_in_the_future
from cms.transfer.reading.statuses import reason_not_to_publish, unreadable_status

_STARTS = ("date", "pub_datetime", "publish_datetime", "published")
_ENDS = ("expiry_date", "expirydate", "unpublish_date", "unpublishdate")
# Pelican's header, MDX's exports and their like, which are no front matter.
_MARKER = re.compile(
    r"""^[\s#+:"']*+((?:(?:draft|hidden|private)["']?\s*+[:=]\s*+true|published["']?\s*+[:=]\s*+false"""
    r"|status:\s*+(?:draft|hidden|private|skip)))\b",
    re.IGNORECASE,
)
_HEAD_LINES = 20


class DraftRules:
    def __init__(self, root: Path) -> None:
        # The imported folder may itself be the one for drafts.
        self._root_name = root.resolve().name
        # Patterns of paths, each with the front matter that its pages have unless they say otherwise.
        self._defaults: list[tuple[str, dict[str, Any]]] = _jekyll_defaults(root)

    def see(self, file: str, front_matter: dict[str, Any]) -> None:
        """Hugo hands a section's `cascade` down to its pages."""
        cascade, folder = front_matter.get("cascade"), PurePosixPath(file).parent
        for values in cascade if isinstance(cascade, list) else [cascade]:
            if isinstance(values, dict):
                target = values.get("target") or values.get("_target")
                path = target.get("path") if isinstance(target, dict) else None
                pattern = f"*{str(path).strip('/')}*" if path else (folder / "*").as_posix()
                self._defaults.append((pattern, values))

    def reason(self, file: str, data: dict[str, Any]) -> str | None:
        path = PurePosixPath(self._root_name, file)
        if "_drafts" in path.parts or (path.name[0] == "_" and not path.name.startswith("_index.")):
            return "draft"
        said: dict[str, Any] = {}
        for pattern, values in self._defaults:
            said |= values if fnmatch(file, pattern) else {}
        said |= {name: value for name, value in data.items() if value is not None}
        if any(is_in_the_future(said.get(name)) for name in _STARTS):
            return "scheduled"
        if any(is_in_the_future(said.get(name)) is False for name in _ENDS):
            return "expired"
        build = said.get("build")
        # A page that is listed and not rendered still shows, as a part of others.
        if isinstance(build, dict) and all(build.get(key) in ("never", False) for key in ("render", "list")):
            return "not rendered"
        return reason_not_to_publish(said)


def unreadable_marker(data: dict[str, Any]) -> str | None:
    """A status that Remit does not know, or a line at the top of the text that looks like a draft's."""
    head = (data["body"] or "").partition("```")[0].split("\n", _HEAD_LINES)[:_HEAD_LINES]
    return unreadable_status(data) or next(
        (found[1] for line in head if (found := _MARKER.match(line))), None
    )


def _jekyll_defaults(root: Path) -> list[tuple[str, dict[str, Any]]]:
    defaults = []
    # Settings that Jekyll could not read either hold nothing back.
    with suppress(OSError, ValueError, AttributeError, TypeError, yaml.YAMLError):
        for each in yaml.safe_load((root / "_config.yml").read_text("utf-8-sig")).get("defaults") or []:
            scope, values = each.get("scope") or {}, each.get("values") or {}
            path = str(scope.get("path") or "").strip("/")
            collection = f"*_{scope['type']}/" if scope.get("type") not in (None, "pages") else ""
            if "published" in values:
                defaults.append((f"{path or collection}*", {"published": values["published"]}))
    return sorted(defaults, key=lambda each: len(each[0]))
