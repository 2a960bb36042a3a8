"""A form that saves only what was changed on its page, so that a tab left open undoes nobody's later work."""

from contextlib import suppress
from typing import Any

from django import forms
from django.core import signing
from django.http import HttpRequest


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

    def catch_up(self) -> None:
        """Gives each field that was not touched its present value, for a form that saves its fields together.

        Call it once all fields are added.
        """
        present = {name: self.fields[name].prepare_value(self[name].initial) for name in self._names}
        self.initial["as_opened"], opened = present, None
        if not self.is_bound:
            return
        with suppress(forms.ValidationError):
            opened = self.fields["as_opened"].clean(self["as_opened"].data)
        data = self.data = self.data.copy()  # type: ignore[attr-defined]
        for name in present.keys() & opened if isinstance(opened, dict) else ():
            typed = self[name].data
            typed = typed.replace("\r\n", "\n") if isinstance(typed, str) else typed
            if opened and not self.fields[name].has_changed(opened[name], typed):
                now = present[name]
                data.setlist(
                    name,
                    [str(each) for each in (now if isinstance(now, list) else [now]) if each is not None],
                )
        data["as_opened"] = self.fields["as_opened"].prepare_value(present)


def document_as_opened(request: HttpRequest, present: Any) -> tuple[Any, str]:
    """What a page that edits a whole document first showed, and that as the value of its input `opened`."""
    try:
        opened = signing.loads(request.POST["opened"], salt=__name__)
    except (KeyError, signing.BadSignature):
        opened = present
    return opened, signing.dumps(opened, salt=__name__, compress=True)


def merge_edit(opened: Any, typed: Any, present: Any) -> Any:
    """What was changed from `opened` to `typed`, done to `present`. A list counts as a set."""
    if typed == opened:
        return present
    if present == opened:
        return typed
    if all(isinstance(each, dict) for each in (opened, typed, present)):
        merged = {
            key: merge_edit(opened.get(key), typed.get(key), present.get(key)) for key in present | typed
        }
        return {key: value for key, value in merged.items() if value is not None}
    if all(isinstance(each, list) for each in (opened, typed, present)):
        kept = [each for each in present if each in typed or each not in opened]
        return kept + [each for each in typed if each not in opened and each not in kept]
    # What was removed meanwhile, such as a grant, is not brought back by an edit inside it.
    return None if present is None and isinstance(opened, dict) else typed


def _is_same(one: Any, other: Any) -> bool:
    # Ticked boxes come in the page's order, whatever order they were stored in.
    if isinstance(one, list) and isinstance(other, list):
        return sorted(map(str, one)) == sorted(map(str, other))
    return bool(one == other)
