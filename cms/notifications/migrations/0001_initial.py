import cms.core.columns
import cms.core.ids
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('auth', '0012_alter_user_first_name_max_length'),
        ('core', '0003_site_settings_and_commit_order'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='EventScan',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('floor', cms.core.columns.ExactText(max_length=36)),
                ('seen', cms.core.columns.JsonText(default=list)),
            ],
        ),
        migrations.CreateModel(
            name='NotificationPreference',
            fields=[
                ('user', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to=settings.AUTH_USER_MODEL)),
                ('off_in_admin', cms.core.columns.JsonText(default=list)),
                ('off_by_mail', cms.core.columns.JsonText(default=list)),
                ('mail_tried_at', models.DateTimeField(null=True)),
                ('mail_failed', models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name='Notification',
            fields=[
                ('id', cms.core.columns.ExactText(default=cms.core.ids.new_id, editable=False, max_length=36, primary_key=True, serialize=False)),
                ('kind', cms.core.columns.ExactText(max_length=64)),
                ('subject', cms.core.columns.ExactText(max_length=200)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('is_shown', models.BooleanField()),
                ('read_at', models.DateTimeField(null=True)),
                ('is_mail_due', models.BooleanField()),
                ('event', models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='core.event')),
                ('user', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'indexes': [models.Index(fields=['user', 'read_at'], name='notification_by_user'), models.Index(condition=models.Q(('is_mail_due', True)), fields=['user'], name='notification_to_mail')],
                'constraints': [models.UniqueConstraint(fields=('kind', 'subject', 'user'), name='one_notification_a_subject')],
            },
        ),
    ]
