import cms.core.columns
from django.db import migrations


class Migration(migrations.Migration):

    dependencies = [
        ('entries', '0001_initial'),
    ]

    operations = [
        migrations.AddField(
            model_name='version',
            name='run_id',
            field=cms.core.columns.ExactText(max_length=36, null=True),
        ),
        migrations.AddField(
            model_name='version',
            name='started_by_id',
            field=cms.core.columns.ExactText(max_length=200, null=True),
        ),
        migrations.AddField(
            model_name='version',
            name='started_by_name',
            field=cms.core.columns.ExactText(max_length=150, null=True),
        ),
    ]
