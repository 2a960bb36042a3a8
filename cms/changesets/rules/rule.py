"""A rule on its type: which entries it matches, and what it asks of each."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from cms.changesets.rules.formulas import FieldFormula
from cms.changesets.rules.shapes import UpdateWhereOp
from cms.core import limits
from cms.core.actor import Actor, Operation
from cms.core.errors import FieldError, Invalid, TooLarge, UnexpectedCount
from cms.core.strict_json import check_json
from cms.entries.diff import Change, FieldPath, value_at
from cms.entries.models import DraftOrLive, Entry
from cms.entries.readable import ReadableType, check_reads_drafts
from cms.entries.reading.conditions import FieldInLocale, parse_field_in_locale
from cms.entries.reading.filtersets import EntryFilterSet, filter_parameters
from cms.entries.reading.snapshots import load_snapshots
from cms.entries.writes import TextEdit
from cms.schema.definition import Data
from cms.schema.facts import name_facts
from cms.schema.site_schema import SiteSchema, get_content_type
from cms.schema.values import leaves_of
from cms.wording import counted, did_you_mean, quoted

# Why a matching entry is left alone.
EMPTY_SOURCE, NO_TEXT, UNCHANGED = "empty_source", "no_text", "unchanged"
_ENTRIES_AT_A_TIME = 100


@dataclass(frozen=True)
class EntryUpdate:
    """What a rule asks of one entry, as a client would send it."""

    data: dict[str, Any]
    edits: list[TextEdit]


class Rule:
    """Making one checks the rule and finds its entries, as the actor may read them."""

    def __init__(self, actor: Actor, site: SiteSchema, op: UpdateWhereOp) -> None:
        self.actor, self.site, self.op = actor, site, op
        self.content_type = get_content_type(actor, site, op.type, Operation.UPDATE)
        check_reads_drafts(actor, self.content_type)
        self.readable = ReadableType.of(actor, site, self.content_type)
        self.seen = self.readable.seen
        check_json(op.model_dump(by_alias=True))
        # By a list's parameter.
        self.filters = filter_parameters(op.filter, self.seen)
        self.entry_ids, count = self._match()
        self._check_field_names()
        self.formulas = self._parse_formulas()
        self.edits = self._parse_edits()
        self._check_count(count)

    def drafts(self) -> Iterator[tuple[str, int, Data]]:
        """Each entry's id, and its draft's number and whole data."""
        entries = Entry.objects.readable_by(self.actor, self.site).filter(
            id__in_list=self.entry_ids, deleted=False
        )
        rows = entries.order_by("id").values_list("id", "draft__number", "draft__revision", "draft__data")
        for entry, number, revision, stored in rows.iterator(_ENTRIES_AT_A_TIME):
            yield entry, number, self.content_type.upgrade(stored, revision)

    def update_for(self, stored: Data) -> EntryUpdate | str:
        """Or why the entry is skipped. It is skipped whole, so that none gets half of a sale."""
        data = dict(self.op.data)
        for formula in self.formulas:
            field, locale = formula.target.field, formula.target.locale
            try:
                value = formula.result(stored, self.site.field_names)
            except Invalid as invalid:
                raise Invalid(invalid.under(f"set.{field.name}")) from None
            if value is None:
                return EMPTY_SOURCE
            # A list that loses its last item is empty, as one that never had any.
            value = None if value == [] else value
            data[field.name] = data.get(field.name, {}) | {locale: value} if locale else value
        edits = self._edits_that_apply(stored) if self.edits else []
        return EntryUpdate(data, edits) if data or edits else NO_TEXT

    def _edits_that_apply(self, stored: Data) -> list[TextEdit]:
        texts: dict[tuple[str, str], list[str]] = {}
        found = []
        for slot, edit in self.edits:
            if slot.key not in texts:
                leaves = leaves_of(slot.field, value_at(stored, FieldPath(*slot.key)))
                names = self.site.field_names
                texts[slot.key] = [name_facts(item, names) for leaf, item in leaves if leaf.kind.is_prose]
            growth = max(len(edit.replace) - len(edit.find), 0)
            if count := sum(text.count(edit.find) for text in texts[slot.key]):
                found.append(edit)
                if count * growth + sum(map(len, texts[slot.key])) > limits.ENTRY_BYTES:
                    break  # The update is refused for its size.
                texts[slot.key] = [text.replace(edit.find, edit.replace) for text in texts[slot.key]]
        return found

    def _match(self) -> tuple[list[str], int]:
        try:
            plan = EntryFilterSet(
                self.filters, actor=self.actor, readable=self.readable, view=DraftOrLive.DRAFT
            ).query_plan()
        except Invalid as invalid:
            errors = [
                FieldError(each.path.removeprefix("data."), each.message) for each in invalid.field_errors
            ]
            raise Invalid([each.under("filter") for each in errors]) from None
        ids = [row.entry for row in plan.take(None, limits.OPERATIONS_PER_CHANGE_SET + 1)]
        return ids, len(ids) if len(ids) <= limits.OPERATIONS_PER_CHANGE_SET else plan.count(None)

    def _check_count(self, count: int) -> None:
        expect, limit = self.op.expect, limits.OPERATIONS_PER_CHANGE_SET
        matches = f"The filter matches {counted(count, 'entry', 'entries')}"
        if expect is not None and expect != count:
            raise UnexpectedCount(f"{matches}, not {expect:,}. Check the filter, or `expect`.", count=count)
        if count > limit:
            raise TooLarge(
                f"{matches}, and a change set holds at most {limit:,}. Split the work: narrow the filter, such "
                "as by one field's value or range, and put each part in a change set of its own.",
                limit=limit,
                count=count,
            )

    def _check_field_names(self) -> None:
        named = {f"set.{name[:80]}": name.partition(".")[0] for name in self.op.set}
        named |= {f"data.{name[:80]}": name for name in self.op.data}
        named |= {f"edits.{index}.field": edit.field for index, edit in enumerate(self.op.edits)}
        unknown = {path: name for path, name in named.items() if name not in self.seen.by_name}
        if not unknown:
            return
        # As in an update, the scope refuses a name before validation does.
        for draft in load_snapshots(self.actor, self.site, self.entry_ids[:1]).values():
            change = Change(draft.id, draft.data, draft.data, (), tuple(unknown.values()))
            self.actor.check_write(self.content_type, Operation.UPDATE, change)
        path, name = next(iter(unknown.items()))
        hint = did_you_mean(name, self.seen.by_name)
        raise Invalid.at(path, f"{quoted(self.seen.name)} has no field {quoted(name)}. {hint}")

    def _parse_formulas(self) -> list[FieldFormula]:
        formulas: dict[tuple[str, str], FieldFormula] = {}
        for name, steps in self.op.set.items():
            try:
                formula = FieldFormula.parse(self.site, self.seen, name, steps)
                if formula.target.key in formulas or self._is_in_data(formula.target):
                    raise Invalid.at("", "The rule gives this field a value twice.")
            except Invalid as invalid:
                raise Invalid(invalid.under(f"set.{name[:80]}")) from None
            formulas[formula.target.key] = formula
        return list(formulas.values())

    def _parse_edits(self) -> list[tuple[FieldInLocale, TextEdit]]:
        edits = []
        for index, edit in enumerate(self.op.edits):
            name = edit.field if edit.locale is None else f"{edit.field}.{edit.locale}"
            try:
                slot = parse_field_in_locale(self.site, self.seen, name)
                if not any(each.kind.is_prose for each in slot.field.walk()):
                    raise Invalid.at(
                        "", f"{quoted(edit.field)} holds no running text. Send its value in `data`."
                    )
                if self._is_in_data(slot) or any(each.target.key == slot.key for each in self.formulas):
                    raise Invalid.at(
                        "", f"The rule also gives {quoted(edit.field)} a value. Do one or the other."
                    )
            except Invalid as invalid:
                raise Invalid(invalid.under(f"edits.{index}")) from None
            edits.append((slot, edit))
        return edits

    def _is_in_data(self, slot: FieldInLocale) -> bool:
        sent = self.op.data.get(slot.field.name)
        if slot.locale and isinstance(sent, dict):
            return slot.locale in sent
        return slot.field.name in self.op.data
