"""Turning what a client sent for a field into what is stored."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from cms.core import limits
from cms.core.errors import FieldError, Invalid, TooLarge
from cms.schema.facts import FACT, FACT_OPENING, fact_token
from cms.schema.field import Field, FieldList
from cms.schema.kinds.base import expected
from cms.wording import did_you_mean, listed, quoted

_MAX_ERRORS = 50


@dataclass(frozen=True)
class ValueCleaner:
    locales: Sequence[str]
    # A `new:` handle to the id of the entry that it will be.
    handles: Mapping[str, str] = field(default_factory=dict)
    # The id of an entry's field. A name that it does not know stays, and is refused with the links.
    field_id: Callable[[str, str], str | None] = lambda entry_id, name: None

    def value(self, field: Field, sent: Any) -> Any:
        if sent is None or not field.localized:
            return self.part(field, sent)
        self.check_localized(sent)
        cleaned = _clean_each(sent.items(), lambda locale, part: self.part_in(field, locale, part))
        return {locale: part for locale, part in cleaned.items() if part is not None} or None

    def check_localized(self, sent: Any) -> None:
        if not isinstance(sent, dict):
            raise expected(f'an object by locale, such as `{{"{self.locales[0]}": …}}`', sent)

    def part_in(self, field: Field, locale: str, sent: Any) -> Any:
        if field.localized and locale not in self.locales:
            raise Invalid.at("", f"The site has no locale {quoted(locale)}. It has: {listed(self.locales)}.")
        return self.part(field, sent)

    def part(self, field: Field, sent: Any) -> Any:
        if sent is None:
            return None
        if not field.many:
            return self.item(field, sent)
        if not isinstance(sent, list):
            raise expected("a list", sent)
        check_item_count(len(sent))
        return list(_clean_each(enumerate(sent), lambda _, item: self.item(field, item)).values())

    def item(self, field: Field, sent: Any) -> Any:
        if field.is_nested:
            return self._block(field, sent) if field.blocks else self._members(field.fields, sent)
        kind = field.kind
        if kind.is_link and isinstance(sent, str):
            sent = self.handles.get(sent, sent)
        value = kind.clean(sent, field.options)
        return FACT.sub(self._fact, value) if kind.is_prose and FACT_OPENING in value else value

    def _fact(self, found: re.Match[str]) -> str:
        entry_id = self.handles.get(found[1], found[1])
        return fact_token(entry_id, self.field_id(entry_id, found[2]) or found[2])

    def _members(self, fields: FieldList, sent: Any) -> dict[str, Any]:
        if not isinstance(sent, dict):
            raise expected("an object", sent)
        by_name = fields.by_name

        def clean(name: str, value: Any) -> Any:
            if name not in by_name:
                raise Invalid.at("", f"Unknown field {quoted(name)}. {did_you_mean(name, by_name)}")
            return self.part(by_name[name], value)

        cleaned = _clean_each(sent.items(), clean)
        return {by_name[name].id: value for name, value in cleaned.items() if value is not None}

    def _block(self, field: Field, sent: Any) -> dict[str, Any]:
        if not isinstance(sent, dict) or "type" not in sent or sent.keys() - {"type", "data"}:
            raise Invalid.at("", 'A block is `{"type": …, "data": {…}}`.')
        if not isinstance(sent["type"], str) or sent["type"] not in field.blocks:
            raise Invalid.at(
                "type", f"Unknown block {quoted(sent['type'])}. {did_you_mean(sent['type'], field.blocks)}"
            )
        try:
            data = self._members(field.blocks[sent["type"]].fields, sent.get("data", {}))
        except Invalid as invalid:
            raise Invalid(invalid.under("data")) from None
        return {"type": sent["type"], "data": data}


def check_item_count(count: int) -> None:
    if count > limits.ITEMS_PER_ENTRY:
        raise TooLarge(
            f"An entry's lists may hold at most {limits.ITEMS_PER_ENTRY:,} items between them.",
            limit=limits.ITEMS_PER_ENTRY,
        )


def _clean_each(pairs: Iterable[tuple[Any, Any]], clean: Callable[[Any, Any], Any]) -> dict[Any, Any]:
    cleaned = {}
    field_errors: list[FieldError] = []
    for key, value in pairs:
        try:
            cleaned[key] = clean(key, value)
        except Invalid as invalid:
            field_errors += invalid.under(key)
            if len(field_errors) >= _MAX_ERRORS:
                break
    if field_errors:
        raise Invalid(field_errors)
    return cleaned
