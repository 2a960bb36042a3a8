
import cms.core.columns
from django.db import migrations


class Migration(migrations.Migration):

    dependencies = [
        ('credentials', '0003_auto_publish_limits'),
    ]

    operations = [
        migrations.AddField(
            model_name='credential',
            name='open_to',
            field=cms.core.columns.JsonText(default=list),
        ),
    ]
