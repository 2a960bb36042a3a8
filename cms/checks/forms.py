"""A check's form, made from its kind's settings, so that a team's own kind has one too."""

from typing import Any

from django import forms
from django.http import QueryDict

from cms.admin.number_field import NumberField
from cms.admin.settings_form import SettingsForm
from cms.admin.typed_lists import HOW_TO_TYPE, join_typed_list, split_typed_list
from cms.checks.kinds.base import CheckKind
from cms.schema.field import label_for
from cms.schema.site_schema import SiteSchema

_SEVERITIES = [("block", "Block: it stops publishing"), ("warn", "Warn: it only stops auto-publish")]
_ONE_LINE = 200


class LinesField(forms.CharField):
    """A list of texts, on lines or with commas between."""

    widget = forms.Textarea({"rows": 5})

    def prepare_value(self, value: Any) -> Any:
        return join_typed_list(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return split_typed_list(super().clean(value))


class CheckForm(SettingsForm):
    name = forms.CharField(max_length=64, help_text="Findings carry this name.")
    severity = forms.ChoiceField(choices=_SEVERITIES, widget=forms.RadioSelect, initial="block")
    types = forms.MultipleChoiceField(
        required=False, widget=forms.CheckboxSelectMultiple, help_text="With none ticked, every type."
    )

    def __init__(
        self, data: QueryDict | None, site: SiteSchema, kind: type[CheckKind], current: dict[str, Any]
    ) -> None:
        config = {f"config_{key}": value for key, value in current.get("config", {}).items()}
        super().__init__(data, initial=current | config)
        self.kind, self.schema = kind, kind.Settings.model_json_schema()
        self.fields["types"].choices = [(name, each.label) for name, each in site.types.items()]  # type: ignore[attr-defined]
        usable = sorted({f.name for each in site.types.values() for f in each.fields if not kind.unfit(f)})
        for key, setting in self.schema["properties"].items():
            self.fields[f"config_{key}"] = _form_field(key, setting, usable)
        self.catch_up()

    @property
    def paths(self) -> dict[str, str]:
        return {f"config.{key}": f"config_{key}" for key in self.schema["properties"]}

    def document(self) -> dict[str, Any]:
        typed, required = self.cleaned_data, self.schema.get("required", ())
        config = {
            key: value
            for key in self.schema["properties"]
            if (value := typed[f"config_{key}"]) not in (None, "") and (value != [] or key in required)
        }
        return {key: typed[key] for key in ("name", "severity", "types")} | {
            "kind": self.kind.name,
            "config": config,
        }


def _form_field(key: str, setting: dict[str, Any], field_names: list[str]) -> forms.Field:
    about, kind = setting.get("description", ""), setting.get("type")
    # What is required is for the action to say.
    shared: dict[str, Any] = {
        "label": label_for(key),
        "help_text": about,
        "required": False,
        "initial": setting.get("default"),
    }
    if choices := setting.get("enum", field_names if key == "field" else None):
        return forms.ChoiceField(choices=[("", "Choose…"), *((each, each) for each in choices)], **shared)
    if kind == "array" and setting["items"].get("type") == "string":
        shared["help_text"] = f"{HOW_TO_TYPE} {about}"
        return LinesField(**shared)
    if kind == "string":
        is_long = setting.get("maxLength", 0) > _ONE_LINE
        return forms.CharField(widget=forms.Textarea({"rows": 8}) if is_long else None, **shared)
    by_kind = {"number": NumberField, "integer": forms.IntegerField, "boolean": forms.BooleanField}
    control: forms.Field = by_kind.get(str(kind), forms.JSONField)(**shared)
    return control
