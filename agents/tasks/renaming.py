"""A task follows a renamed field or locale, since it may still be running, be retried or be sent back."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from agents.tasks.models import Task
from cms.schema.definition import Definition
from cms.schema.site_schema import SiteSchema
from cms.sites.locale_changes import LocaleChange


def with_field_renamed(name: str, names: Mapping[str, str]) -> str:
    """`name` is such as `title` or `title.fr`."""
    field, dot, locale = name.partition(".")
    return f"{names.get(field, field)}{dot}{locale}"


def tasks_follow_fields(site: SiteSchema, old: Definition, names: Mapping[str, str]) -> None:
    for task in Task.objects.filter(site_id=site.id).only("fields"):
        fields = [with_field_renamed(each, names) for each in task.fields]
        # One name cannot serve two types that now differ, so there the runs on this type fail with the cause.
        if fields != task.fields and not task.runs.exclude(entry__content_type=old.id).exists():
            Task.objects.filter(id=task.id).update(fields=fields)


@contextmanager
def tasks_follow_locales(change: LocaleChange) -> Iterator[None]:
    yield
    for task in Task.objects.filter(site_id=change.before.id).only("fields"):
        parts = (each.partition(".") for each in task.fields)
        fields = [
            f"{field}{dot}{change.renaming.names.get(locale) or locale}" for field, dot, locale in parts
        ]
        if fields != task.fields:
            Task.objects.filter(id=task.id).update(fields=fields)
