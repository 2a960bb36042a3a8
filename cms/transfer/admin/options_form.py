"""The options of `remit import` as a form, with each of the importer's messages beside the one that it names."""

import re
from typing import Any

from django import forms

from cms.schema.field import NAME_RULE, is_name
from cms.transfer.options import typed_options
from cms.transfer.reading.source import Options
from cms.wording import quoted

_FLAG = re.compile(r"(?<![\w`-])--[a-z]+(?:-[a-z]+)*")
_FLAG_IN_USE = re.compile(
    rf"(?:(?P<verb>[Pp]ass) )?(?P<flag>{_FLAG.pattern})"
    r"(?: (?P<value>(?(verb)(?!with |for |to )[\w=]+|(?:\w+=\w+|dmy|mdy|point|comma)\b)))?"
)
_FLAG_AGAIN = re.compile(r"(--[a-z-]+)( \w+ or )\1 ")
_NOT_ON_THIS_PAGE = re.compile(r"--media DIR or |^--site: ")
_REPEATED = {"kinds": "--kind", "blanks": "--blank", "live_statuses": "--live-status"}
_ALWAYS_SHOWN = ("type", "new_type", "key", "publish", "fetch_media")


def _text(label: str, about: str, *, lines: bool = False) -> forms.CharField:
    widget = forms.Textarea({"rows": 2}) if lines else None
    return forms.CharField(label=label, help_text=about, required=False, widget=widget)


def _choice(label: str, about: str, **choices: str) -> forms.ChoiceField:
    return forms.ChoiceField(
        label=label, help_text=about, required=False, choices=[("", "Detect"), *choices.items()]
    )


def _switch(label: str, about: str) -> forms.BooleanField:
    return forms.BooleanField(label=label, help_text=about, required=False)


class ImportOptionsForm(forms.Form):
    type = forms.CharField(label="Type", help_text="What rows become.", required=False, widget=forms.Select)
    new_type = _text("Or a new type", "Its name, such as `product`.")
    key = _text("Key column", "Identifies a row from one import to the next.")
    publish = _switch("Publish", "Puts live what the source does not mark as a draft or private.")
    fetch_media = _switch("Fetch media", "Downloads the files that the source names.")
    live_statuses = _text("Statuses that mean live", "One a line. The answer is remembered.", lines=True)
    overwrite = _switch("Overwrite edits", "A changed cell replaces an edit made in Remit.")
    append = _switch("Append", "Adds the new rows of a file that has no key.")
    format = _choice("Format", "")
    encoding = _text("Encoding", "Such as cp1251 or shift_jis.")
    delimiter = _text("Delimiter", "One character, or `tab`.")
    header_row = forms.IntegerField(label="Header row", help_text="Counted from 1.", required=False)
    sheet = _text("Sheet", "One sheet of a workbook.")
    decimal = _choice("Decimal mark", "", point="Point: 1,234.5", comma="Comma: 1.234,5")
    date_order = _choice("Date order", "", dmy="dmy: 25/03/2024", mdy="mdy: 03/25/2024")
    century = _choice(
        "Century", "Of a two-digit year far ahead.", **{"1900": "55 is 1955", "2000": "55 is 2055"}
    )
    timezone = _text("Time zone", "Of times without an offset. By default, UTC.")
    kinds = _text("Kinds of new fields", "One a line, such as `zip=text`.", lines=True)
    blanks = _text("Texts that mean no value", "One a line, such as `n/a`.", lines=True)
    override = _text("Reason to pass a failed check", "")

    def __init__(self, data: Any, formats: list[str], types: dict[str, str]) -> None:
        super().__init__(data)
        self.fields["type"].widget.choices = [("", "Detect"), *types.items()]
        self.fields["format"] = _choice("Format", "", **{name: name for name in formats})
        self._by_flag = {_REPEATED.get(name, f"--{name.replace('_', '-')}"): name for name in self.fields}
        self._advice: dict[str, list[str]] = {}
        self._named = set(_ALWAYS_SHOWN)

    def clean_new_type(self) -> str:
        name: str = self.cleaned_data["new_type"]
        if name and self.cleaned_data.get("type"):
            raise forms.ValidationError("Choose a type from the list or name a new one, not both.")
        if name and not is_name(name):
            raise forms.ValidationError(f"{quoted(name)} is not a name. {NAME_RULE}")
        return name

    def options(self) -> Options:
        given = {name: value for name, value in self.cleaned_data.items() if value != ""}
        if "new_type" in given:
            given["type"] = given.pop("new_type")
        given |= {name: _lines(given.get(name, "")) for name in _REPEATED}
        return typed_options(given | {"match_type": True})

    def _named_in(self, message: str) -> str | None:
        return next((self._by_flag[each] for each in _FLAG.findall(message) if each in self._by_flag), None)

    def with_labels(self, message: str) -> str:
        """The importer calls an option by its flag. This page calls it by its label."""

        def in_words(found: re.Match[str]) -> str:
            if found["flag"] not in self._by_flag:
                return found[0]
            label = f"“{self.fields[self._by_flag[found['flag']]].label}”"
            if found["verb"] and found["value"]:
                verb, words = "set", f"{label} to {found['value']}"
            else:
                verb, words = "use", f"{label} set to {found['value']}" if found["value"] else label
            if not found["verb"]:
                return words
            return f"{verb.capitalize() if found['verb'] == 'Pass' else verb} {words}"

        return _FLAG_IN_USE.sub(in_words, _NOT_ON_THIS_PAGE.sub("", _FLAG_AGAIN.sub(r"\1\2", message)))

    def refuse(self, message: str) -> None:
        self.add_error(None, self.with_labels(message))
        flags = _FLAG.findall(message)
        if name := self._named_in(message):
            self.add_error(name, self.with_labels(message.removeprefix(f"{flags[0]}: ")))
        self._named.update(self._by_flag[each] for each in flags if each in self._by_flag)

    def advise(self, message: str) -> None:
        if name := self._named_in(message):
            self._advice.setdefault(name, []).append(self.with_labels(message))

    def groups(self) -> dict[str, list[dict[str, Any]]]:
        """An option comes out of the fold once it is set, or a message names it."""
        groups: dict[str, list[dict[str, Any]]] = {"shown": [], "folded": []}
        for field in self:
            advice = self._advice.get(field.name, [])
            is_shown = field.name in self._named or advice or field.errors or field.value()
            groups["shown" if is_shown else "folded"].append({"field": field, "advice": advice})
        return groups


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]
