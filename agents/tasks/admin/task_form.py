"""The controls that say what a task is to do. Asking an agent and editing an automation share them."""

from collections.abc import Iterable, Sequence
from typing import Any

from django import forms

from agents.credentials.models import Credential
from agents.runner.actions import LONGEST_TASK
from agents.tasks.planning import writable_fields
from cms.admin.forms import choice_options
from cms.admin.settings_form import SettingsForm
from cms.core.actor import Actor
from cms.schema.definition import Definition
from cms.schema.site_schema import SiteSchema


class TaskForm(SettingsForm):
    credential = forms.ChoiceField(label="Agent")
    instruction = forms.CharField(
        label="What should it do?", max_length=LONGEST_TASK, widget=forms.Textarea({"rows": 4})
    )
    # Not `fields`, which every form has.
    fill = forms.MultipleChoiceField(label="Fields to fill", required=False)
    only_missing = forms.BooleanField(label="Only where they are empty or out of date", required=False)

    paths = {"fields": "fill"}

    def offer(self, credentials: Sequence[Credential], fillable: dict[str, str]) -> None:
        self.fillable = fillable
        agents = [
            (each.name, f"{each.name}: {each.description[:80]}".removesuffix(": ")) for each in credentials
        ]
        self.fields["credential"].choices = agents  # type: ignore[attr-defined]
        self.fields["fill"].choices = list(fillable.items())  # type: ignore[attr-defined]

    def fill_options(self) -> list[dict[str, Any]]:
        return choice_options(
            self.fillable, [each for each in self["fill"].value() or () if each in self.fillable]
        )

    def task_request(self) -> dict[str, Any]:
        given = self.cleaned_data
        return {
            "credential": given["credential"],
            "instruction": given["instruction"].replace("\r\n", "\n"),
            "fields": given["fill"],
            "only_missing": given["only_missing"],
        }


def fillable_fields(actor: Actor, site: SiteSchema, types: Iterable[Definition]) -> dict[str, str]:
    """Labels, by the name that a task's `fields` takes, of what the actor may write."""
    return {
        name: field.label_in(locale)
        for content_type in types
        for name, field, locale in writable_fields(actor, site, content_type)
    }
