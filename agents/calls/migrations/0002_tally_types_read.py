from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("calls", "0001_initial")]

    operations = [
        migrations.AddField(model_name="tally", name="types_read", field=models.BigIntegerField(default=-1)),
    ]
