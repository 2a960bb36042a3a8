import cms.core.columns
import cms.core.ids
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('core', '0003_site_settings_and_commit_order'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='CustomRole',
            fields=[
                ('id', cms.core.columns.ExactText(default=cms.core.ids.new_id, editable=False, max_length=36, primary_key=True, serialize=False)),
                ('name', cms.core.columns.ExactText(max_length=64)),
                ('label', models.CharField(max_length=200)),
                ('types', cms.core.columns.JsonText(default=dict)),
                ('rights', cms.core.columns.JsonText(default=list)),
                ('site', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='roles', to='core.site')),
            ],
        ),
        migrations.CreateModel(
            name='Membership',
            fields=[
                ('id', cms.core.columns.ExactText(default=cms.core.ids.new_id, editable=False, max_length=36, primary_key=True, serialize=False)),
                ('role', cms.core.columns.ExactText(max_length=64)),
                ('custom_role', models.ForeignKey(null=True, on_delete=django.db.models.deletion.RESTRICT, related_name='members', to='people.customrole')),
                ('site', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='members', to='core.site')),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='memberships', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.AddConstraint(
            model_name='customrole',
            constraint=models.UniqueConstraint(fields=('site', 'name'), name='one_role_of_a_name'),
        ),
        migrations.AddConstraint(
            model_name="membership",
            constraint=models.UniqueConstraint(fields=('user', 'site'), name='one_role_in_a_site'),
        ),
        migrations.AddConstraint(
            model_name="membership",
            constraint=models.UniqueConstraint(condition=models.Q(('site', None)), fields=('user',), name='one_role_in_every_site'),
        ),
    ]
