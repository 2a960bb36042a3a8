from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('webhooks', '0001_initial'),
    ]

    operations = [
        migrations.AddField(
            model_name='webhook',
            name='failed_attempts',
            field=models.PositiveSmallIntegerField(default=0),
        ),
        migrations.AddField(
            model_name='webhook',
            name='format',
            field=models.CharField(choices=[('standard', 'Standard: JSON for your own receiver'), ('slack', 'Slack: a message for a channel')], default='standard', max_length=10),
        ),
        migrations.AddField(
            model_name='webhook',
            name='throttled_until',
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name='webhook',
            name='throttles',
            field=models.PositiveSmallIntegerField(default=0),
        ),
        migrations.AddField(
            model_name='webhook',
            name='set_by_operator',
            field=models.BooleanField(db_default=False),
        ),
    ]
