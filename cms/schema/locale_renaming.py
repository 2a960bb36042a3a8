"""What becomes of each locale's name when a site renames or removes some."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class LocaleRenaming:
    # The new name by the old one. None drops the locale.
    names: Mapping[str, str | None]

    def new_name(self, locale: str) -> str | None:
        """What an earlier locale of the same name left behind is dropped, and does not join the renamed one."""
        if locale in self.names:
            return self.names[locale]
        return None if locale in self.names.values() else locale

    def former_name(self, locale: str) -> str | None:
        """None if the locale is new, though its name may not be."""
        return next((old for old in (*self.names, locale) if self.new_name(old) == locale), None)

    def keys_of(self, by_locale: Mapping[str, Any]) -> dict[str, Any]:
        return {name: part for locale, part in by_locale.items() if (name := self.new_name(locale))}

    def value(self, stored: Mapping[str, Any] | None) -> dict[str, Any] | None:
        return self.keys_of(stored or {}) or None

    def paths(self, rows: Iterable[Any]) -> list[Any]:
        """Each row starts with a field's id and a locale, which is "" if the field is not localized."""
        return [
            [field, name, *rest]
            for field, locale, *rest in rows
            if (name := self.new_name(locale)) is not None
        ]

    def definition(self, stored: Mapping[str, Any]) -> dict[str, Any]:
        """Only the default of a localized field can name a locale."""
        fields = [dict(field) for field in stored["fields"]]
        for field in fields:
            default = field.get("default")
            if field.get("localized") and isinstance(default, dict) and self.names.keys() & default.keys():
                field["default"] = self.keys_of(default)
                if not field["default"]:
                    del field["default"]
        return {**stored, "fields": fields}
