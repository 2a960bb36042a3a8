"""Remit 0.1 kept a person's role as the Django group `editor` or `operator`."""

from typing import Any

from django.conf import settings
from django.db import migrations


def move_groups_to_members(apps: Any, schema_editor: Any) -> None:
    database = schema_editor.connection.alias
    members = apps.get_model("people", "Membership").objects.using(database)
    users = apps.get_model(settings.AUTH_USER_MODEL).objects.using(database)
    # The higher role comes last, for whoever was in both groups.
    for role in ("editor", "operator"):
        for user in users.filter(groups__name=role):
            members.update_or_create(user=user, site=None, defaults={"role": role})


class Migration(migrations.Migration):
    dependencies = [("people", "0001_initial"), ("auth", "0012_alter_user_first_name_max_length")]
    operations = [migrations.RunPython(move_groups_to_members, migrations.RunPython.noop)]
