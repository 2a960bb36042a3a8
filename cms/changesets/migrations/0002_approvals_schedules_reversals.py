import cms.core.columns
import cms.core.ids
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('changesets', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='ChangeSetSchedule',
            fields=[
                ('author_kind', models.CharField(max_length=10)),
                ('author_id', cms.core.columns.ExactText(max_length=200)),
                ('author_name', models.CharField(max_length=150)),
                ('change_set', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='schedule', serialize=False, to='changesets.changeset')),
                ('publish_at', models.DateTimeField(null=True)),
                ('revert_at', models.DateTimeField(null=True)),
                ('override', models.TextField(blank=True)),
                ('overridden', cms.core.columns.JsonText(default=list)),
                ('failure', cms.core.columns.JsonText(null=True)),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.AddField(
            model_name='changeoperation',
            name='run_id',
            field=cms.core.columns.ExactText(max_length=36, null=True),
        ),
        migrations.AddField(
            model_name='changeoperation',
            name='started_by_id',
            field=cms.core.columns.ExactText(max_length=200, null=True),
        ),
        migrations.AddField(
            model_name='changeoperation',
            name='started_by_name',
            field=cms.core.columns.ExactText(max_length=150, null=True),
        ),
        migrations.AddField(
            model_name='changeset',
            name='token_id',
            field=cms.core.columns.ExactText(max_length=36, null=True),
        ),
        migrations.CreateModel(
            name='OperationScopes',
            fields=[
                ('id', cms.core.columns.ExactText(default=cms.core.ids.new_id, editable=False, max_length=36, primary_key=True, serialize=False)),
                ('scopes', cms.core.columns.JsonText()),
                ('change_set', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='changesets.changeset')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.AddField(
            model_name='changeoperation',
            name='made_under',
            field=models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='changesets.operationscopes'),
        ),
        migrations.CreateModel(
            name='ChangeSetApproval',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('author_kind', models.CharField(max_length=10)),
                ('author_id', cms.core.columns.ExactText(max_length=200)),
                ('author_name', models.CharField(max_length=150)),
                ('digest', models.CharField(max_length=64)),
                ('at', models.DateTimeField(default=django.utils.timezone.now)),
                ('change_set', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='approvals', to='changesets.changeset')),
            ],
            options={
                'ordering': ['id'],
                'constraints': [models.UniqueConstraint(fields=('change_set', 'author_id'), name='one_approval_a_person')],
            },
        ),
        migrations.CreateModel(
            name='Strike',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('entry_id', cms.core.columns.ExactText(max_length=36)),
                ('versions', cms.core.columns.JsonText(default=list)),
                ('publications', cms.core.columns.JsonText(default=list)),
                ('reversals', cms.core.columns.JsonText(default=list)),
                ('publication_count', models.PositiveIntegerField(default=0)),
                ('spared', cms.core.columns.JsonText(default=list)),
                ('operations', cms.core.columns.JsonText(default=list)),
            ],
        ),
        migrations.CreateModel(
            name='ChangeSetReversal',
            fields=[
                ('change_set', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='reversal', serialize=False, to='changesets.changeset')),
                ('kept', cms.core.columns.JsonText(default=list)),
                ('reverts', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='reversals', to='changesets.changeset')),
                ('since', models.DateTimeField(null=True)),
                ('undoes', cms.core.columns.ExactText(max_length=200, null=True)),
            ],
        ),
        migrations.AddIndex(
            model_name='changeoperation',
            index=models.Index(fields=['entry_id'], name='operation_by_entry'),
        ),
        migrations.AddField(
            model_name='strike',
            name='change_set',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='strikes', to='changesets.changeset'),
        ),
        migrations.AddIndex(
            model_name='strike',
            index=models.Index(fields=['entry_id'], name='strike_by_entry'),
        ),
        migrations.AddField(
            model_name='changeoperation',
            name='rule',
            field=models.PositiveSmallIntegerField(null=True),
        ),
        migrations.AddField(
            model_name='changeset',
            name='rules',
            field=cms.core.columns.JsonText(default=list),
        ),
        migrations.AddField(
            model_name='changesetschedule',
            name='end_approvers',
            field=cms.core.columns.JsonText(default=list),
        ),
        migrations.AddField(
            model_name='changeset',
            name='dropped_at',
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name='changeset',
            name='reverted_at',
            field=models.DateTimeField(null=True),
        ),
        migrations.CreateModel(
            name='DroppedOperation',
            fields=[
                ('id', cms.core.columns.ExactText(default=cms.core.ids.new_id, editable=False, max_length=36, primary_key=True, serialize=False)),
                ('author_kind', models.CharField(max_length=10)),
                ('author_id', cms.core.columns.ExactText(max_length=200)),
                ('author_name', models.CharField(max_length=150)),
                ('op', models.CharField(max_length=10)),
                ('type_name', cms.core.columns.ExactText(max_length=64)),
                ('entry_id', cms.core.columns.ExactText(max_length=36, null=True)),
                ('at', models.DateTimeField()),
                ('yielded', models.BooleanField(default=False)),
                ('change_set', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='dropped', to='changesets.changeset')),
                ('comment', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='changesets.comment')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.AddField(
            model_name='changeoperation',
            name='call_id',
            field=cms.core.columns.ExactText(max_length=36, null=True),
        ),
    ]
