import hashlib
from datetime import timedelta

from django.conf import settings
from django.db import migrations, models
from django.utils import timezone

import cms.core.models
from cms.core.db.new_database import ALSO_WHEN_NEW


def create_hash_key(apps, schema_editor):
    checksum = ""
    if apps.get_model("core", "Site").objects.exists():
        # The secret may be changed at the same restart as the upgrade.
        secret = settings.REMIT_OLD_SECRET_KEY or str(settings.SECRET_KEY)
        checksum = hashlib.sha256(secret.encode()).hexdigest()
    # It must come after every change set so far, also if the clock that made those was ahead.
    created_at = timezone.now()
    if last := apps.get_model("core", "Event").objects.order_by("id").last():
        created_at = max(created_at, last.at + timedelta(seconds=1))
    apps.get_model("core", "HashKey").objects.create(pk=1, inherited_checksum=checksum, created_at=created_at)


class Migration(migrations.Migration):
    dependencies = [("core", "0001_initial")]

    operations = [
        migrations.CreateModel(
            name="HashKey",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.TextField(default=cms.core.models.new_hash_key)),
                ("inherited_secret", models.TextField(blank=True)),
                ("inherited_checksum", models.CharField(blank=True, max_length=64)),
                ("created_at", models.DateTimeField(default=timezone.now)),
            ],
        ),
        migrations.RunPython(create_hash_key, migrations.RunPython.noop, hints=ALSO_WHEN_NEW),
    ]
