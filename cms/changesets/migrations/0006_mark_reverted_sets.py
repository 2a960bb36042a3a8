from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def mark_reverted_sets(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    published = apps.get_model("changesets", "ChangeSet").objects.filter(status="published")
    reverts = published.filter(reversal__reverts__isnull=False).order_by("-published_at")
    taken_back = set()
    for key, reverted, at in reverts.values_list("id", "reversal__reverts_id", "published_at"):
        if key not in taken_back:
            taken_back.add(reverted)
            published.filter(id=reverted).update(reverted_at=at)


class Migration(migrations.Migration):
    dependencies = [("changesets", "0005_fill_strikes")]
    operations = [migrations.RunPython(mark_reverted_sets, migrations.RunPython.noop)]
