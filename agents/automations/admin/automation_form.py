import json
from typing import Any

from django import forms
from django.http import QueryDict

from agents.automations.actions import DEFAULT_RUNS_PER_HOUR
from agents.automations.models import Automation
from agents.automations.triggers import EVENT_LABELS
from agents.tasks.admin.task_form import TaskForm, fillable_fields
from agents.tasks.planning import MOST_ENTRIES
from agents.tasks.queries import credentials_open_to
from cms.admin.forms import choice_options
from cms.core.actor import Actor
from cms.schema.site_schema import SiteSchema

_OWN_VALUE = ("cron", "button")


class AutomationForm(TaskForm):
    name = forms.CharField(max_length=64)
    starts = forms.ChoiceField(
        choices=[
            *EVENT_LABELS.items(),
            ("cron", "On a schedule"),
            ("button", "When somebody presses its button"),
        ]
    )
    cron = forms.CharField(
        label="Schedule", required=False, widget=forms.TextInput({"placeholder": "0 6 * * 1"})
    )
    button = forms.CharField(
        label="The button's label",
        required=False,
        help_text="It is beside each entry, for the roles that its agent is open to.",
    )
    type = forms.ChoiceField(label="Entries", required=False)
    filter = forms.CharField(
        label="Only those where",
        required=False,
        help_text="One filter on each line, such as `status=live` or `price__gte=10`.",
        widget=forms.Textarea({"rows": 2}),
    )
    may_read = forms.MultipleChoiceField(label="Types that each run may read too", required=False)
    runs_per_hour = forms.IntegerField(
        label="Most entries in an hour",
        min_value=1,
        max_value=MOST_ENTRIES,
        initial=DEFAULT_RUNS_PER_HOUR,
        help_text="If more come, as in an import, they wait for an operator.",
    )

    paths = {"fields": "fill", "trigger": "starts", "trigger.cron": "cron", "trigger.button": "button"}

    def __init__(
        self, data: QueryDict | None, actor: Actor, site: SiteSchema, current: Automation | None
    ) -> None:
        super().__init__(data, initial=_initial(current) if current else {})
        self.current, self.types = current, {each.name: each.label for each in site.types.values()}
        credentials = credentials_open_to(actor, site)
        if current and current.credential not in credentials:
            credentials.append(current.credential)
        by_type = {name: fillable_fields(actor, site, [each]) for name, each in site.types.items()}
        self.fields_by_type = {name: list(labels) for name, labels in by_type.items()}
        stored = {name: name for name in self.initial.get("fill", ())}
        self.offer(
            credentials, stored | {name: label for each in by_type.values() for name, label in each.items()}
        )
        self.fields["type"].choices = [("", "Any that the agent may change"), *self.types.items()]  # type: ignore[attr-defined]
        self.fields["may_read"].choices = list(self.types.items())  # type: ignore[attr-defined]
        self.fields["name"].disabled = current is not None
        self.fields[
            "cron"
        ].help_text = (
            f"Minute, hour, day, month and weekday, in {site.timezone}. `0 6 * * 1` is each Monday at 6:00."
        )
        if current:
            self.catch_up()

    def may_read_options(self) -> list[dict[str, Any]]:
        return choice_options(self.types, self["may_read"].value() or ())

    def clean_filter(self) -> dict[str, Any] | None:
        typed = self.cleaned_data["filter"].splitlines()
        if self.current and typed == self.initial["filter"].splitlines():
            # As it was stored, with its lists and numbers.
            stored: dict[str, Any] | None = self.current.task["filter"]
            return stored
        pairs = [line.partition("=") for line in typed if line.strip()]
        if not all(mark for _, mark, _ in pairs):
            raise forms.ValidationError("Write each line as a field, an equals sign and a value.")
        return {name.strip(): value.strip() for name, _, value in pairs} or None

    def document(self) -> dict[str, Any]:
        given, starts = self.cleaned_data, self.cleaned_data["starts"]
        return self.task_request() | {
            "trigger": {starts: given[starts]} if starts in _OWN_VALUE else {"event": starts},
            "type": given["type"] or None,
            **{name: given[name] for name in ("name", "filter", "may_read", "runs_per_hour")},
        }


def _initial(automation: Automation) -> dict[str, Any]:
    task, trigger = automation.task_request, automation.trigger
    return {
        **{name: task[name] for name in ("credential", "instruction", "only_missing", "may_read")},
        **{name: trigger.get(name, "") for name in _OWN_VALUE},
        "name": automation.name,
        "starts": trigger.get("event") or next(iter(trigger)),
        "type": task["type"] or "",
        "fill": task["fields"],
        "filter": "\n".join(f"{name}={_as_typed(value)}" for name, value in (task["filter"] or {}).items()),
        "runs_per_hour": automation.runs_per_hour,
    }


def _as_typed(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(map(_as_typed, value))
    return value if isinstance(value, str) else json.dumps(value)
