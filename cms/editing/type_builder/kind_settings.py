"""A control for each setting that a field kind declares, so that a team's own kinds get theirs too."""

from dataclasses import dataclass
from typing import Any

from cms.admin.conventions import get_convention
from cms.admin.typed_lists import join_typed_list, split_typed_list
from cms.editing.form.posted_data import normalize_newlines
from cms.schema.field import label_for
from cms.schema.kinds import FIELD_KINDS

_LABELS = {
    "min_length": "Fewest characters",
    "max_length": "Most characters",
    "min": "Least",
    "max": "Most",
    "places": "Decimal places",
    "choices": "Choices, one a line",
    "to": "Refers to",
}
_FORMS = {"integer": "number", "number": "number", "string": "text", "boolean": "flag", "array": "lines"}
_KIND_LABELS = {
    "json": "JSON",
    "url": "URL",
    "datetime": "Date and time",
    "boolean": "Yes or no",
}


@dataclass(frozen=True)
class KindSetting:
    name: str
    # number, text, flag, lines or types
    form: str
    kinds: tuple[str, ...]

    @property
    def label(self) -> str:
        return _LABELS.get(self.name) or label_for(self.name)

    def show(self, value: Any) -> str:
        if value is None or value is False:
            return ""
        if self.form == "number":
            return get_convention().write_number(value)
        if self.form == "lines" and len(value) == 1:
            return join_typed_list(value)
        return normalize_newlines("\n".join(map(str, value)) if isinstance(value, list) else str(value))

    def parse(self, typed: str) -> Any:
        if not typed.strip():
            return None
        if self.form == "lines" and "\n" not in typed.strip():
            # On one of several lines, a comma is part of a choice such as "Paris, Texas".
            return split_typed_list(typed)
        if self.form in ("lines", "types"):
            return [line.strip() for line in typed.split("\n") if line.strip()]
        if self.form == "number":
            return get_convention().read_number(typed)
        return self.form == "flag" or typed


def kind_label(name: str) -> str:
    return FIELD_KINDS[name].label or _KIND_LABELS.get(name) or label_for(name)


def all_settings() -> list[KindSetting]:
    """Those of a shape that no control fits are left out, and stay as they are in a field that has them."""
    kinds: dict[tuple[str, str], list[str]] = {}
    for kind in FIELD_KINDS.values():
        for name, schema in kind.Settings.model_json_schema().get("properties", {}).items():
            schema = schema.get("anyOf", [schema])[0]
            form = "types" if name == "to" else _FORMS.get(schema.get("type"))
            if form and (form != "lines" or schema["items"].get("type") == "string"):
                kinds.setdefault((name, form), []).append(kind.name)
    return [KindSetting(name, form, tuple(names)) for (name, form), names in kinds.items()]
