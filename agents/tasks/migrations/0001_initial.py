import cms.core.columns
import cms.core.ids
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('changesets', '0002_approvals_schedules_reversals'),
        ('core', '0003_site_settings_and_commit_order'),
        ('credentials', '0002_task_tokens_and_limits'),
        ('entries', '0002_version_run'),
    ]

    operations = [
        migrations.CreateModel(
            name='Task',
            fields=[
                ('id', cms.core.columns.ExactText(default=cms.core.ids.new_id, editable=False, max_length=36, primary_key=True, serialize=False)),
                ('author_kind', models.CharField(max_length=10)),
                ('author_id', cms.core.columns.ExactText(max_length=200)),
                ('author_name', models.CharField(max_length=150)),
                ('instruction', models.TextField()),
                ('fields', cms.core.columns.JsonText(default=list)),
                ('may_read', cms.core.columns.JsonText(default=list)),
                ('max_steps', models.PositiveIntegerField()),
                ('submits', models.BooleanField(default=True)),
                ('automation', cms.core.columns.ExactText(blank=True, max_length=64)),
                ('chain', cms.core.columns.JsonText(default=list)),
                ('status', models.CharField(choices=[('queued', 'Queued'), ('running', 'Running'), ('finished', 'Finished'), ('failed', 'Failed'), ('cancelled', 'Cancelled')], default='queued', max_length=10)),
                ('ending', models.TextField(blank=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('finished_at', models.DateTimeField(null=True)),
                ('change_set', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='changesets.changeset')),
                ('credential', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='tasks', to='credentials.credential')),
                ('site', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='core.site')),
            ],
        ),
        migrations.CreateModel(
            name='TaskRun',
            fields=[
                ('id', cms.core.columns.ExactText(default=cms.core.ids.new_id, editable=False, max_length=36, primary_key=True, serialize=False)),
                ('status', models.CharField(choices=[('queued', 'Queued'), ('running', 'Running'), ('finished', 'Finished'), ('failed', 'Failed'), ('cancelled', 'Cancelled')], default='queued', max_length=10)),
                ('is_latest', models.BooleanField(default=True)),
                ('crashes', models.PositiveSmallIntegerField(default=0)),
                ('comments', cms.core.columns.JsonText(default=list)),
                ('ending', models.TextField(blank=True)),
                ('denied', models.BooleanField(default=False)),
                ('reported_incident', models.BooleanField(default=False)),
                ('operation_count', models.PositiveIntegerField(default=0)),
                ('role_hash', cms.core.columns.ExactText(blank=True, max_length=64)),
                ('entry', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='entries.entry')),
                ('task', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='runs', to='tasks.task')),
            ],
        ),
        migrations.AddIndex(
            model_name='task',
            index=models.Index(fields=['site', 'id'], name='task_by_site'),
        ),
        migrations.AddIndex(
            model_name='task',
            index=models.Index(fields=['status'], name='task_by_status'),
        ),
        migrations.AddIndex(
            model_name='taskrun',
            index=models.Index(fields=['task', 'status', 'id'], name='task_run_by_status'),
        ),
        migrations.AddField(
            model_name='task',
            name='only_missing',
            field=models.BooleanField(default=False),
        ),
    ]
