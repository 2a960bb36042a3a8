
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('core', '0003_site_settings_and_commit_order'),
        ('entries', '0002_version_run'),
        ('runner', '0001_initial'),
    ]

    operations = [
        migrations.AddField(
            model_name='run',
            name='entry',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='entries.entry'),
        ),
        migrations.AddField(
            model_name='run',
            name='site',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='core.site'),
        ),
    ]
