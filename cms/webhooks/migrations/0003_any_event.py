"""A pattern now brings every event that it matches. One that would bring more is replaced by those that it brought."""

from typing import Any

from django.db import migrations

WHOLE_GROUPS = ("change_set.", "incident.", "agent.", "agents.", "credential.")
BROUGHT = (
    *("entry.published", "entry.unpublished", "change_set.*", "task.finished", "automation.paused"),
    *("automation.held", "incident.*", "agent.*", "agents.*", "credential.*", "site.erased"),
)


def spelled_out(pattern: str) -> list[str]:
    if not pattern.endswith("*") or pattern.startswith(WHOLE_GROUPS):
        return [pattern]
    return [each for each in BROUGHT if each.startswith(pattern[:-1])]


def keep_events(apps: Any, schema_editor: Any) -> None:
    for webhook in apps.get_model("webhooks", "Webhook").objects.using(schema_editor.connection.alias):
        webhook.events = list(dict.fromkeys(name for each in webhook.events for name in spelled_out(each)))
        webhook.save(update_fields=["events"])


class Migration(migrations.Migration):
    dependencies = [("webhooks", "0002_formats_and_throttling")]
    operations = [migrations.RunPython(keep_events, migrations.RunPython.noop)]
