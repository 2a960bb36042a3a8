"""Everything about a credential but its scope: name, owner, expiry, caps, tripwire and auto-publish."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils import timezone

from agents.admin.cap_labels import CAP_LABELS, MEGABYTE, period_in_words, to_display_unit
from agents.credentials.models import default_auto_publish_operations
from cms.admin.number_field import NumberField
from cms.admin.settings_form import SettingsForm
from cms.core.actor import Cap
from cms.core.times import parse_period

SUGGESTED_CAPS = {
    Cap.CALLS: {"limit": 1000, "period": "1h"},
    Cap.ENTRIES: {"limit": 1000, "period": "1d"},
    Cap.CHANGE_SETS: {"limit": 20, "period": "1d"},
    Cap.LLM_SPEND: {"limit": 5, "period": "1d"},
    Cap.OPEN_CHANGE_SETS: {"limit": 5},
    Cap.OPERATIONS_PER_CHANGE_SET: {"limit": 1000},
}
_PERIODS = ("1m", "15m", "1h", "1d", "7d", "30d")
_LIFETIMES = {
    "1d": "In a day",
    "7d": "In a week",
    "30d": "In 30 days",
    "90d": "In 90 days",
    "365d": "In a year",
}
_KEEP, _NEVER = "keep", "never"


def _period_field(current: str, label: str) -> forms.ChoiceField:
    periods = sorted({*_PERIODS, current}, key=parse_period)
    choices = [(each, f"per {period_in_words(each)}") for each in periods]
    return forms.ChoiceField(choices=choices, initial=current, widget=forms.Select({"aria-label": label}))


def auto_publish_rights(operations: Sequence[str], unmeasured: Sequence[str]) -> set[str]:
    """Phrases that follow "It may"."""
    return {
        "have its change sets published without review",
        *(f"{operation} live entries without review" for operation in operations),
        *(f"put any number live in `{name}`" for name in unmeasured),
    }


class CredentialForm(SettingsForm):
    name = forms.CharField(max_length=64, widget=forms.TextInput({"placeholder": "price-bot"}))
    description = forms.CharField(label="What is it for?", required=False, max_length=1000)
    owner = forms.ChoiceField(label="Who answers for it", required=False)
    expires = forms.ChoiceField()
    tripwire = forms.IntegerField(
        label="Pause it after this many denials",
        required=False,
        min_value=1,
        widget=forms.NumberInput({"placeholder": "Off"}),
    )
    open_to = forms.MultipleChoiceField(
        label="Who may ask it",
        required=False,
        help_text="Operators always may. For anyone else it does no more than their own role allows.",
        widget=forms.CheckboxSelectMultiple,
    )
    auto_publish = forms.BooleanField(
        label="Publish its change sets without review",
        required=False,
        help_text="They go live in your name once every check has passed. Anything doubtful still waits.",
    )
    auto_publish_operations = forms.MultipleChoiceField(
        label="If so, it may by itself",
        required=False,
        choices=[("update", "Change entries"), ("create", "Create entries"), ("delete", "Delete entries")],
        initial=default_auto_publish_operations,
        widget=forms.CheckboxSelectMultiple,
    )
    auto_publish_unmeasured = forms.CharField(
        label="Numbers that need no check",
        required=False,
        help_text="Any other number waits for review, unless a check has measured it from its live value.",
        widget=forms.TextInput({"placeholder": "variant.stock, product.rating"}),
    )
    upload_hosts = forms.CharField(
        label="It may fetch files from",
        required=False,
        help_text="An address can carry data out, so list only hosts that you trust.",
        widget=forms.TextInput({"placeholder": "cdn.example.com"}),
    )

    def __init__(
        self,
        data: QueryDict | None,
        *,
        current: Mapping[str, Any],
        people: Sequence[str],
        roles: Mapping[str, str],
    ) -> None:
        """`current` is the credential's document, or for a new one the values to suggest."""
        tripwire = current.get("tripwire") or {}
        super().__init__(data, initial={**current, "tripwire": tripwire.get("denials")})
        self.initial["auto_publish_unmeasured"] = ", ".join(current.get("auto_publish_unmeasured", []))
        self.initial["upload_hosts"] = ", ".join(current.get("upload_hosts", []))
        owners = {current["owner"] or "": current["owner"] or "Nobody"} | {name: name for name in people}
        self.fields["owner"].choices = list(owners.items())  # type: ignore[attr-defined]
        open_to = current.get("open_to", ())
        labels = {**roles, **{name: roles.get(name, name) for name in open_to}}
        self.fields["open_to"].choices = list(labels.items())  # type: ignore[attr-defined]
        self._offer_expiry(current)
        self.fields["tripwire_period"] = _period_field(tripwire.get("period", "1h"), "Period of the tripwire")
        for cap, label in CAP_LABELS.items():
            setting = current["caps"].get(cap, {})
            self.fields[cap] = NumberField(
                label=label,
                required=False,
                min_value=0,
                max_value=10**12,
                initial=to_display_unit(cap, setting["limit"]) if setting else None,
                widget=forms.TextInput({"placeholder": "1024 a day" if cap == Cap.BYTES else "No cap"}),
            )
            if cap.endswith("_per_period"):
                self.fields[f"{cap}_period"] = _period_field(
                    setting.get("period", "1d"), f"Period for {label}"
                )
        self.catch_up()

    def _offer_expiry(self, current: Mapping[str, Any]) -> None:
        choices = _LIFETIMES | {_NEVER: "Never"}
        if expires_at := current.get("expires_at"):
            choices = {_KEEP: f"{expires_at.day} {expires_at:%b %Y}, as now"} | choices
        self.fields["expires"].choices = list(choices.items())  # type: ignore[attr-defined]
        self.initial["expires"] = _KEEP if expires_at else _NEVER if "id" in current else "90d"

    def auto_publish_rights(self) -> set[str]:
        """As the form now stands, valid or not."""
        if not self["auto_publish"].value():
            return set()
        return auto_publish_rights(self["auto_publish_operations"].value() or [], self._unmeasured())

    def _unmeasured(self) -> list[str]:
        return str(self["auto_publish_unmeasured"].value() or "").replace(",", " ").split()

    def caps(self) -> Iterator[tuple[forms.BoundField, forms.BoundField | None]]:
        for cap in CAP_LABELS:
            yield self[cap], self[f"{cap}_period"] if f"{cap}_period" in self.fields else None

    @property
    def paths(self) -> dict[str, str]:
        return {f"caps.{cap}": cap.value for cap in CAP_LABELS} | {"expires_at": "expires"}

    def document(self) -> dict[str, Any]:
        given = self.cleaned_data
        document = {
            key: given[key] for key in ("name", "description", "auto_publish", "auto_publish_operations")
        }
        document["auto_publish_unmeasured"] = self._unmeasured()
        document["upload_hosts"] = given["upload_hosts"].replace(",", " ").split()
        document["open_to"] = given["open_to"]
        document["owner"] = given["owner"] or None
        document["tripwire"] = given["tripwire"] and {
            "denials": given["tripwire"],
            "period": given["tripwire_period"],
        }
        document["caps"] = {
            cap.value: {
                "limit": round(given[cap] * MEGABYTE) if cap == Cap.BYTES else given[cap],
                "period": given.get(f"{cap}_period"),
            }
            for cap in CAP_LABELS
            if given[cap] is not None
        }
        if given["expires"] == _NEVER:
            document["expires_at"] = None
        elif given["expires"] != _KEEP:
            document["expires_at"] = (timezone.now() + parse_period(given["expires"])).isoformat()
        return document
