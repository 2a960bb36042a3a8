import cms.core.columns
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('calls', '0001_initial'),
        ('credentials', '0002_task_tokens_and_limits'),
    ]

    operations = [
        migrations.AddField(
            model_name='tally',
            name='types_read',
            field=models.BigIntegerField(default=-1),
        ),
        migrations.AddField(
            model_name='call',
            name='commit_key',
            field=models.BigIntegerField(db_default=cms.core.columns.TransactionId()),
        ),
        migrations.AddField(
            model_name='call',
            name='entries_read',
            field=models.TextField(null=True),
        ),
        migrations.AddField(
            model_name='call',
            name='event_id',
            field=cms.core.columns.ExactText(max_length=36, null=True),
        ),
        migrations.AddField(
            model_name='call',
            name='on_behalf_of',
            field=models.TextField(null=True),
        ),
        migrations.AddField(
            model_name='call',
            name='request_id',
            field=cms.core.columns.ExactText(max_length=64, null=True),
        ),
        migrations.AddIndex(
            model_name='call',
            index=models.Index(fields=['commit_key', 'id'], name='call_by_commit'),
        ),
    ]
