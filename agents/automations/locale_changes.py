"""Automations follow their site's locales."""

from collections.abc import Iterator
from contextlib import contextmanager

from agents.automations.models import Automation
from cms.core.errors import EntryInUse
from cms.sites.locale_changes import LocaleChange
from cms.wording import quoted


@contextmanager
def automations_follow_locales(change: LocaleChange) -> Iterator[None]:
    yield
    for automation in Automation.objects.filter(site_id=change.before.id).order_by("name"):
        task = automation.task
        task["fields"] = [_renamed(change, automation, each) for each in task["fields"]]
        if task["filter"]:
            task["filter"] = {
                _renamed(change, automation, key): value for key, value in task["filter"].items()
            }
        automation.save(update_fields=["task"])


def _renamed(change: LocaleChange, automation: Automation, name: str) -> str:
    """`name` is such as `title.fr` or `data.title.fr__isnull`."""
    path, mark, lookup = name.partition("__")
    field, _, locale = path.rpartition(".")
    if field in ("", "data") or locale not in change.renaming.names:
        return name
    if (new := change.renaming.names[locale]) is None:
        raise EntryInUse(
            f"The automation {quoted(automation.name)} names {quoted(locale)}. Change or remove it first."
        )
    return f"{field}.{new}{mark}{lookup}"
