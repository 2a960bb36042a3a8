"""One entry's past, told in a line and held in memory, for the real planner to take back.

    Story("ed create price=1, ed publish, A both price=2, undo A")

Each step names whose work it is. `undo A` strikes out all of that name's, and is itself the work of `-A`.
"""

from dataclasses import replace
from types import SimpleNamespace
from unittest.mock import patch

from cms.changesets.models import Strike
from cms.changesets.reverts import planning, version_values
from cms.changesets.reverts.history import Past, PublicationStep, SetStep, VersionStep
from cms.changesets.reverts.strikes import operation_views
from cms.entries.diff import FieldPath, with_values
from cms.entries.writing.entry_state import EntryState
from cms.schema.conversion import DataConversion
from cms.schema.definition import Definition

ENTRY = "entry"
SITE = SimpleNamespace(field_names={})
FIELDS = {name: {"kind": "integer"} for name in ("price", "cost", "size", "stock", "weight")} | {
    "body": {"kind": "markdown"},
    "notes": {"kind": "markdown", "many": True},
    "rank": {"kind": "integer", "localized": True},
}
_REASONS = {
    "so the entry stays": "stays",
    "changed this since.": "changed",
    "A formula": "formula",
    "Restoring it": "deleted",
    "stays empty": "empty",
}


def defined(fields):
    listed = [{"id": name, "name": name} | each for name, each in fields.items()]
    return Definition(1, "shop", 1, {"name": "item", "fields": listed})


def values_in(words):
    """`rank.de=2` is a locale's value, `price=` clears one, and `_` stands for a line between paragraphs."""
    pairs = (each.split("=") for each in words)
    return {FieldPath(*name.split(".")): _value(name, text.replace("_", "\n\n")) for name, text in pairs}


def _value(name, text):
    return [text] if name == "notes" else text or None


def _paths(data):
    return {
        FieldPath(name, locale): part
        for name, value in data.items()
        for locale, part in (value if isinstance(value, dict) else {"": value}).items()
    }


def _name(field, locale):
    return f"{field}.{locale}" if locale else field


