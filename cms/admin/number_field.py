"""A form's box for a number with decimals, in the person's convention."""

from typing import Any

from django import forms

from cms.admin.conventions import get_convention
from cms.core.errors import Invalid


class NumberField(forms.FloatField):
    # A browser's own number box may drop a comma as it is typed, and so turn 2,50 into 250.
    widget = forms.TextInput

    def prepare_value(self, value: Any) -> Any:
        return get_convention().write_number(value) if isinstance(value, float) else value

    def to_python(self, value: Any) -> Any:
        if isinstance(value, str):
            try:
                value = get_convention().read_number(value) if value.strip() else None
            except Invalid as invalid:
                raise forms.ValidationError(invalid.detail) from None
        return super().to_python(value)

    def has_changed(self, initial: Any, data: Any) -> bool:
        # A settings form remembers its values as they were shown.
        try:
            return self.to_python(initial) != self.to_python(data)
        except forms.ValidationError:
            return True
