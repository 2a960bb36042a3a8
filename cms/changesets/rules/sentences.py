"""A rule in words. They are Remit's own, so a reviewer can trust them as they cannot a set's description."""

import re
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import orjson

from cms.changesets.rules.formulas import FieldFormula, exact, holds_a_number
from cms.changesets.rules.rule import Rule
from cms.core.ids import is_id
from cms.entries.reading.conditions import parse_field_in_locale
from cms.entries.reading.references import parse_reference_step
from cms.entries.reading.stale_translations import TRANSLATION_STATES
from cms.schema.definition import Definition
from cms.schema.field import Field
from cms.wording import LOOKUP_WORDS, counted

_WORDS = LOOKUP_WORDS | {"ne": "is not", "icontains": "contains, in any case,"}

_LONGEST_VALUE, _MOST_ITEMS = 80, 5
_PLAIN_NUMBER = re.compile(r"-?[0-9]{1,15}(\.[0-9]{1,15})?")
_TIMES = {"created_at": "its creation", "updated_at": "its last edit", "published_at": "its publishing"}
_TIME_WORDS = {"gt": "is after", "gte": "is at or after", "lt": "is before", "lte": "is at or before"}


class RuleSentence:
    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        # By type, the ids of the fields that it names. It is shown only to those who may read them all.
        self.fields: dict[str, set[str]] = defaultdict(set, {rule.seen.name: set()})
        tests = " and ".join(self._test(name, value) for name, value in rule.filters.items())
        steps = [*map(self._formula, rule.formulas), *self._fixed_values(), *self._edits()]
        self.text = (
            f"For every {rule.seen.label} entry{f' where {tests}' if tests else ''}: {'; '.join(steps)}."
        )

    def _label(self, field: Field, locale: str = "", content_type: Definition | None = None) -> str:
        self.fields[(content_type or self.rule.seen).name].add(field.id)
        return field.label_in(locale)

    def _test(self, name: str, value: Any) -> str:
        path, _, lookup = name.partition("__")
        if path in _TIMES:
            return f"{_TIMES[path]} {_TIME_WORDS[lookup]} {_value(value)}"
        if lookup == "in" and isinstance(value, str):
            value = value.split(",")
        if path == "id":
            return f"it is one of {counted(len(value), 'chosen entry', 'chosen entries')}"
        if path == "translation":
            locale, _, state = value.partition(":")
            return f"a translation into {locale} is {TRANSLATION_STATES[state]}"
        if not path.startswith("data."):
            return f"its {'text has the words' if path == 'q' else f'{path} is'} {_value(value)}"
        subject, field = self._subject(path.removeprefix("data."))
        if lookup in ("isnull", "stale"):
            negation = "" if str(value).lower() in ("true", "1") else "not "
            return f"{subject} is {negation}{'empty' if lookup == 'isnull' else 'out of date'}"
        # An address spells a number as text.
        is_spelled = (
            field.kind.index == "number" and isinstance(value, str) and _PLAIN_NUMBER.fullmatch(value)
        )
        operand = value if is_spelled else _value(value)
        return f"{subject} {_WORDS.get(lookup or 'exact', lookup)} {operand}"

    def _subject(self, path: str) -> tuple[str, Field]:
        rule = self.rule
        step = parse_reference_step(rule.actor, rule.readable, path)
        own = step.reference if step else parse_field_in_locale(rule.site, rule.seen, path)
        label = self._label(own.field, own.locale)
        if step is None:
            return label, own.field
        slots = {each.seen: parse_field_in_locale(rule.site, each.seen, step.path) for each in step.targets}
        inner = [self._label(slot.field, slot.locale, seen) for seen, slot in slots.items()]
        return f"{label} › {inner[0]}", next(iter(slots.values())).field

    def _formula(self, formula: FieldFormula) -> str:
        steps = formula.steps
        target, source = (self._label(each.field, each.locale) for each in (formula.target, formula.source))
        is_own = formula.source.key == formula.target.key
        if is_own and (steps.append or steps.remove):
            removing = [f"remove {_value(steps.remove)} from {target}"] if steps.remove else []
            return "; ".join(removing + ([f"add {_value(steps.append)} to {target}"] if steps.append else []))
        words = f"set {target} to {'its old value' if is_own else f'the old {source}'}"
        if steps.multiply is not None:
            change = ((exact(steps.multiply) - 1) * 100).normalize()
            share = f" ({abs(change):f}% {'more' if change > 0 else 'less'})" if -100 < change <= 100 else ""
            words += f" × {_value(steps.multiply)}{share if change else ''}"
        if steps.add is not None:
            words += f" {'−' if steps.add < 0 else '+'} {_value(abs(steps.add))}"
        return ", ".join([words, *self._last_steps(formula)])

    def _last_steps(self, formula: FieldFormula) -> Iterator[str]:
        steps = formula.steps
        rounded = "rounded to" if steps.round == "nearest" else f"rounded {steps.round} to"
        if steps.ending is not None:
            yield f"{rounded} end in {_value(steps.ending).removeprefix('0') or '.00'}"
        elif holds_a_number(formula.target.field) and (steps.places is not None or steps.round != "nearest"):
            yield f"{rounded} {counted(formula.places, 'decimal place') if formula.places else 'a whole number'}"
        for words, value in (("at least", steps.min), ("at most", steps.max)):
            if value is not None:
                yield f"{words} {_value(value)}"
        for words, items in (("without", steps.remove), ("with", steps.append)):
            if items:
                yield f"{words} {_value(items)}"

    def _fixed_values(self) -> Iterator[str]:
        for name, sent in self.rule.op.data.items():
            field = self.rule.seen.by_name[name]
            for locale, value in sent.items() if field.localized and isinstance(sent, dict) else [("", sent)]:
                label = self._label(field, locale[:_LONGEST_VALUE])
                yield f"empty {label}" if value is None else f"set {label} to {_value(value)}"

    def _edits(self) -> Iterator[str]:
        for slot, edit in self.rule.edits:
            found = f"{'every ' if edit.all else ''}{_value(edit.find)}"
            where = f"in {self._label(slot.field, slot.locale)}"
            yield (
                f"replace {found} with {_value(edit.replace)} {where}"
                if edit.replace
                else f"remove {found} {where}"
            )


def _value(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return f"{Decimal(repr(value)).normalize():f}"[:_LONGEST_VALUE]
    if isinstance(value, list):
        more = f" and {len(value) - _MOST_ITEMS:,} more" if len(value) > _MOST_ITEMS else ""
        return (", ".join(map(_value, value[:_MOST_ITEMS])) or "nothing") + more
    if is_id(value):
        return str(value)
    text = value if isinstance(value, str) else orjson.dumps(value).decode()
    # A text must not close its own quotation, and go on as if it were the sentence.
    text = text.replace("“", '"').replace("”", '"')
    return f"“{text[:_LONGEST_VALUE]}{'…' if len(text) > _LONGEST_VALUE else ''}”"
