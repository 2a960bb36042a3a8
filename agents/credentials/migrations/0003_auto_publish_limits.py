from django.db import migrations

import agents.credentials.models
import cms.core.columns


class Migration(migrations.Migration):
    dependencies = [("credentials", "0002_task_token")]

    operations = [
        migrations.AddField(
            model_name="credential",
            name="auto_publish_operations",
            field=cms.core.columns.JsonText(default=agents.credentials.models.default_auto_publish_operations),
        ),
        migrations.AddField(
            model_name="credential",
            name="auto_publish_unmeasured",
            field=cms.core.columns.JsonText(default=list),
        ),
    ]
