"""The operations that take back one entry, and what is given up when one of them cannot go through."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from cms.changesets.models import Strike
from cms.changesets.proposals.stored_operations import named_values
from cms.changesets.reverts.strikes import EVERY_FIELD, EXISTENCE, operation_views, whole_views
from cms.changesets.reverts.striking import EarlierState, Striking
from cms.core.errors import DuplicateValue, Invalid, Problem
from cms.core.strict_json import same_json
from cms.entries.diff import FieldPath, with_values
from cms.entries.models import DRAFT, LIVE
from cms.entries.writing.findings import Finding
from cms.schema.site_schema import SiteSchema

KeptChange = dict[str, Any]
_EDITED_SINCE = "Someone has changed this since, so the entry stays."
_CALCULATED = "A formula worked this out from a value that is taken back. Its result stands, so check it."
_STAYS_DELETED = "The entry is deleted. Restoring it would bring this change back."
_STAYS_EMPTY = "The entry is deleted, so this field stays empty. An older version of it has the value."


class EntryReversal:
    """It holds the values to put back but not the entry's versions, so thousands fit in memory."""

    def __init__(self, striking: Striking, revived: Mapping[str, Mapping[FieldPath, Any]]) -> None:
        """`revived` has, by view, the values of fields that come back to the entry's type."""
        history, entry = striking.history, striking.history.entry
        self.entry, self.content_type = entry.id, entry.content_type
        self.draft_version, self._strike = entry.draft_version, striking.new
        self._kept: dict[tuple[FieldPath | None, str], None] = {}
        self._dropped: set[str] = set()
        # Whether the entry goes altogether, and whether live is to be just what the draft will be.
        self._removes = self._alike = False
        self._keep(striking.spare_what_others_built_on(), _EDITED_SINCE)
        self.draft = draft = striking.earlier_draft()
        self.live = live = striking.earlier_live(stays=bool(draft.edited_by_others))
        for view, earlier in ((DRAFT, draft), (LIVE, live)):
            if EXISTENCE not in earlier.struck:
                self._spare(view, EXISTENCE)
        is_gone = entry.deleted and not draft.exists and not live.edited_by_others
        if striking.strikes_creation and (draft.exists is False or is_gone):
            self._removes = draft.exists is False or live.exists is False
            self._spare(DRAFT, EVERY_FIELD)
            self._spare(LIVE, EVERY_FIELD)
            return

        # What taking back arrives at, even nothing, is older than what the field had when it was removed.
        for earlier, back, version in (
            (draft, revived[DRAFT], entry.draft_version),
            (live, revived[LIVE] if live.version else {}, live.version),
        ):
            for path, value in back.items():
                if path not in earlier.struck or history.value(version, path).fingerprint:
                    earlier.values.setdefault(path, value)
        self._keep([*draft.edited_by_others, *live.edited_by_others], _EDITED_SINCE)
        calculated = [*draft.calculated, *live.calculated]
        self._keep(calculated, _CALCULATED)
        later = [path for path in (*draft.kept, *live.kept) if path not in calculated]
        self._keep(later, "Someone has changed this since.")
        if entry.deleted and not draft.exists:
            for path in list(draft.values):
                self._spare(DRAFT, path)
                self._keep([path], _STAYS_EMPTY if path in revived[DRAFT] else _STAYS_DELETED)
        elif live.exists and live.version:
            self._alike = same_json(
                with_values(history.values.data(entry.id, entry.draft_version), draft.values),
                with_values(history.values.data(entry.id, live.version), live.values),
            )

    def strike(self, site: SiteSchema) -> Strike | None:
        """Unsaved. None if all that it would strike out is struck out already, or has to stay."""
        self._strike.operations = [
            [each["op"], view]
            for each in self.operations(site)
            for view in operation_views(each["op"], each.get("target"))
        ]
        # One that only refills a revived field is stored too, since it marks what is written as nobody's edit.
        return self._strike if self.draft.struck or self.live.struck or self._strike.operations else None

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
            target, names = problem.members.get("view", target), [problem.members.get("field", "")]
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
        if operation["op"] == "delete" and not self._removes:
            self._spare(DRAFT, EXISTENCE)
            return
        for view in [LIVE] if operation["op"] in ("publish", "unpublish") else [DRAFT, LIVE]:
            self._spare(view, EXISTENCE)
            self._spare(view, EVERY_FIELD)

    def give_up_live(self, finding: Finding) -> bool:
        """Whether anything was given up. What is not, a reviewer can override."""
        reason, name = f"Live cannot be as it was. {finding.message}", finding.field or ""
        if self._give_up_fields("live", [name], reason):
            return True
        if finding.overridable:
            return False
        self.live = EarlierState()
        self._strike.spared += whole_views([LIVE])
        self._keep([None], reason)
        return True

    def _give_up_fields(self, target: str, names: Collection[str], reason: str) -> bool:
        field_names = self.content_type.field_names
        lost = [
            (view, path)
            for view in operation_views("update", target)
            for path in self._earlier(view).values
            if field_names[path.field] in names
        ]
        for view, path in lost:
            self._spare(view, path)
            self._keep([path], reason)
            self._alike = False
        return bool(lost)

    def _earlier(self, view: str) -> EarlierState:
        return self.draft if view == DRAFT else self.live

    def _spare(self, view: str, path: FieldPath) -> None:
        """The value does not go back, so its changes still stand, and a later attempt can take them back."""
        earlier = self._earlier(view)
        self._strike.spared.append([view, *path])
        for each in {*earlier.values, *earlier.struck} - {EXISTENCE} if path == EVERY_FIELD else [path]:
            earlier.values.pop(each, None)
            earlier.struck.discard(each)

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
            return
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
