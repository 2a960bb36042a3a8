from django.db import migrations, models
from django.db.models import OuterRef, Q, Subquery

from cms.core.columns import ExactText


def fill_first_published_at(apps, schema_editor):
    database = schema_editor.connection.alias
    entries = apps.get_model("entries", "Entry").objects.using(database)
    publications = apps.get_model("entries", "Publication").objects.using(database)
    first = publications.filter(entry_id=OuterRef("id"), after__isnull=False).order_by("at").values("at")[:1]
    entries.filter(published_at__isnull=False).update(first_published_at=Subquery(first))


class Migration(migrations.Migration):
    dependencies = [("entries", "0001_initial")]

    operations = [
        migrations.AddField("version", "run_id", ExactText(max_length=36, null=True)),
        migrations.AddField("version", "started_by_id", ExactText(max_length=200, null=True)),
        migrations.AddField("version", "started_by_name", ExactText(max_length=150, null=True)),
        migrations.AddField("entry", "first_published_at", models.DateTimeField(null=True)),
        migrations.AddField("entry", "published_by_locale", models.BooleanField(db_default=False)),
        migrations.AddIndex(
            "entry",
            models.Index(fields=["content_type", "first_published_at", "id"], name="entry_by_first_publishing"),
        ),
        migrations.AddIndex(
            "entry", models.Index(fields=["content_type"], name="entry_in_drafts", condition=Q(deleted=False))
        ),
        migrations.AddIndex(
            "entry", models.Index(fields=["content_type"], name="entry_in_live", condition=Q(live__isnull=False))
        ),
        migrations.RunPython(fill_first_published_at, migrations.RunPython.noop),
    ]
