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
            # This filter names its locale in its value, as in `de:missing`.
            locale, colon, state = str(task["filter"].get("translation")).partition(":")
            if colon:
                task["filter"]["translation"] = f"{_renamed_locale(change, automation, locale)}:{state}"
        automation.save(update_fields=["task"])


def _renamed(change: LocaleChange, automation: Automation, name: str) -> str:
    """`name` is such as `title.fr` or `data.title.fr__isnull`."""
    path, mark, lookup = name.partition("__")
    field, _, locale = path.rpartition(".")
    if field in ("", "data"):
        return name
    return f"{field}.{_renamed_locale(change, automation, locale)}{mark}{lookup}"


def _renamed_locale(change: LocaleChange, automation: Automation, locale: str) -> str:
    if (new := change.renaming.names.get(locale, locale)) is None:
        raise EntryInUse(
            f"The automation {quoted(automation.name)} names {quoted(locale)}. Change or remove it first."
        )
    return new
