import cms.core.columns
import cms.core.ids
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('core', '0002_hash_key'),
    ]

    operations = [
        migrations.AddField(
            model_name='site',
            name='approval_rules',
            field=cms.core.columns.JsonText(default=list),
        ),
        migrations.AddField(
            model_name='site',
            name='fallback_locales',
            field=cms.core.columns.JsonText(default=list),
        ),
        migrations.AddField(
            model_name='site',
            name='timezone',
            field=models.CharField(default='UTC', max_length=64),
        ),
        migrations.AddField(
            model_name='site',
            name='fallbacks',
            field=cms.core.columns.JsonText(default=dict),
        ),
        migrations.AddField(
            model_name='site',
            name='presentation',
            field=cms.core.columns.JsonText(default=dict),
        ),
        migrations.CreateModel(
            name='DeferredWrite',
            fields=[
                ('id', cms.core.columns.ExactText(default=cms.core.ids.new_id, editable=False, max_length=36, primary_key=True, serialize=False)),
                ('kind', cms.core.columns.ExactText(max_length=32)),
                ('subject_id', cms.core.columns.ExactText(max_length=36)),
                ('arguments', cms.core.columns.JsonText()),
            ],
            options={
                'indexes': [models.Index(fields=['kind', 'subject_id'], name='deferred_write_by_kind')],
            },
        ),
        migrations.AddField(
            model_name='site',
            name='embed',
            field=cms.core.columns.JsonText(default=dict),
        ),
        migrations.AddField(
            model_name='event',
            name='commit_key',
            field=models.BigIntegerField(db_default=cms.core.columns.TransactionId()),
        ),
        migrations.CreateModel(
            name='Restoration',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('backup_at', models.DateTimeField()),
                ('held', models.BooleanField()),
                ('is_copy', models.BooleanField()),
                ('bucket', models.TextField(blank=True)),
                ('restored_at', models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.AddField(
            model_name='site',
            name='sends_draft_edits',
            field=models.BooleanField(db_default=False),
        ),
        migrations.AddIndex(
            model_name='event',
            index=models.Index(fields=['commit_key', 'id'], name='event_by_commit'),
        ),
    ]
