"""The operations that take back one entry, and what is given up when one of them cannot go through."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

from cms.changesets.proposals.stored_operations import named_values
from cms.changesets.reverts.history import EarlierState, EntryHistory
from cms.core.errors import DuplicateValue, Invalid, Problem
from cms.core.strict_json import same_json
from cms.entries.diff import FieldPath, with_values
from cms.entries.reading.snapshots import Snapshot
from cms.entries.writing.publish_checks import Finding
from cms.schema.site_schema import SiteSchema

KeptChange = dict[str, Any]
_EDITED_SINCE = "Someone has changed this since, so the entry stays."


class EntryReversal:
    """It holds the values to put back but not the entry's versions, so thousands fit in memory."""

    def __init__(self, entry: Snapshot, history: EntryHistory) -> None:
        self.entry, self.content_type = entry.id, entry.content_type
        self.draft_version = entry.draft_version
        self.draft, self.live = EarlierState(), EarlierState()
        self._kept: dict[tuple[FieldPath | None, str], None] = {}
        self._dropped: set[str] = set()
        # Whether the entry goes altogether, and whether live is to be just what the draft will be.
        self._removes = self._alike = False
        if history.created:
            if not history.changed_by_others or (entry.deleted and not history.deleted_by_own):
                self._removes = bool(entry.live_version or not entry.deleted)
                return
            self._keep(history.changed_by_others, _EDITED_SINCE)
            history = history.since_others_edited()

        self.draft = draft = history.earlier_draft()
        self.live = live = history.earlier_live(stays=bool(draft.edited_by_others))
        self._keep([*draft.edited_by_others, *live.edited_by_others], _EDITED_SINCE)
        self._keep([*draft.kept, *live.kept], "Someone has changed this since.")
        if entry.deleted and not draft.exists:
            self._keep(draft.values, "The entry is deleted. Restoring it would bring this change back.")
            draft.values = {}
        elif live.exists and live.version:
            self._alike = same_json(
                with_values(history.data[entry.draft_version], draft.values),
                with_values(history.data[live.version], live.values),
            )

    def operations(self, site: SiteSchema) -> list[dict[str, Any]]:
        return [
            each | {"entry": self.entry} for each in self._wanted(site) if each["op"] not in self._dropped
        ]

    def kept(self) -> Iterator[KeptChange]:
        for path, reason in self._kept:
            name = self.content_type.field_names.get(path.field) if path else None
            about = {"entry": self.entry, "type": self.content_type.name, "field": name}
            yield about | ({"locale": path.locale} if path and path.locale else {}) | {"reason": reason}

    def give_up(self, operation: dict[str, Any], problem: Problem) -> None:
        """Only the fields that the problem names, if that can help; else the whole operation."""
        target, names = operation.get("target", "both"), []
        if isinstance(problem, DuplicateValue):
            target, names = problem.members["view"], [problem.members["field"]]
        elif isinstance(problem, Invalid):
            names = [
                each.path.split(".")[1] for each in problem.field_errors if each.path.startswith("data.")
            ]
        if self._give_up_fields(target, names, problem.detail):
            return
        if operation["op"] == "update":
            self._give_up_fields(operation["target"], self.content_type.by_name, problem.detail)
            return
        self._dropped |= {"restore", "publish"} if operation["op"] == "restore" else {operation["op"]}
        self._keep([None], problem.detail)

    def give_up_live(self, finding: Finding) -> bool:
        """Whether anything was given up. What is not, a reviewer can override."""
        reason, name = f"Live cannot be as it was. {finding.message}", finding.field or ""
        if self._give_up_fields("live", [name], reason):
            return True
        if finding.overridable:
            return False
        self.live = EarlierState()
        self._keep([None], reason)
        return True

    def _give_up_fields(self, target: str, names: Collection[str], reason: str) -> bool:
        views = {"draft": [self.draft], "live": [self.live], "both": [self.draft, self.live]}[target]
        field_names = self.content_type.field_names
        lost = [(view, path) for view in views for path in view.values if field_names[path.field] in names]
        for view, path in lost:
            del view.values[path]
            self._keep([path], reason)
            self._alike = False
        return bool(lost)

    def _keep(self, paths: Iterable[FieldPath | None], reason: str) -> None:
        self._kept |= {(path, reason): None for path in paths}

    def _wanted(self, site: SiteSchema) -> Iterator[dict[str, Any]]:
        def update(earlier: EarlierState, target: str) -> Iterator[dict[str, Any]]:
            if earlier.values:
                values = [(*path, value) for path, value in earlier.values.items()]
                yield {
                    "op": "update",
                    "base_version": live.version if target == "live" else self.draft_version,
                    "data": named_values(site, self.content_type, values),
                    "mode": "set",
                    "target": target,
                }

        draft, live = self.draft, self.live
        if self._removes:
            yield {"op": "delete"}
        if draft.exists:
            yield {"op": "restore", "target": "draft"}
        if live.exists and live.version:
            yield from update(draft, "draft")
            if self._alike:
                yield {"op": "publish"}
            else:
                yield {"op": "publish", "version": live.version}
                yield from update(live, "live")
        elif same_json(draft.values, live.values):
            yield from update(draft, "both")
        else:
            yield from update(draft, "draft")
            yield from update(live, "live")
        if live.exists is False:
            yield {"op": "unpublish"}
        if draft.exists is False:
            yield {"op": "delete", "target": "draft"}
