import cms.core.columns
import cms.core.ids
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('credentials', '0002_task_tokens_and_limits'),
    ]

    operations = [
        migrations.CreateModel(
            name='AccessRequest',
            fields=[
                ('id', cms.core.columns.ExactText(default=cms.core.ids.new_id, editable=False, max_length=36, primary_key=True, serialize=False)),
                ('reason', models.TextField()),
                ('types', cms.core.columns.JsonText()),
                ('status', models.CharField(choices=[('open', 'Open'), ('granted', 'Granted'), ('declined', 'Declined')], default='open', max_length=10)),
                ('at', models.DateTimeField(default=django.utils.timezone.now)),
                ('decided_at', models.DateTimeField(null=True)),
                ('decided_by', models.CharField(blank=True, max_length=150)),
                ('comment', models.TextField(blank=True)),
                ('credential', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='access_requests', to='credentials.credential')),
            ],
            options={
                'abstract': False,
            },
        ),
    ]