class Story:
    def __init__(self, line):
        self.steps, self.moves, self.sets, self.strikes = [], [], [], []
        self.content_type = defined(FIELDS)
        self.tell(line)

    def tell(self, line):
        for step in line.split(", "):
            by, verb, *words = step.split()
            if by == "undo":
                self.carry_out(self.plan(verb), f"-{verb}")
            else:
                self._do(by, verb, words)
        return self

    def plan(self, by, revived=None):
        """`revived` has, by view, the values of fields that come back."""
        strike = Strike(
            versions=[each.number for each in self.steps if each.change_set == by],
            publications=[*(each.id for each in self.moves if each.change_set == by), by],
            reversals=[by],
        )
        draft, live = self.state.draft, self.state.live
        entry = SimpleNamespace(
            id=ENTRY,
            content_type=self.content_type,
            draft_version=draft.number,
            live_version=live and live.number,
            deleted=draft.deleted,
        )
        back = {view: values_in((revived or {}).get(view, "").split()) for view in ("draft", "live")}

        def revived_values(history, sources):
            self.history = history
            return back

        fields = SimpleNamespace(sources=lambda *_: [], values=revived_values)
        with (
            patch.object(version_values, "load_versions_unchecked", self._load_versions),
            patch.multiple(
                planning,
                load_snapshots_unchecked=lambda *_: {ENTRY: entry},
                recorded_strikes=lambda _: {ENTRY: self.strikes},
                load_pasts=lambda *_: {ENTRY: Past(self.steps, self.moves, self.sets)},
            ),
        ):
            (reversal,) = planning._reverse_entries(SITE, [ENTRY], {ENTRY: strike}, fields)
        return reversal

    def carry_out(self, reversal, by="-"):
        """Returns the operations, then the draft and live as they leave them, then what is kept and why."""
        operations = reversal.operations(SITE)
        for each in operations:
            assert each["entry"] == ENTRY
            op, target = each["op"], each.get("target", "both")
            if op == "update":
                assert each["base_version"] == (
                    self.state.live.number if target == "live" else reversal.draft_version
                )
                self._update(target, _paths(each["data"]))
            else:
                self._move("remove" if (op, target) == ("delete", "both") else op, each.get("version"))
        self._record(by)
        if strike := reversal.strike(SITE):
            strike.change_set_id = by
            self.strikes.append(strike)
        words = [f"{each['op']} {each.get('target', each.get('version', ''))}".strip() for each in operations]
        kept = [
            f"{_name(each['field'] or 'entry', each.get('locale'))} "
            + next((word for part, word in _REASONS.items() if part in each["reason"]), "refused")
            for each in reversal.kept()
        ]
        views = [self._shown(each) for each in (self.state.draft, self.state.live)]
        done = ", ".join(words) or ("strike" if strike else "nothing")
        self.outcome = " | ".join([done, *views, *([", ".join(kept)] if kept else [])])
        return self.outcome

    def _do(self, by, verb, words):
        if verb == "create":
            self.state = EntryState.create(ENTRY, self.content_type, with_values({}, values_in(words)), "", 0)
        elif verb == "drops":
            self._drop_field(*words)
        elif verb == "locale":
            path, source = FieldPath("rank", words[0]), self._version(int(words[1]))
            live = with_values(self.state.live.data, {path: _paths(source.data)[path]})
            self.state.move_locales(live, source, words[:1])
        elif verb in ("draft", "live", "both"):
            # `cost=5<price` is what a formula made of the price.
            written = values_in(each.partition("<")[0] for each in words)
            sources = {
                path: FieldPath(each.partition("<")[2])
                for path, each in zip(written, words, strict=True)
                if "<" in each
            }
            base = self.state.draft.number
            self._update(verb, written)
            self._record(by)
            prints = {path: version_values.fingerprint_of(value) for path, value in written.items()}
            views, newest, live = operation_views("update", verb), len(self.steps), self.state.live
            step = SetStep(by, views, prints, newest, len(self.moves), base, sources)
            self.sets.append((step, newest, live and live.number))
        else:
            self._move(verb, *map(int, words))
        self._record(by)

    def _drop_field(self, name):
        """Later versions lack it. The planner is given a definition to which it has come back."""
        state, revision = self.state, self.content_type.revision + 1
        reshapes = (*self.content_type.reshapes, DataConversion(revision, "", {}, frozenset([name])))
        state.content_type = self.content_type = replace(
            self.content_type, revision=revision, reshapes=reshapes
        )
        state.draft, state.live = (
            each and replace(each, data=with_values(each.data, {FieldPath(name): None}))
            for each in (state.draft, state.live)
        )

    def _update(self, target, values):
        draft, live = self.state.draft.data, self.state.live
        self.state.amend(
            draft if target == "live" else with_values(draft, values),
            with_values(live.data, values) if live and target != "draft" else None,
            "updated",
            "",
        )

    def _move(self, verb, version=None):
        """`delete` is of the draft alone, and `remove` takes the entry down too."""
        state = self.state
        if verb == "restore" or (verb in ("delete", "remove") and not state.draft.deleted):
            state.move_draft(state.draft.data, "restore" if verb == "restore" else "delete", verb, "")
        if verb == "publish":
            state.move_live(self._version(version) if version else state.draft)
        if verb in ("unpublish", "remove"):
            state.move_live(None)

    def _record(self, by):
        takes_back = by.startswith("-")
        for new in self.state.versions[len(self.steps) :]:
            about = new.content.number, new.parent, new.operation, new.live_only, new.changed
            self.steps.append(VersionStep(*about, 1, by, takes_back))
        for before, after in self.state.publications[len(self.moves) :]:
            place, previous = len(self.moves), before or (self.moves[-1].before if self.moves else None)
            self.moves.append(
                PublicationStep(f"p{place}", place, before, after, previous, len(self.steps), by, takes_back)
            )

    def _version(self, number):
        return self.state.versions[number - 1].content

    def _load_versions(self, site, wanted):
        return {
            key: SimpleNamespace(
                data=self._version(key[1]).data,
                revision=self._version(key[1]).revision,
                content_type=self.content_type,
            )
            for key in wanted
        }

    def _shown(self, version):
        if version is None or version.deleted:
            return "-"
        values = sorted(_paths(version.data).items())
        words = (f"{_name(*path)}={value[0] if isinstance(value, list) else value}" for path, value in values)
        return " ".join(words).replace("\n\n", "_")
