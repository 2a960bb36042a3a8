import agents.credentials.models
import cms.core.columns
import cms.core.ids
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('credentials', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='TaskToken',
            fields=[
                ('id', cms.core.columns.ExactText(default=cms.core.ids.new_id, editable=False, max_length=36, primary_key=True, serialize=False)),
                ('token_hash', cms.core.columns.ExactText(max_length=64, unique=True)),
                ('credential_token_hash', cms.core.columns.ExactText(max_length=64)),
                ('scopes', cms.core.columns.JsonText()),
                ('expires_at', models.DateTimeField()),
                ('credential', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='task_tokens', to='credentials.credential')),
            ],
            options={
                'indexes': [models.Index(fields=['credential', 'expires_at'], name='task_token_by_expiry')],
            },
        ),
        migrations.AddField(
            model_name='credential',
            name='auto_publish_operations',
            field=cms.core.columns.JsonText(default=agents.credentials.models.default_auto_publish_operations),
        ),
        migrations.AddField(
            model_name='credential',
            name='auto_publish_unmeasured',
            field=cms.core.columns.JsonText(default=list),
        ),
        migrations.AddField(
            model_name='credential',
            name='open_to',
            field=cms.core.columns.JsonText(default=list),
        ),
        migrations.AddField(
            model_name='credential',
            name='upload_hosts',
            field=cms.core.columns.JsonText(default=list),
        ),
    ]
