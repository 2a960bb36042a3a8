import cms.core.columns
from django.db import migrations


class Migration(migrations.Migration):

    dependencies = [
        ('changesets', '0007_rules'),
    ]

    operations = [
        migrations.AddField(
            model_name='changesetschedule',
            name='end_approvers',
            field=cms.core.columns.JsonText(default=list),
        ),
    ]
