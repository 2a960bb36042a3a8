from django.db import migrations

import cms.core.columns


class Migration(migrations.Migration):
    dependencies = [("transfer", "0001_initial")]

    operations = [
        migrations.AddField("importedtype", "headers", cms.core.columns.JsonText(default=dict)),
        migrations.AddField("importedtype", "statuses", cms.core.columns.JsonText(default=dict)),
    ]
