import cms.core.columns
import cms.core.ids
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('core', '0003_site_settings_and_commit_order'),
        ('credentials', '0002_task_tokens_and_limits'),
        ('entries', '0002_version_run'),
    ]

    operations = [
        migrations.CreateModel(
            name='Automation',
            fields=[
                ('id', cms.core.columns.ExactText(default=cms.core.ids.new_id, editable=False, max_length=36, primary_key=True, serialize=False)),
                ('name', cms.core.columns.ExactText(max_length=64)),
                ('task', cms.core.columns.JsonText()),
                ('trigger', cms.core.columns.JsonText()),
                ('runs_per_hour', models.PositiveIntegerField()),
                ('enabled', models.BooleanField()),
                ('failures', models.PositiveSmallIntegerField(default=0)),
                ('failure', models.TextField(blank=True)),
                ('paused_itself', models.BooleanField(default=False)),
                ('retry_at', models.DateTimeField(null=True)),
                ('checked_until', models.DateTimeField()),
                ('seen_events', cms.core.columns.JsonText(default=list)),
                ('credential', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='automations', to='credentials.credential')),
                ('site', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='core.site')),
            ],
        ),
        migrations.CreateModel(
            name='WaitingEntry',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('chain', cms.core.columns.JsonText(default=list)),
                ('at', models.DateTimeField()),
                ('is_held', models.BooleanField(default=False)),
                ('automation', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='waiting', to='automations.automation')),
                ('entry', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='entries.entry')),
            ],
        ),
        migrations.AddConstraint(
            model_name='automation',
            constraint=models.UniqueConstraint(fields=('site', 'name'), name='one_automation_of_a_name'),
        ),
    ]
