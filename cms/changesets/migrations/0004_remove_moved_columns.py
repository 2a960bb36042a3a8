from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("changesets", "0003_fill_approvals_schedules_reversals")]
    operations = [
        migrations.RemoveField("changeset", name)
        for name in ("approval", "failure", "kept", "publish_at", "revert_at", "reverts")
    ]
