"""A form that saves only what was changed on its page, so that a tab left open undoes nobody's later work."""

from typing import Any

from django import forms


class SettingsForm(forms.Form):
    """Render every field, the hidden one too, and save `changed_values`."""

    as_opened = forms.JSONField(required=False, widget=forms.HiddenInput)

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.initial["as_opened"] = {name: self.initial.get(name) for name in self._names}

    @property
    def _names(self) -> list[str]:
        return [name for name in self.fields if name != "as_opened"]

    @property
    def values(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in self._names}

    @property
    def changed_values(self) -> dict[str, Any]:
        opened = self.cleaned_data["as_opened"]
        if not isinstance(opened, dict):
            return self.values
        return {name: value for name, value in self.values.items() if not _is_same(value, opened.get(name))}


def _is_same(one: Any, other: Any) -> bool:
    # Ticked boxes come in the page's order, whatever order they were stored in.
    if isinstance(one, list) and isinstance(other, list):
        return sorted(map(str, one)) == sorted(map(str, other))
    return bool(one == other)
