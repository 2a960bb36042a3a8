from django.db import migrations

from cms.core.ids import new_id
from cms.sites.old_delivery import with_raw_and_facts


def list_raw_and_facts(apps, schema_editor):
    sites = apps.get_model("core", "Site").objects
    for site_id, delivery in sites.values_list("id", "delivery"):
        if (listed := with_raw_and_facts(apps, site_id, delivery)) != delivery:
            sites.filter(id=site_id).update(delivery=listed, stamp=new_id())


class Migration(migrations.Migration):
    dependencies = [("delivery", "0001_initial"), ("entries", "0002_version_run"), ("schema", "0001_initial")]

    operations = [migrations.RunPython(list_raw_and_facts, migrations.RunPython.noop)]
